import json
import pickle

import numpy as np
import pytest

from planted import block, planted_text
from segspark.blocks.schemas import SEGMENTS
from segspark.engine.local import LocalEngine
from segspark.errors import InputError
from segspark.pipeline.counted import reject_uncounted
from segspark.pipeline.segmenting import segment_documents, space
from segspark.pipeline.segmenting.sentences import split_sentences
from segspark.settings.segmenting import METHODS, Segmenting

PLANTED = {f"d{i}": planted_text([9, 12, 10], i, [i % 5, (i + 1) % 5, (i + 3) % 5]) for i in range(12)}
TEXTS = {name: text for name, (text, _) in PLANTED.items()}


def run(blocks, lsa=None, partitions=1, **settings):
    engine = LocalEngine(partitions)
    corpus = None if lsa is None else engine.distribute([block(lsa)])
    outcome = segment_documents(engine.distribute(blocks), Segmenting(**settings), corpus)
    spans = {}
    for part in outcome.results:
        assert part["segments"].schema == SEGMENTS
        for row in part["segments"].to_pylist():
            spans.setdefault(row["doc_id"], []).append((row["start"], row["end"]))
    return spans, outcome.facts


@pytest.mark.parametrize("method", ["auto", "c99", "cwm", "optimal-words", "optimal-lsa"])
def test_planted_segments_have_exact_offsets(method):
    spans, facts = run([block(TEXTS)], method=method, segments=3, rank=False, lsa_dimensions=5)
    assert spans == {name: true for name, (_, true) in PLANTED.items()}
    assert json.loads(json.dumps(facts))["language"] == "en"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("text", ["", " \n", "the of and", "One sentence.", "... !!! ???", TEXTS["d0"]], ids=len)
def test_one_document_of_any_kind_is_covered(method, text):
    spans = run([block({"d": text}), block({})], method=method)[0]["d"]
    assert "".join("".join(text[start:end] for start, end in spans).split()) == "".join(text.split())


@pytest.mark.parametrize("method", ["auto", "cwm"])
def test_no_documents_are_refused(method):
    with pytest.raises(InputError, match="no documents"):
        run([], method=method)


@pytest.mark.parametrize("method", ["auto", "cwm", "random"])
def test_partitions_and_order_do_not_matter(method, monkeypatch):
    monkeypatch.setattr(space, "SAMPLE_WORDS", 2500)
    singles = [block({name: TEXTS[name]}) for name in reversed(TEXTS)]
    assert run(singles, partitions=5, method=method) == run([block(TEXTS)], method=method)


@pytest.mark.parametrize("unit", ["paragraphs", "sentences"])
def test_the_space_comes_from_a_bounded_sample_and_is_the_same_on_any_partitioning(unit, monkeypatch):
    monkeypatch.setattr(space, "SAMPLE_WORDS", 800)
    settings = Segmenting(method="cwm", language="en", lsa_unit=unit)
    whole = space.fit_space(LocalEngine().distribute([block(TEXTS)]), settings)
    singles = [pickle.loads(pickle.dumps(block({name: TEXTS[name]}))) for name in reversed(TEXTS)]
    apart = space.fit_space(LocalEngine(5).distribute(singles), settings)
    assert 10 < whole.texts <= 50
    assert whole.terms.equals(apart.terms)
    assert np.array_equal(whole.basis, apart.basis)


def test_a_corpus_of_its_own_keeps_its_paragraphs_when_lines_are_sentences():
    corpus = {"c": planted_text([3] * 20, topics=list(range(5)) * 4, between="\n\n")[0].replace(". ", ".\n")}
    blocks = [block({"d": TEXTS["d0"].replace(". ", ".\n")})]
    spans, facts = run(blocks, corpus, method="cwm", sentences="lines", lsa_dimensions=5)
    assert (facts["lsa"]["texts"], facts["lsa"]["dimensions"]) == (20, 5)
    assert spans["d"] == PLANTED["d0"][1]
    assert run(blocks, corpus, method="cwm", sentences="lines", lsa_unit="sentences")[1]["lsa"]["texts"] == 60


def test_a_corpus_without_words_is_refused():
    with pytest.raises(InputError, match="LSA corpus"):
        run([block(TEXTS)], {"c": "the"}, method="cwm")


def test_a_column_gives_the_counts_and_bad_values_are_rejected():
    values = ["2", " 4.0", "0", "2.5", "many", None]
    documents = reject_uncounted(block(dict(list(TEXTS.items())[:6]), n=values), "n", strict=False)
    spans, _ = run([documents], segments_col="n")
    assert {name: len(found) for name, found in spans.items()} == {"d0": 2, "d1": 4}
    assert documents.table["doc_id"].to_pylist() == ["d0", "d1"]
    assert documents.rejected["doc_id"].to_pylist() == ["d2", "d3", "d4", "d5"]
    assert "'many'" in documents.rejected["reason"][2].as_py()


@pytest.mark.parametrize(
    ("settings", "terms"),
    [
        ({"method": "c99"}, ["cook"]),
        ({"method": "c99", "stem": False}, ["cooks", "cooked"]),
        ({"method": "cwm"}, ["cooks", "cooked"]),
        ({"method": "cwm", "stem": True}, ["cook"]),
    ],
)
def test_stemming_follows_the_method_unless_set(settings, terms):
    sentences = split_sentences(["The cooks cooked."], Segmenting(language="en", **settings))
    assert (sentences.terms.to_pylist(), sentences.counts.sum()) == (terms, 2)
