"""Write stored results with a release: `python tests/stored/write.py RELEASE/bin/python tests/stored/format-N`.

What the folder already has is left alone, so a new case can be added to an old format.
"""

import json
import lzma
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import later_probes as later
import probes
import texts

SMALL = "-k 10 --vocabulary 1200 --dimensions 12"
TINY = "-k 8 --vocabulary 400 --dimensions 6"
# Name: the collection, the options of `cluster`, and the probes that the model then tags.
MODELS = {
    "layouts": (
        texts.layouts,
        "-k 14 --vocabulary 1500 --time-col year",
        [probes.layouts, probes.long, probes.windows],
    ),
    "repeats": (texts.repeats, f"{SMALL} --min-share 0", [probes.repeats, probes.words]),
    "greetings": (texts.greetings, f"{TINY} --min-words 2", [probes.crowded]),
    "largest": (texts.greetings, f"{TINY} --min-share 0.9", []),
    "subjects": (texts.shared_topics, "-k 10 --vocabulary 1200", [probes.short, probes.long]),
    "subjects-sets": (texts.shared_topics, f"{TINY} --sets 2", []),
    "subjects-sets-col": (texts.shared_topics, f"{TINY} --sets-col sets", []),
    "japanese": (texts.japanese, "-k 4 --dimensions 8", []),
    "lines": (texts.lines, f"{SMALL} --sentences lines", [probes.short]),
    "c99": (texts.unbroken, f"{SMALL} --segmenter c99", [probes.short, probes.long, probes.lines]),
    "cwm": (texts.unbroken, f"{SMALL} --segmenter cwm", [probes.short]),
    "texttiling": (texts.unbroken, f"{SMALL} --segmenter texttiling", [probes.short, probes.windows]),
    "optimal-words": (
        texts.paragraphs,
        f"{SMALL} --segmenter optimal-words",
        [probes.sentences, probes.short, later.ordinals],
    ),
    "optimal-lsa": (texts.unbroken, f"{SMALL} --segmenter optimal-lsa", [probes.short]),
    "paper-osk": (texts.layouts, "-k 10 --preset paper --algorithm osk-means --tolerance 0.5", [probes.lines]),
    "paper-fsk": (texts.paragraphs, "-k 10 --preset paper --algorithm fsk-means --fuzzifier 1.5 --refine", []),
    "stf-isf": (texts.paragraphs, "-k 10 --weighting stf-isf --dimensions 0 --sets 3 --min-words 30", [later.mixtures]),
    "sets-col": (
        texts.paragraphs,
        f"{SMALL} --weighting stf-idf --sets-col sets --mapping any --no-refine",
        [probes.counts, probes.many_sets],
    ),
    "paper-document": (texts.greetings, "-k 4 --preset paper --unit document", [probes.lines, probes.weightless]),
    "document-osk": (texts.paragraphs, f"{SMALL} --unit document --algorithm osk-means --tolerance 0.4", []),
    "document-fsk": (texts.paragraphs, f"{SMALL} --unit document --algorithm fsk-means --fuzzifier 1", []),
}
# Format 2 has the models whose parts have a new version, and those that format 1 cannot hold.
REPEATED = ("japanese", "lines", "c99", "cwm", "optimal-words", "paper-osk")
LATER_MODELS = {name: MODELS[name] for name in REPEATED} | {
    "layouts": (*MODELS["layouts"][:2], [probes.layouts]),
    "repeats": (*MODELS["repeats"][:2], [*MODELS["repeats"][2], later.versions]),
    "subjects": (*MODELS["subjects"][:2], [*MODELS["subjects"][2], later.mixtures]),
    "guided": (texts.paragraphs, f"{SMALL} --topics topics.toml", [probes.short, later.strays]),
    "guided-sets": (texts.shared_topics, "-k 4 --vocabulary 600 --topics topics.toml", []),
    "guided-only": (texts.paragraphs, "-k 4 --vocabulary 600 --topics topics.toml --mapping any", []),
    "fifth": (texts.fifth, TINY, []),
    "labelled": (texts.paragraphs, "-k 9 --vocabulary 600 --dimensions 0 --labels-col sets --part-words 300", []),
    "repeats-c99": (texts.repeats, f"{TINY} --segmenter c99 --no-rank --stopping penalty", [probes.words]),
    "counted": (texts.unbroken, f"{TINY} --segments 5 --stop-list long --force-topic", []),
    "markup": (texts.markup, TINY, [probes.words, later.headings, later.marked, later.tags]),
    "headed": (texts.headed, f"{TINY} --segmenter bayesian", []),
    "limits": (
        texts.headed,
        f"{TINY} --min-words 30 --max-words 70",
        [probes.sentences, later.outlines, later.sizes],
    ),
    "limits-cwm": (texts.unbroken, f"{TINY} --segmenter cwm --lsa-scope document --min-words 30 --max-words 90", []),
    "limits-subjects": (texts.shared_topics, f"{TINY} --max-words 60", [later.mixtures]),
}
# Name: the model that is edited, and the options of `edit`.
EDITED = {
    "edited": ("guided", "--merge 0,4 --merge 5,6 --drop 7 --split 8:2 --rename 5=Five"),
    "dropped": ("markup", "--drop 2"),
}
TOPICS = """
War = ["enemy", "armed forces", "army"]
Energy = ["oil"]
Taxes = ["We must cut the tax on working families and balance the federal budget this year."]
Astronomy = ["galaxy", "telescope"]
"""
METHODS = ("auto", "c99", "cwm", "texttiling", "optimal-words", "optimal-lsa", "even", "random", "all", "none")
# Name: a probe, and the options of `segment`. A model cuts by the same code, and one for each would be too many.
CUTS = {
    f"{method}{name}": (probes.address, f"--segmenter {method} {count}")
    for method in METHODS
    for name, count in {"": "", "-7": "--segments 7"}.items()
}
LIMITS, COUNTED = "--min-words 20 --max-words 40", "--segments-col sets"
LATER_CUTS = {
    f"{method}-{name}": (later.outlines, f"--segmenter {method} {options}")
    for method in ("auto", "c99", "even")
    for name, options in {"free": "", "limits": LIMITS, "counted": COUNTED, "both": f"{LIMITS} {COUNTED}"}.items()
} | {
    "auto-least": (later.outlines, f"--min-words 30 {COUNTED}"),
    "auto-most": (later.mixtures, "--max-words 300"),
    "auto-chapters": (later.mixtures, COUNTED),
    "c99-headings": (later.mixtures, "--segmenter c99"),
    "all-ordinals": (later.ordinals, "--segmenter all"),
    "all-sentences": (probes.sentences, "--segmenter all"),
    "auto-narrow": (later.outlines, "--min-words 24 --max-words 25"),
    "texttiling-limits": (later.outlines, f"--segmenter texttiling {LIMITS}"),
    "own-space": (later.outlines, "--segmenter cwm --lsa-scope document"),
    "own-space-raw": (probes.short, "--segmenter cwm --lsa-scope document --no-rank"),
    "own-space-gradient": (probes.short, "--segmenter cwm --lsa-scope document --stopping gradient"),
    "own-space-long": (probes.long, "--segmenter optimal-lsa --lsa-scope document"),
    "windows-limits": (probes.windows, "--min-words 200 --max-words 700"),
    "windows-least": (probes.windows, "--min-words 1100"),
    "windows-few": (probes.windows, "--segments 4"),
    "windows-many": (probes.windows, "--segments 300"),
}


def write(python, target):
    def run(name, command, source, options, drop):
        """From the source's folder, so that the result holds no path of this machine."""
        if not (out := target / name).exists():
            words = [python, "-Im", "segspark", command, source.name, "-o", out, "--engine", "local", "-q", *options]
            subprocess.run(words, cwd=source.parent, check=True, stdout=subprocess.DEVNULL)
            (out / "report.html").unlink(missing_ok=True)
            for table in drop:
                shutil.rmtree(out / table, ignore_errors=True)

    def stored(probe):
        return jsonl(target / "probes" / f"{probe.__name__}.jsonl.xz", probe)

    rows_only, first = ("documents", "rejected", "topics"), target.name == "format-1"
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "topics.toml").write_text(TOPICS)
        for name, (collection, options, tagged) in (MODELS if first else LATER_MODELS).items():
            run(
                name,
                "cluster",
                jsonl(Path(scratch, f"{collection.__name__}.jsonl.xz"), collection),
                options.split(),
                (),
            )
            for probe in tagged:
                flags = ["--model", target / name, *(["--sentences", "lines"] if probe is probes.lines else [])]
                run(f"assigned/{name}/{probe.__name__}", "assign", stored(probe), flags, rows_only)
    for name, (fit, options) in ({} if first else EDITED).items():
        run(name, "edit", target / fit, options.split(), ())
    for name, (probe, options) in (CUTS if first else LATER_CUTS).items():
        run(f"segmented/{name}", "segment", stored(probe), options.split(), rows_only)


def jsonl(path, collection):
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        given = (each if isinstance(each, dict) else {"text": each} for each in collection())
        records = ({"id": f"d{n}", "year": 1900 + n, "sets": 1 + n % 6} | record for n, record in enumerate(given))
        path.write_bytes(lzma.compress("".join(json.dumps(record) + "\n" for record in records).encode()))
    return path


if __name__ == "__main__":
    write(Path(sys.argv[1]).absolute(), Path(sys.argv[2]).absolute())
