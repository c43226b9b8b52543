"""Whole words for labels in Chinese, Japanese and Thai, whose terms are character n-grams.

There is no dictionary: a word is the longest string in which some passages consistently use an n-gram.
"""

from collections import Counter
from collections.abc import Iterable

import regex

from segspark.text.words import normalized

UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}]+")
# An n-gram grows by a character that stands next to it in this share of its uses.
_CONSISTENT = 0.8
_LONGEST_WORD = 24
_KATAKANA = r"[\p{Katakana}ー]"
_HAN = r"[\p{Han}--[的了]]"
# No word reaches beyond such a run. The hiragana left out start Japanese particles and forms of "do" and "be".
_RUN = regex.compile(
    rf"(?V1){_KATAKANA}+|{_HAN}[{_HAN}[\p{{Hiragana}}--[のはがをにとでへやかなだよしすさ]]]*"
    r"|(?<!\p{L})\p{Hiragana}+(?!\p{L})|[\p{Thai}&&[\p{L}\p{M}]]+"
)
# Some Thai signs cannot start a syllable, and others cannot end one.
_INSIDE_SYLLABLE = regex.compile(r"(?<=\p{Thai})[\p{M}ะาๆ]|(?<=[เแโใไั])\p{Thai}")


def whole_words(grams: Iterable[str], passages: Iterable[str]) -> dict[str, str]:
    """The word that each n-gram stands for. N-grams that span two words, or that the passages lack, are left out."""
    runs = [_RUN.findall(normalized(passage)) for passage in passages]
    text = f" {' '.join(run for each in runs for run in each)} "
    found = {gram: word for gram in grams if (word := _word_around(max(_RUN.findall(gram), key=len, default=""), text))}
    # The strings that cover most text claim their places first. One that loses most of its places is no word.
    kept, unclaimed = set(), text
    for word in sorted(set(found.values()), key=lambda word: (-len(word) * text.count(word), word)):
        if 2 * unclaimed.count(word) > text.count(word):
            kept.add(word)
            unclaimed = unclaimed.replace(word, " ")
    # NFKC splits the Thai vowel "am" in two.
    return {gram: word.replace("\u0e4d\u0e32", "\u0e33") for gram, word in found.items() if word in kept}


def _word_around(seed: str, text: str) -> str | None:
    """`text` is runs between spaces."""
    if not seed or seed not in text:
        return None
    if regex.match(_KATAKANA, seed):
        return Counter(run for run in text.split() if seed in run).most_common(1)[0][0]
    word = _grown(_grown(seed, text)[::-1], text[::-1])[::-1]
    if len(word) == 1 or text.count(word) == 1:
        # One character or one use tells too little, unless it stands alone.
        return word if 2 * text.split().count(word) > text.count(word) else None
    starts = [found.start() for found in regex.finditer(regex.escape(word), text)]
    broken = sum(any(_INSIDE_SYLLABLE.match(text, at) for at in (start, start + len(word))) for start in starts)
    return word if len(word) <= _LONGEST_WORD and broken <= (1 - _CONSISTENT) * len(starts) else None


def _grown(word: str, text: str) -> str:
    """The word with the characters that consistently follow it."""
    while len(word) <= _LONGEST_WORD:
        following = Counter(rest[:1] or word[0] for rest in text.split(word)[1:])
        character, uses = following.most_common(1)[0]
        if character == " " or uses < _CONSISTENT * following.total():
            break
        word += character
    return word
