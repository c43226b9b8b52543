"""Kill a run at each of its steps in turn, and print what its folder holds afterwards."""

import os
import sys

from segspark.store import exchange as local
from segspark.store import output
from segspark.store.folders import ArrowFolder

out, in_place = sys.argv[1], sys.argv[2] == "in place"
output.can_exchange = lambda path: not in_place


def save(text):
    with output.open_output(out, None, True) as opened:
        for table in ("topics", "passages"):
            opened.staging.write(f"{table}/part-0-{opened.token}.parquet", text)
        opened.commit(b'{"segspark": "%s"}' % text)


def dying(owner, name, left):
    function = getattr(owner, name)

    def call(*arguments):
        left[0] -= 1
        return function(*arguments) if left[0] else os.kill(os.getpid(), 9)

    setattr(owner, name, call)


for step in range(1, 100):
    save(b"old")
    assert sorted(os.listdir(os.path.dirname(out))) == ["out"] and len(ArrowFolder(out).names()) == 3
    if not (child := os.fork()):
        left = [step]
        for owner, name in [(ArrowFolder, n) for n in ("write", "move", "delete")] + [
            (local, "_exchange"),
            (local, "_remove"),
        ]:
            dying(owner, name, left)
        save(b"new")
        os._exit(0)
    killed = os.waitpid(child, 0)[1]
    files = {n: ArrowFolder(out).read(n) for n in ArrowFolder(out).names() if not n.startswith("_")}
    whole = len(files) == 3 and "run.json" in files and len({b"new" in text for text in files.values()}) == 1
    print(
        "incomplete"
        if "run.json" not in files
        else "mixed"
        if not whole
        else "new"
        if b"new" in files["run.json"]
        else "old"
    )
    if not killed:
        break
