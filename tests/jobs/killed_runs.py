"""Kill a run before each of its changes to the disk in turn, and print what its folder holds afterwards."""

import ctypes
import itertools
import os
import signal
import sys

from segspark.store.folders import ArrowFolder
from segspark.store.output import open_output

out, way = sys.argv[1:]
if way == "in place":
    os.mkdir(out)
    os.chdir(out)  # a process cannot exchange the folder that it is in
if way == "two renames":
    ctypes.CDLL = lambda name: None  # a system with no call that swaps folders

# Python reports its own changes as audit events. Arrow's are made through a folder's methods.
CHANGES = {"os.chmod", "os.mkdir", "os.remove", "os.rename", "os.rmdir", "folder.change"}


def audited(method):
    return lambda *arguments: sys.audit("folder.change") or method(*arguments)


for name in ("write", "move", "delete"):
    setattr(ArrowFolder, name, audited(getattr(ArrowFolder, name)))


def save(text):
    with open_output(ArrowFolder(out), overwrite=True) as output:
        for table in ("topics", "passages"):
            output.staging.write(f"{table}/part-0-{output.token}.parquet", text)
        output.commit(b'{"segspark": "%s"}' % text)


def die_before(step):
    changes = itertools.count()
    sys.addaudithook(
        lambda event, _: event in CHANGES and next(changes) == step and signal.raise_signal(signal.SIGKILL)
    )


def state():
    folder = ArrowFolder(out)
    files = {name: folder.read(name) for name in folder.names() if not name.startswith("_")}
    if "run.json" not in files:
        return "incomplete" if os.path.exists(out) else "missing"
    ages = {"new" if b"new" in text else "old" for text in files.values()}
    return ages.pop() if len(files) == 3 and len(ages) == 1 else "mixed"


for step in itertools.count():
    save(b"old")
    assert os.listdir(os.path.dirname(out)) == ["out"] and len(ArrowFolder(out).names()) == 3
    if not (child := os.fork()):
        die_before(step)
        save(b"new")
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    print(state())
    if status != -signal.SIGKILL:
        sys.exit(status)
