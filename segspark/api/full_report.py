"""A saved result's report over all its documents."""

from contextlib import closing

from segspark import report
from segspark.api.reopen import open_run
from segspark.errors import InputError, OutputError
from segspark.files.folders import ArrowFolder, absolute
from segspark.settings.running import Running
from segspark.store.locks import amending


def save_full_report(out: str, path: str, running: Running) -> str:
    """Of the last batch if any, as report.html is. Returns the path of its page."""
    if not path:
        raise OutputError("the full report's path is empty; give a folder")
    with closing((opened := open_run(out, running, last_batch=True)).run.engine) as engine:
        if (topics := opened.made.topics) is None:
            raise InputError(f"'{out}' has no topics table; give the output of cluster or assign")
        # Tasks write the files themselves, and have no JVM to do it with.
        with amending(folder := ArrowFolder(absolute(path))), engine.stage("writing the full report"):
            return report.write_full_report(opened.inputs, opened.made.results, topics, opened.record, folder)
