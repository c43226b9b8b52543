# Databricks notebook source
# MAGIC %md
# MAGIC # Topics of long documents, with segspark
# MAGIC Fit topics to a table, look at them, name one, and tag more documents with the saved model.
# MAGIC First put the wheel in a volume, and set the two widgets.

# COMMAND ----------

# MAGIC %pip install /Volumes/main/topics/files/segspark-0.3.0-py3-none-any.whl

# COMMAND ----------

# The platform's older versions of some libraries may be loaded already.
dbutils.library.restartPython()

# COMMAND ----------

import segspark

dbutils.widgets.text("table", "main.topics.documents")  # with the columns id and text
dbutils.widgets.text("folder", "/Volumes/main/topics/files")
documents, folder = spark.table(dbutils.widgets.get("table")), dbutils.widgets.get("folder")

# COMMAND ----------

# Serverless compute does not cache, so intermediate data goes to the scratch folder.
result = segspark.cluster(documents, scratch=f"{folder}/scratch")
display(result.topics)

# COMMAND ----------

displayHTML(result.show_report())

# COMMAND ----------

best = result.topic_passages(0, limit=5)
display(best)
displayHTML(result.show_document(best.first().doc_id))

# COMMAND ----------

result.save(f"{folder}/fit", overwrite=True)
result.model.name_topics({0: "My first topic"}).save(f"{folder}/fit/model", overwrite=True)
result.close()

# COMMAND ----------

model = segspark.load(f"{folder}/fit/model")
with model.assign(documents.limit(10), scratch=f"{folder}/scratch") as tagged:
    display(tagged.memberships)
