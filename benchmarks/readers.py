"""What the readers keep of news pages and of HTML manuals, and their speed, beside another checkout's."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from lxml import html

from common import ROOT, Records, load, table

# It runs in each checkout. The first release had the readers in another package.
READER = """
import json, pathlib, sys, time
from segspark.settings.reading import Reading
if pathlib.Path("segspark/io").exists():
    from segspark.io.read.reader import read_bytes
else:
    from segspark.read.reader import read_bytes
files = [(path.name, path.read_bytes()) for path in map(pathlib.Path, json.load(sys.stdin))]
list(read_bytes(*min(files, key=lambda file: len(file[1])), Reading()))  # imports are not timed
start = time.process_time()
blocks = [block for file in files for block in read_bytes(*file, Reading())]
seconds = time.process_time() - start
rows = {row["source"]: [row["text"], row.get("headings")] for block in blocks for row in block.table.to_pylist()}
print(json.dumps([rows, sum(len(data) for _, data in files) / 1e6 / seconds]))
"""
Documents = dict[str, tuple[str, Any]]


def read(checkout: Path, paths: list[Path]) -> tuple[Documents, str]:
    """The text and headings of each file, and megabytes of files a CPU second."""
    names = json.dumps([str(path.resolve()) for path in paths])
    done = subprocess.run(
        [sys.executable, "-c", READER], input=names, cwd=checkout, text=True, stdout=subprocess.PIPE, check=True
    )
    rows, speed = json.loads(done.stdout)
    return {path.name: ("", None) for path in paths} | rows, f"{speed:.1f}"


def article_scores(pages: Records, found: Documents) -> list[str]:
    """Precision and recall of runs of four words against the marked article, as means over the pages, and their F1."""

    def shingles(text: str) -> Counter:
        words = re.findall(r"\w+", text.lower())
        return Counter(tuple(words[i : i + 4]) for i in range(len(words) - 3))

    pairs = [(shingles(found[f"{page['id']}.html"][0]), shingles(page["article"])) for page in pages]
    precision, recall = np.mean([[(a & b).total() / max(each.total(), 1) for each in (a, b)] for a, b in pairs], 0)
    return [f"{score:.3f}" for score in (precision, recall, 2 * precision * recall / (precision + recall))]


def manual_scores(paths: list[Path], found: Documents) -> list[str]:
    """The share of words in `<p>` elements whose paragraph is kept whole, and of `<h1>` to `<h6>` kept as headings."""

    def letters(text: str) -> str:
        return re.sub(r"\W", "", text)

    words, headings = [], []
    for path in paths:
        page, (text, marks) = html.fromstring(path.read_bytes()), found[path.name]
        kept, marked = letters(text), {letters(text[mark["start"] : mark["end"]]) for mark in marks or ()}
        words += [(len(p.text_content().split()), letters(p.text_content()) in kept) for p in page.iter("p")]
        names = (letters(heading.text_content()) for heading in page.iter(*(f"h{n}" for n in range(1, 7))))
        headings += [name in marked for name in names if name]
    counts, whole = np.transpose(words)
    return [f"{np.average(whole, weights=counts):.1%}", f"{np.mean(headings):.1%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=Path, help="the folder that holds pages.jsonl.gz, with id, html and article")
    parser.add_argument("--manuals", type=Path, nargs="+", default=[], help="folders of .html files")
    parser.add_argument("--timed", type=Path, nargs="+", default=[], help="folders of any files, for speed alone")
    parser.add_argument("--beside", type=Path, nargs="+", default=[], help="other checkouts of segspark")
    given = parser.parse_args()
    checkouts = {"this": ROOT} | {path.name: path for path in given.beside}
    if given.pages:
        with tempfile.TemporaryDirectory() as folder:
            for page in (pages := load(given.pages, "pages")):
                Path(folder, f"{page['id']}.html").write_bytes(page["html"].encode())
            runs = {name: read(path, sorted(Path(folder).iterdir())) for name, path in checkouts.items()}
        rows = ([name, *article_scores(pages, found), speed] for name, (found, speed) in runs.items())
        table(f"{len(pages)} news pages", ["Checkout", "Precision", "Recall", "F1", "MB/s"], rows)
    for manual in given.manuals:
        # A page with the whole manual on it would count every paragraph twice.
        paths = [path for path in sorted(manual.glob("*.html")) if path.stem != "all"]
        runs = {name: read(path, paths) for name, path in checkouts.items()}
        rows = ([name, *manual_scores(paths, found), speed] for name, (found, speed) in runs.items())
        table(f"{manual}, {len(paths)} pages", ["Checkout", "Words", "Headings", "MB/s"], rows)
    for timed in given.timed:
        paths = sorted(filter(Path.is_file, timed.iterdir()))
        table(str(timed), ["Checkout", "MB/s"], ([name, read(path, paths)[1]] for name, path in checkouts.items()))


if __name__ == "__main__":
    main()
