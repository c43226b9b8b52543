"""The papers' experiments run the stages themselves, to save repeating them, and must measure what a job gives."""

import gzip

import pytest

import segmentation_paper
from common import found_topics
from corpora import collection
from paper import Experiment
from segmentation_runs import segment
from tools import write_jsonl


@pytest.fixture(scope="module")
def hard():
    """So noisy that a different method gives a different result."""
    return collection(documents=40, topics=4, noise=0.9)


@pytest.mark.parametrize("weighting", ["stf-idf", "stf-issf"])
def test_the_clustering_experiment_scores_the_job(hard, weighting, tmp_path):
    plain = write_jsonl(tmp_path / "hard.jsonl", hard)
    (tmp_path / "hard.jsonl.gz").write_bytes(gzip.compress(plain.read_bytes()))
    experiment = Experiment(tmp_path, "hard", runs=1)
    result = experiment.cluster(k=4, seed=1, weighting=weighting, sets_col="labels")
    scores = experiment.score(found_topics(hard, result.memberships))
    assert min(scores) < 0.9
    assert experiment.by_segments(weighting, set_power=1, power=1) == pytest.approx(scores)


def test_the_segmenting_experiment_cuts_as_the_job_does(hard):
    lines = [record | {"text": record["text"].replace(". ", ".\n")} for record in hard]
    space = segmentation_paper._fitted(lines, lsa_dimensions=20)
    starts = segment(lines, segmenter="cwm", language="en", lsa_dimensions=20, segments=3)
    assert segmentation_paper._in_space(lines, space, lsa_dimensions=20, segments=3) == starts
