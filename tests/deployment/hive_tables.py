"""Tag a frame into the tables of a Hive metastore in the working folder, and print what other engines would find."""

import json
import sys

from pyspark.sql import SparkSession

import segspark

builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").enableHiveSupport()
builder = builder.config("spark.sql.session.timeZone", "Asia/Tokyo").config("spark.sql.shuffle.partitions", 1)
spark = builder.config("spark.sql.sources.partitionOverwriteMode", "dynamic").getOrCreate()
model, text = segspark.load(sys.argv[1]), sys.argv[2]
frame = spark.createDataFrame([("a", text, "1790-01-08", "Ann")], "id string, text string, day string, author string")

# As the first release made it: with times that have no zone, and here with other columns too.
first = "SELECT 'z' doc_id, 0 topic, TIMESTAMP_NTZ '2000-01-01' time, 'kept' note, '0' batch"
spark.sql(first).write.partitionBy("batch").saveAsTable("t_memberships")
spark.sql("ALTER TABLE t_memberships SET TBLPROPERTIES ('segspark' = 'true')")
for batch, keep in (("1", ()), ("2", "author")):
    with model.assign(frame, time_col="day", keep=keep) as tagged:
        tagged.save("out", batch=batch, tables="t_")

hive = spark._jsparkSession.sharedState().externalCatalog().unwrapped().client()
queries = {
    "documents": "SELECT batch, author, unix_seconds(time) FROM t_documents ORDER BY 1",
    "memberships": "SELECT DISTINCT batch, note, CAST(time AS STRING), share > 0 FROM t_memberships ORDER BY 1",
}
found = {name: spark.sql(query).collect() for name, query in queries.items()}
print(json.dumps(found | {"in hive": hive.getTable("default", "t_documents").schema().simpleString()}))
