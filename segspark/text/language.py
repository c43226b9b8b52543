"""Stop words and stemmers by language, and the detection of a collection's language."""

import sys
from collections.abc import Callable, Mapping
from functools import cache
from importlib import resources

import regex
import Stemmer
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
MINORITY_WORDS = 20_000
_FAMILIES = ("af nl", "ar fa ur", "bg ru uk", "cs sk", "da no", "es gl", "gl pt", "hi mr", "hr sl", "id ms", "ja zh")
# So many of a list's words may be common for another reason: "die", "war", "con".
_COINCIDENCES = 3
# Languages that share listed words also share unlisted ones, at about this rate.
_LEAK = 0.05
_LEAST_EVIDENCE = 0.004
_LEAST_SHARE = 0.03
# At least about this much of running text is function words.
_FUNCTION_SHARE = 0.35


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
    entries = stopwordsiso.stopwords(language)
    if language in _UNSPACED:
        # The n-grams of a longer stop word also occur inside other words.
        entries = {entry for entry in entries if len(words(entry)) == 1}
    return frozenset(words(" ".join(entries)))


@cache
def function_words(language: str) -> frozenset[str]:
    """The short stop list: `stop_words` without the words that can be a subject."""
    return _listed("only", language) or stop_words(language) - _listed("without", language)


def _listed(kind: str, language: str) -> frozenset[str]:
    return frozenset(words(_short_lists()[kind].get(language, "")))


@cache
def _short_lists() -> dict[str, dict[str, str]]:
    return tomllib.loads(resources.files("segspark.text").joinpath("function_words.toml").read_text("utf-8"))


def stemmer(language: str, porter: bool = False) -> Callable[[str], str]:
    """The Snowball stemmer (for English, with `porter`, Porter's original), or no change without one."""
    if language not in SNOWBALL:
        return str
    if porter and language == "en":
        from nltk.stem import PorterStemmer  # importing NLTK takes a tenth of a large fit's time

        return PorterStemmer("MARTIN_EXTENSIONS").stem
    snowball = Stemmer.Stemmer(SNOWBALL[language], maxCacheSize=0)
    return lambda word: snowball.stemWord(word) or word


def detect(counts: Mapping[str, int]) -> str:
    """The language whose stop words cover the most of a collection's COMMON_WORDS commonest words."""
    common = {word: counts[word] for word in sorted(counts, key=lambda word: (-counts[word], word))[:COMMON_WORDS]}
    for code, share in _shares_by_script(common).items():
        if share > 0.3:
            return code
    lists = {code: stopwordsiso.stopwords(code) | _listed("only", code) for code in sorted(stopwordsiso.langs())}
    cover = {code: _share(common, listed.__contains__) for code, listed in lists.items()}
    best = max(cover, key=lambda code: (cover[code], code in SNOWBALL))
    return best if cover[best] >= 0.1 else NONE


def other_languages(counts: Mapping[str, int], language: str) -> dict[str, float]:
    """Each further language and its rough share of the text, largest first. MINORITY_WORDS words are enough."""
    if language == NONE:
        return {}
    by_script = _shares_by_script(counts)
    cover = _function_word_cover(counts, language, set(stopwordsiso.langs()) - {*_UNSPACED, *by_script})
    density = max(_FUNCTION_SHARE, _share(counts, function_words(language).__contains__) + sum(cover.values()))
    shares = {code: share / density for code, share in cover.items() if share >= _LEAST_SHARE * _FUNCTION_SHARE}
    shares |= {code: share for code, share in by_script.items() if share >= _LEAST_SHARE}
    ranked = sorted(shares, key=lambda code: -shares[code])
    return {code: round(shares[code], 2) for code in ranked if code not in _relatives(language)}


def _function_word_cover(counts: Mapping[str, int], language: str, candidates: set[str]) -> dict[str, float]:
    """The candidates that are present, each with the share of words that only it, and none before it, explains."""
    cover: dict[str, float] = {}
    explained, least = frozenset[str](), _LEAST_EVIDENCE * sum(counts.values())
    while candidates := candidates - _relatives(language):
        explained |= stop_words(language) | function_words(language)
        evidence = {code: _evidence(counts, function_words(code), explained) for code in sorted(candidates)}
        language = max(evidence, key=lambda code: (evidence[code], code in SNOWBALL))
        if evidence[language] <= least:
            break
        cover[language] = _share(counts, (function_words(language) - explained).__contains__)
    return cover


def _evidence(counts: Mapping[str, int], listed: frozenset[str], explained: frozenset[str]) -> float:
    """The uses of a language's function words, less those that chance would give."""
    unexplained = sorted(counts.get(word, 0) for word in listed - explained)
    return sum(unexplained[:-_COINCIDENCES]) - _LEAK * sum(counts.get(word, 0) for word in listed & explained)


def _relatives(language: str) -> set[str]:
    """The language and those that stop lists cannot tell from it."""
    return {language}.union(*(family for family in map(str.split, _FAMILIES) if language in family))


def _shares_by_script(counts: Mapping[str, int]) -> dict[str, float]:
    """Thai, Korean, Japanese and Chinese are known by their scripts."""
    scripts = (r"\p{Thai}", r"\p{Hangul}", r"[\p{Hiragana}\p{Katakana}]", r"[\p{Hiragana}\p{Katakana}\p{Han}]")
    others = [word for word in counts if not word.isascii()]
    spelt = (set(filter(regex.compile(script).search, others)) for script in scripts)
    thai, hangul, kana, kana_or_han = (_share(counts, each.__contains__) for each in spelt)
    return {"th": thai, "ko": hangul, "ja" if kana > kana_or_han / 10 else "zh": kana_or_han}


def _share(counts: Mapping[str, int], belongs: Callable[[str], object]) -> float:
    return sum(count for word, count in counts.items() if belongs(word)) / max(sum(counts.values()), 1)
