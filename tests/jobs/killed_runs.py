"""Kill a run before each of its changes to the disk in turn, and print what its folder holds afterwards."""

import ctypes
import itertools
import os
import signal
import sys

from segspark.files.folders import ArrowFolder
from segspark.files.layout import contents
from segspark.store import folders, locks
from segspark.store.model_store import load_model, put_model
from segspark.store.output import open_output

out, way, job, *models = sys.argv[1:]
folder = ArrowFolder(out)
files = [{name: ArrowFolder(model).read(name) for name in ArrowFolder(model).names()} for model in models]
MODELS = dict(zip((b"old", b"new"), files, strict=True))
AGES = {load_model(ArrowFolder(model), "").checksum: age for model, age in zip(models, ("old", "new"), strict=True)}
if way == "no exchange":
    ctypes.CDLL = lambda *_, **__: None  # a system with no call that swaps folders
if way == "store":
    folders.is_object_store = locks.is_object_store = lambda path: True

# Python reports its own changes as audit events. Arrow's are made through a folder's methods.
CHANGES = {"os.chmod", "os.remove", "os.rename", "folder.change"}
write = ArrowFolder.write


def audited(method):
    return lambda *arguments: sys.audit("folder.change") or method(*arguments)


def write_in_two_steps(self, name, data):
    """As on HDFS, where a file shows while it is being written."""
    for part in (data[: len(data) // 2], data):
        audited(write)(self, name, part)


ArrowFolder.write = write_in_two_steps
ArrowFolder.move, ArrowFolder.delete = audited(ArrowFolder.move), audited(ArrowFolder.delete)


def save(age, batch="tonight" if job == "batch" else None):
    if job == "model" and os.path.exists(out):
        put_model(folder.child("model"), MODELS[age])
        return
    with open_output(folder, job != "batch", batch) as output:
        for table in ("topics", "passages"):
            with output.writing(f"{table}/{output.prefix}part-0-{output.token}.parquet") as file:
                file.write(age)
        output.commit(b'{"segspark": "%s"}' % age, {} if batch else MODELS[age])


def die_before(step):
    changes = itertools.count()
    sys.addaudithook(
        lambda event, _: event in CHANGES and next(changes) == step and signal.raise_signal(signal.SIGKILL)
    )


def tables():
    found = {name: folder.read(name) for name in contents(folder.names()) if not name.startswith(("model/", "runs/"))}
    assert sum(text == b"earlier" for text in found.values()) == 2 * (job == "batch")
    if not found.get("run.json", b"").endswith(b"}"):
        return "incomplete"
    ages = ["new" if b"new" in text else "old" for text in found.values() if text != b"earlier"]
    return ages[0] if ages == ages[:1] * 3 else "mixed"


if job == "batch":
    save(b"earlier", "earlier")
for step in itertools.count():
    save(b"old")
    assert os.listdir(os.path.dirname(out)) == ["out"] and contents(folder.names()) == folder.names()
    if not (child := os.fork()):
        die_before(step)
        save(b"new")
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    print(f"{tables()}/{'none' if job == 'batch' else AGES[load_model(folder, out).checksum]}")
    if status != -signal.SIGKILL:
        sys.exit(status)
