"""The Spark jobs and the time that planning remote input takes, for few files and for many. Needs segspark[slow].

It runs on the slow tests' Spark 3.5. Small files are in their S3 server, and large ones are hard links behind
`viewfs://`. Planning reads all of large JSON Lines, so those are scaled down, and so is the size that counts as large.
"""

import json
import logging
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from common import ROOT, table
from segspark.engine.choice import engine_on
from segspark.engine.spark import remote, session
from segspark.read.sources import Source
from segspark.settings.reading import Reading
from segspark.settings.running import Running

LARGE, SMALL = (100, 1000), (1000, 100_000)


def plan(inputs: list[str]) -> None:
    spark, usual = session.session(Running(master="local[2]")), remote.SPLIT_ABOVE

    def measured(path: str) -> list[object]:
        remote.SPLIT_ABOVE = 0 if path.endswith("jsonl") else usual
        spark.sparkContext.setJobGroup(path, "")
        start = time.perf_counter()
        engine_on(spark, Running()).read(Source(path, Reading()))
        jobs = spark.sparkContext.statusTracker().getJobIdsForGroup(path)
        return [path, len(jobs), round(time.perf_counter() - start)]

    table("Planning remote input", ["Input", "Spark jobs", "Seconds"], map(measured, inputs))


def large_files(folder: Path) -> list[str]:
    random = np.random.default_rng(0)
    texts = pa.table({"text": [random.bytes(4096).hex() for _ in range(remote.SPLIT_ABOVE // 8000)]})
    pq.write_table(texts, folder / "parquet", compression="none")
    (folder / "jsonl").write_text((json.dumps({"text": "A short text."}) + "\n") * 1000)
    names = {f"{count}-{kind}": (count, kind) for kind in ("parquet", "jsonl") for count in LARGE}
    for name, (count, kind) in names.items():
        (folder / name).mkdir()
        for number in range(count):
            os.link(folder / kind, folder / name / f"{number}.{kind}")
    return [f"viewfs://store/data/{name}" for name in names]


def main() -> None:
    sys.path += [str(ROOT / "tests"), str(ROOT / "tests" / "deployment")]
    from moto.core import DEFAULT_ACCOUNT_ID
    from moto.s3.models import s3_backends

    from s3_server import NO_LOOKUPS, S3Server
    from stacks import spark_35

    os.environ |= NO_LOOKUPS | {"PYTHONPATH": str(ROOT)}
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        server, inputs = S3Server(Path(folder)), large_files(Path(folder))
        for count in SMALL:
            server.put(bucket := f"{count}-txt", {})
            inputs.append(f"s3a://{bucket}")
            for number in range(count):  # not by requests, which would take far longer than the benchmark
                s3_backends[DEFAULT_ACCOUNT_ID]["aws"].put_object(bucket, f"{number // 2000}/{number}.txt", b"A text.")
        mount = f"spark.hadoop.fs.viewfs.mounttable.store.link./data={Path(folder).as_uri()}"
        os.environ["PYSPARK_SUBMIT_ARGS"] = f"--conf {mount} --properties-file {folder}/s3a.conf pyspark-shell"
        subprocess.run([spark_35(), __file__, *inputs], check=True)


if __name__ == "__main__":
    plan(sys.argv[1:]) if sys.argv[1:] else main()
