"""Stop words and stemmers by language, and the detection of a collection's language."""

import sys
from collections.abc import Callable, Mapping
from functools import cache
from importlib import resources

import regex
import stopwordsiso

from segspark.errors import SettingsError
from segspark.text.words import words

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

SNOWBALL = {
    "ar": "arabic",
    "da": "danish",
    "de": "german",
    "en": "english",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nl": "dutch",
    "no": "norwegian",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sv": "swedish",
}
_UNSPACED = {"zh": "chinese", "ja": "japanese", "th": "thai"}
NONE = "none"
COMMON_WORDS = 200


def language_code(name: str) -> str:
    """The ISO 639-1 code for a language's code or English name; `auto` and `none` stay."""
    codes = {full: code for code, full in (SNOWBALL | _UNSPACED).items()}
    code = codes.get(name.lower(), name.lower())
    if code not in ("auto", NONE) and not stopwordsiso.has_lang(code):
        raise SettingsError(
            f"unknown language '{name}'; give auto, none, one of {', '.join(sorted(codes))}, "
            f"or one of the codes {' '.join(sorted(stopwordsiso.langs()))}"
        )
    return code


@cache
def stop_words(language: str) -> frozenset[str]:
    """The long stop list, spelt as `words` spells it."""
    if language == NONE:
        return frozenset()
    found = [words(entry) for entry in stopwordsiso.stopwords(language)]
    # The n-grams of a longer stop word also occur inside other words.
    return frozenset(word for each in found for word in each if len(each) == 1 or language not in _UNSPACED)


@cache
def function_words(language: str) -> frozenset[str]:
    """The short stop list: `stop_words` without the words that can be a subject."""
    lists = tomllib.loads(resources.files("segspark.text").joinpath("function_words.toml").read_text("utf-8"))
    only, without = (frozenset(words(lists[kind].get(language, ""))) for kind in ("only", "without"))
    return only or stop_words(language) - without


def stemmer(language: str, porter: bool = False) -> Callable[[str], str]:
    """NLTK's Snowball stemmer (for English, with `porter`, Porter's original), or no change without one."""
    if language not in SNOWBALL:
        return str
    from nltk.stem import PorterStemmer, SnowballStemmer  # takes a second, and only a fit needs it

    chosen = PorterStemmer("MARTIN_EXTENSIONS") if porter and language == "en" else SnowballStemmer(SNOWBALL[language])
    return lambda word: chosen.stem(word) or word


def detect(counts: Mapping[str, int]) -> str:
    """The language whose stop words cover the most of a collection's COMMON_WORDS commonest words."""
    common = sorted(counts, key=lambda word: (-counts[word], word))[:COMMON_WORDS]
    total = sum(counts[word] for word in common)

    def part(belongs: Callable[[str], object]) -> float:
        return sum(counts[word] for word in common if belongs(word)) / max(total, 1)

    if part(regex.compile(r"\p{Thai}").search) > 0.3:
        return "th"
    if (kana := part(regex.compile(r"[\p{Hiragana}\p{Katakana}]").search)) + part(
        regex.compile(r"\p{Han}").match
    ) > 0.3:
        return "ja" if kana > 0.05 else "zh"
    cover = {code: part(stopwordsiso.stopwords(code).__contains__) for code in sorted(stopwordsiso.langs())}
    best = max(cover, key=lambda code: (cover[code], code in SNOWBALL))
    return best if cover[best] >= 0.1 else NONE
