"""What labels are made of: words that several documents use, in the main language, and whole."""

import numpy as np
import pytest

import segspark
from segspark.blocks.arrays import Csr
from segspark.text.language import function_words
from segspark.topics.labels import distinctive_terms
from tools import cluster

HARBOUR = ["quay", "trawler", "anchor", "ferry", "herring", "lighthouse", "mooring", "skipper"]
BEES = ["hive", "nectar", "pollen", "swarm", "honey", "drone", "larvae", "apiary"]
ENGLISH = ["The {} and the {} were near the {} with some {}. ", "It was a {} for the {} but not the {} or the {}. "]


def texts(nouns, count, paragraphs=1, sentences=ENGLISH, seed=0):
    random = np.random.default_rng(seed)

    def paragraph():
        return "".join(str(random.choice(sentences)).format(*random.permutation(nouns)) for _ in range(4))

    return ["\n\n".join(paragraph() for _ in range(paragraphs)) for _ in range(count)]


def terms_of(result, word):
    """The terms of the topic that has this one."""
    return next(list(terms) for terms in result.topics["terms"] if word in terms)


def words_of(result):
    return {word for terms in result.topics["terms"] for term in terms for word in term.split()}


@pytest.mark.parametrize(("cases", "named"), [(1, False), (2, False), (3, True)])
def test_a_name_in_one_or_two_documents_is_no_term(cases, named):
    long_cases = texts(HARBOUR, cases, 30, ["Pemberton saw the {} and the {} by the {} with a {}. "])
    result = cluster(texts(HARBOUR, 12) + long_cases + texts(BEES, 30), 2)
    assert ("pemberton" in words_of(result)) == named
    assert set(HARBOUR) <= words_of(result)


def test_documents_are_counted_within_the_topic():
    case = texts(HARBOUR, 1, 30, ["Pemberton had the {} and the {} by the {} with a {}. "])
    elsewhere = [f"{text} Pemberton too." for text in texts(BEES, 30, 3)]
    result = cluster(texts(HARBOUR, 12) + case + elsewhere, 2)
    assert "pemberton" not in " ".join(terms_of(result, "quay"))


def test_a_phrase_of_one_document_is_no_term():
    case = texts(HARBOUR[2:], 1, 30, ["Quay Trawler had the {} and the {} by the {} with a {}. "])
    assert {"quay", "trawler"} <= set(terms_of(cluster(texts(HARBOUR, 8) + case + texts(BEES, 30), 2), "ferry"))


@pytest.mark.parametrize("documents", [1, 2, 3])
def test_a_few_documents_have_labels_with_phrases(documents):
    parts = texts([*HARBOUR, "fishing fleet"], 1, 12) + texts(BEES, 2, 12)
    result = cluster(["\n\n".join(parts)] if documents == 1 else parts[:documents], 2)
    assert set(terms_of(result, "quay")[:9]) == {*HARBOUR, "fishing fleet"}
    assert set(terms_of(result, "hive")[:8]) == set(BEES)
    for examples in result.topics["examples"]:
        assert len({example["doc_id"] for example in examples}) == len(examples)


def test_function_words_of_a_second_language_are_no_terms_but_their_english_twins_are():
    german = ["Der {} und die {} war nicht mit dem {} hier, aber das ist auch ein {}. "]
    hafen = ["Hafen", "Kutter", "Netze", "Fähre", "Anker", "Kai"]
    battle = ["war", "die", "soldier", "cannon", "trench", "siege"]
    result = cluster(texts(battle, 30) + texts(BEES, 30) + texts(hafen, 10, sentences=german), 3)
    assert not set(" ".join(terms_of(result, "kutter")).split()) & function_words("de")
    assert set(battle) <= set(terms_of(result, "cannon"))


def test_a_general_word_ranks_high_only_if_it_is_the_topics_own():
    terms, general = np.array(["ai", "said", "robot", "other"]), np.array([True, True, False, False])
    counts = Csr(np.array([[25.0, 70, 20, 100], [0, 130, 0, 900]]))
    ranked = distinctive_terms(counts, [np.arange(4)] * 2, np.ones(4, bool), general)
    assert terms[ranked[0]].tolist() == ["ai", "robot", "said", "other"]


@pytest.mark.parametrize(
    ("sentences", "subjects"),
    [
        (
            ["この{}は{}よりも{}に近いです。", "{}と{}について、{}の話をしました。"],
            ["ネットワーク ロボット 人工知能 データベース 半導体", "天ぷら 調味料 チョコレート 焼き鳥 豆腐"],
        ),
        (
            ["我们讨论了{}和{}的{}。", "{}与{}都比{}重要。", "{}是{}中的{}。"],
            ["人工智能 数据库 计算机 操作系统 网络", "西红柿 巧克力 调味料 饺子 麻婆豆腐"],
        ),
        (
            ["เราพูดถึง{}และ{}กับ{} ", "{}ดีกว่า{}หรือ{} ", "{}อยู่ใน{}ของ{} "],
            ["คอมพิวเตอร์ เครือข่าย ฐานข้อมูล โปรแกรม หุ่นยนต์", "ก๋วยเตี๋ยว มะละกอ ข้าวเหนียว น้ำปลา ทุเรียน"],
        ),
    ],
    ids=["ja", "zh", "th"],
)
def test_scripts_without_spaces_give_whole_words(sentences, subjects):
    nouns = [subject.split() for subject in subjects]
    result = cluster([text for each in nouns for text in texts(each, 30, sentences=sentences)], 2)
    assert sorted(sorted(terms[:5]) for terms in result.topics["terms"]) == sorted(map(sorted, nouns))


def test_a_reopened_result_still_knows_its_second_language(tmp_path):
    german = ["Der {} und die {} war nicht mit dem {} hier, aber das ist auch ein {}. "]
    ships, hives = ["schiff", "hafen", "anker", "segel"], ["imker", "honig", "wabe", "biene"]
    live = cluster(texts(BEES, 30) + texts(ships, 10, sentences=german) + texts(hives, 10, sentences=german), 6)
    live.save(tmp_path / "out")
    merge = [[topic for topic, label in live.model.labels.items() if label.split(",")[0] in ships + hives]]
    before, after = (each.edit(merge=merge) for each in (live, segspark.open(tmp_path / "out", engine="local")))
    assert after.model.labels == before.model.labels
    assert set(after.model.labels[merge[0][0]].split(", ")) <= {*ships, *hives}
    assert "second language" in after.warnings[0]
