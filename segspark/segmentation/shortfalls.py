"""Where the segments are not as the user asked, or a document is not cut at all, and why."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from segspark.blocks.arrays import Array, owners
from segspark.settings.method import BY_PARAGRAPH, COUNTLESS, Segmenting
from segspark.text.parse import Parsed


def shortfalls(parsed: Parsed, runs: Array, settings: Segmenting) -> Counter[str]:
    """Counts for run.json, of the segments that are these `runs` of pieces. The settings decide which there are."""
    pieces = parsed.pieces
    bounds, available = np.searchsorted(runs, pieces.bounds), np.diff(pieces.bounds)
    made, asked = np.diff(bounds), pieces.counts_asked(settings)
    found = {"uncut_documents": made == 1, "documents_of_one_piece": available == 1}
    if settings.counted and settings.method not in COUNTLESS:
        found |= {"documents_with_more_segments": made > asked, "documents_with_fewer_segments": made < asked}
    if settings.least_words and parsed.user_words is not None:
        short = parsed.user_words[runs[1:] - 1, 1] - parsed.user_words[runs[:-1], 0] < settings.least_words
        found |= {"short_segments": short, "short_documents": short & (made == 1)[owners(bounds)]}
    return Counter({name: int(marked.sum()) for name, marked in found.items()})


def unmet(counts: Mapping[str, int], settings: Segmenting) -> Iterator[str]:
    """The warnings for requests that could not be met."""
    least, apart = settings.least_words, ", or boilerplate is set apart" if settings.boilerplate else ""
    if more := counts.get("documents_with_more_segments"):
        causes = [f"none may have over {settings.max_words} words"] if settings.max_words else []
        causes += ["boilerplate is set apart"] if settings.boilerplate else []
        fix = "raise --max-words or the count" if settings.max_words else "add --no-boilerplate"
        yield f"documents with more segments than asked for: {more:,}, as {' and '.join(causes)}; {fix}"
    if fewer := counts.get("documents_with_fewer_segments"):
        cause = f"too few words for so many of {least} each" if least else "too few sentences"
        fix = "lower the count" + (" or --min-words" if least else ", or if each line is one, add --sentences lines")
        yield f"documents with fewer segments than asked for: {fewer:,}, as they have {cause}; {fix}"
    if whole := counts.get("short_documents", 0):
        yield f"documents that have under {least} words in all, and so are one short segment: {whole:,}"
    if short := counts.get("short_segments", 0) - whole:
        yield (
            f"segments of under {least} words: {short:,}, as no cut between sentences keeps both limits there{apart}; "
            "lower --min-words or raise --max-words"
        )


def uncut(counts: Mapping[str, int], documents: int, settings: Segmenting) -> Iterator[str]:
    """A warning if most documents are one segment, and the user did not say how many they should be."""
    whole, single = counts["uncut_documents"], counts["documents_of_one_piece"]
    if 2 * whole <= documents or settings.counted or settings.method == "none":
        return
    cause, fix = "no change of subject is clear enough to pay for a cut", "give --segments or --max-words"
    if 2 * single > whole:
        cause = f"there is only one {'paragraph' if settings.cutting in BY_PARAGRAPH else 'sentence'}"
        fix = "give --max-words, or --sentences lines if each line is a sentence"
    elif settings.least_words:
        cause += f" that leaves {settings.least_words} words on both sides"
    which = "nothing was cut" if whole == documents else f"{whole:,} of {documents:,} documents were not cut"
    yield f"{which}, as {cause}; to cut anyway, {fix}"
