"""An entry as it was typed: its parts, and the pattern that finds them in order."""

from collections.abc import Sequence

import regex

from segspark.text.unspaced import UNSPACED
from segspark.text.words import normalized

WILDCARD = "*"
# Letters and digits, with the signs that belong to a name: C++, C#, R&D, .NET, and the wildcard of immigra*.
_PART = regex.compile(r"(?:(?<!\S)\.)?[\p{L}\p{M}\p{N}]+(?:&[\p{L}\p{M}\p{N}]+)*(?:\++|#|\*)?")
# What may stand between two parts of a phrase. A full stop that ends a sentence is never inside one.
_BETWEEN = r"[^\p{L}\p{M}\p{N}]+"
# In scripts without spaces, a word may begin and end anywhere.
_LETTER = rf"(?!{UNSPACED.pattern})[\p{{L}}\p{{M}}\p{{N}}]"


def folded(text: str) -> str:
    """As words are compared: in Unicode's compatible form, in lower case, and without soft hyphens."""
    return text.lower() if text.isascii() else normalized(text).replace("İ", "I").replace("\u00ad", "").lower()


def parts_of(entry: str) -> list[str]:
    """ "Hepatitis B" -> ["hepatitis", "b"], and "non-exclusive licen*" -> ["non", "exclusive", "licen*"]."""
    return _PART.findall(folded(entry))


def pattern_of(forms: Sequence[Sequence[str]]) -> regex.Pattern:
    """It matches `folded` text that has one of the `forms[i]` of each part i, in order and next to one another."""
    parts = (f"(?:{'|'.join(map(_form_pattern, each))})" for each in forms)
    spaced = not any(UNSPACED.search(form) for each in forms for form in each)
    if not spaced:
        return regex.compile(f"(?:{_BETWEEN})?".join(parts))
    # The C of "hepatitis C" is not that of "C++", and the R of "R" is not that of "R&D".
    return regex.compile(rf"(?<!{_LETTER}&?){_BETWEEN.join(parts)}(?!&?{_LETTER}|\+|#)")


def _form_pattern(form: str) -> str:
    return regex.escape(form.removesuffix(WILDCARD)) + r"[\p{L}\p{M}\p{N}]*" * form.endswith(WILDCARD)
