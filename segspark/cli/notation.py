"""How the command line writes corrections: 2,6,7 and 5:4 and 2=Migration."""

import re
from collections.abc import Sequence
from typing import Any

from segspark.errors import SettingsError


def corrections(
    merge: Sequence[str] = (), drop: Sequence[str] = (), split: Sequence[str] = (), rename: Sequence[str] = ()
) -> dict[str, Any]:
    """The arguments of `Result.edit`."""
    parts = [_numbers(r"\d+\s*:\s*\d+", each, "--split 5:4") for text in split for each in text.split(",")]
    counts = {pair[0]: pair[1] for pair in parts}
    if len(counts) < len(parts):
        raise SettingsError("--split names a topic twice; split it once, and then edit the result")
    listed = r"\d+(?:[\s,]+\d+)*,?"
    return {
        "merge": [_numbers(listed, text, "--merge 2,6,7") for text in merge],
        "drop": [topic for text in drop for topic in _numbers(listed, text, "--drop 13,14")],
        "split": counts,
        "rename": names(rename),
    }


def names(pairs: Sequence[str]) -> dict[int, str]:
    parted = [pair.partition("=") for pair in pairs]
    if bad := [topic for topic, sign, _ in parted if not (sign and topic.strip().isdecimal())]:
        raise SettingsError(f"'{bad[0]}' names no topic; write ID=NAME, such as 3=\"Stem cells\"")
    return {int(topic): name.strip() for topic, _, name in parted}


def _numbers(pattern: str, text: str, example: str) -> list[int]:
    if not re.fullmatch(pattern, text.strip()):
        raise SettingsError(f"cannot read '{text}'; give topics by their ids, as in {example}")
    return list(map(int, re.findall(r"\d+", text)))
