import pickle
import unicodedata
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from segspark.blocks.strings import hash_strings
from segspark.errors import SettingsError
from segspark.text.language import (
    SNOWBALL,
    detect,
    function_words,
    language_code,
    languages_to_keep,
    stemmer,
    stop_words,
)
from segspark.text.unspaced import whole_words
from segspark.text.words import tokenize, words

TRICKY = st.text(st.sampled_from("aZ9 \n'-_<é\u0301\u0338\u00ad\u00a0ßİΣσ²ﬁ中文のカกา\u094dह😀\x00\x1c"))


def spelt(tokens):
    return [tokens.lexicon.take(ids).to_pylist() for ids in np.split(tokens.ids, tokens.bounds[1:-1])]


@given(st.lists(TRICKY, min_size=1, max_size=4), st.lists(TRICKY, max_size=4), st.data())
def test_tokens_are_appended_and_picked_as_their_texts_are(first, second, data):
    texts = first + second
    picked = data.draw(st.lists(st.integers(0, len(texts) - 1), min_size=1))
    assert spelt((tokenize(first) + tokenize(second)).take(np.array(picked))) == [words(texts[i]) for i in picked]


def test_tokens_of_a_large_lexicon_are_pickled_whole():
    many = [f"w{number}" for number in range(66_000)]
    assert spelt(pickle.loads(pickle.dumps(tokenize([" ".join(many)])))) == [many]


@pytest.mark.slow
@given(st.lists(st.text() | TRICKY, max_size=5))
def test_the_fast_path_gives_the_words_of_the_definition(texts):
    tokens = tokenize(texts)
    lexicon = tokens.lexicon.to_pylist()
    for i, text in enumerate(texts):
        assert [lexicon[j] for j in tokens.ids[tokens.bounds[i] : tokens.bounds[i + 1]]] == words(text)
        row = tokens.counts()[i]
        assert {lexicon[j]: n for j, n in zip(row.indices, row.data, strict=True)} == Counter(words(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The p53 gene, 1999: a x-ray", ["the", "p53", "gene", "ray"]),
        (unicodedata.normalize("NFD", "Café ÉTÉ"), ["café", "été"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("hy\u00adphen\u00a0ﬁne", ["hyphen", "fine"]),
        ("北京大学", ["北京", "京大", "大学"]),
        ("ภาษาไทย", ["ภาษา", "าษาไ", "ษาไท", "าไทย"]),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


SAMPLES = {
    "en": "The court held that it was not for the lodger to pay for the repair of the roof, which had been leaking.",
    "de": "Das Gericht entschied, dass der Mieter nicht für die Reparatur des Daches zahlen muss, weil es alt ist.",
    "fr": "Le tribunal a jugé que le locataire ne devait pas payer pour la réparation du toit, qui est dans une cour.",
    "es": "El tribunal decidió que el inquilino no debe pagar por la reparación del techo y las paredes de una casa.",
    "gl": "O tribunal decidiu que o inquilino non debe pagar pola reparación do tellado, pois foi unha das súas obras.",
    "ru": "Суд решил, что арендатор не должен платить за ремонт крыши, и это было его право, как он сам уже знал.",
    "uk": "Суд вирішив, що орендар не має платити за ремонт даху, бо це було його право, як він сам вже знав.",
    "ko": "법원은 세입자가 지붕 수리비를 낼 필요가 없다고 판결했다.",
    "zh": "法院裁定租户不必支付屋顶的维修费用。",
    "ja": "裁判所は、テナントが屋根の修理費を払う必要はないと判断した。",
    "th": "ศาลตัดสินว่าผู้เช่าไม่ต้องจ่ายค่าซ่อมหลังคา",
    "none": "bakok bulok gazuk",
}


@pytest.mark.parametrize("code", SAMPLES)
def test_detection(code):
    assert (detect(SAMPLES[code]) or "none") == code
    assert set(words(SAMPLES[code])) - stop_words(code)


def test_neither_jargon_nor_a_foreign_opening_decides_the_language():
    assert detect("The bakok bulok gazuk dutok of the kind. With that zupak tavuk murok of the rakuk.") == "en"
    assert detect(SAMPLES["fr"] * 3 + SAMPLES["de"] * 30) == "de"
    assert detect("12 345 678") is None


@pytest.mark.parametrize(
    ("documents", "kept"),
    [
        ({"en": 930, "de": 50, "la": 19}, {"en": 930, "de": 50}),
        ({"en": 19, "fr": 1}, {"en": 19}),
        ({"de": 1, "en": 1}, {"en": 1, "de": 1}),
        ({"ms": 30, "id": 35, "en": 40}, {"id": 65, "en": 40}),
    ],
)
def test_a_model_keeps_the_languages_with_a_real_share(documents, kept):
    assert list(languages_to_keep(documents, sum(documents.values())).items()) == list(kept.items())


@pytest.mark.parametrize(
    ("code", "subjects"),
    [
        ("en", "AI UK US interest state bill fire research home work"),
        ("de", "Recht Gott Menschen"),
        ("fr", "état droite"),
        ("es", "trabajo estado"),
        ("it", "città consiglio"),
        ("pt", "trabalho povo"),
        ("ru", "война вода деньги"),
        ("ms", "bank ekonomi"),
    ],
)
def test_the_short_stop_list_spares_subjects(code, subjects):
    assert set(words(subjects)) <= stop_words(code) - function_words(code)
    assert len(function_words(code)) > 100
    assert function_words(code) < stop_words(code)


def test_other_languages_keep_their_stop_list():
    assert function_words("pl") == stop_words("pl") > function_words("none") == set()


@pytest.mark.parametrize("code", SNOWBALL)
def test_every_stemmed_language_has_stop_words(code):
    assert language_code(SNOWBALL[code].title()) == code
    assert len(stop_words(code)) > 50
    stems = list(map(stemmer(code), sorted(stop_words(code))))
    assert all(stems)
    assert len(set(stems)) < len(stems)


def test_stemmers():
    assert stemmer("de")("häusern") == stemmer("de")("haus")
    assert (stemmer("en")("generously"), stemmer("en", porter=True)("generously")) == ("generous", "gener")
    with pytest.raises(SettingsError, match="german"):
        language_code("klingon")


@given(st.lists(st.text(), unique=True, min_size=2))
def test_a_hash_depends_on_the_string_alone(strings):
    hashes = hash_strings(pa.array(strings))
    assert len(set(hashes)) == len(strings)
    assert hash_strings(pa.array(strings)[1:]).tolist() == hashes[1:].tolist()


@pytest.mark.parametrize("marks", ["\u0301\u0316", "\uff9e\u0316", "\u0301\u200d\u0316"])
def test_a_long_run_of_combining_marks_is_never_sorted_whole(marks, monkeypatch):
    sizes, normalize = [], unicodedata.normalize
    monkeypatch.setattr(unicodedata, "normalize", lambda form, text: sizes.append(len(text)) or normalize(form, text))
    assert words(f"hello a{marks * 5000} cafe\u0301") == ["hello", "café"]
    assert whole_words(["東京"], [f"東京 a{marks.replace(chr(0x200D), '') * 5000} 東京"]) == {"東京": "東京"}
    assert max(sizes) < 200
