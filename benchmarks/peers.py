"""The tools that segspark is compared with. As a script, it runs one of them from a file to its output."""

import gzip
import json
import os
import sys
from functools import cache
from typing import Any

import numpy as np

VOCABULARY = 100_000
_FREE_TOPICS = 5
_WORDS = {"stop_words": "english", "min_df": 3, "max_df": 0.5}


def nmf_shares(texts: list[str], k: int, seed: int) -> Any:
    """Log tf-idf, terms in at most half the documents, topics of unit length."""
    from sklearn.decomposition import NMF
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectors = TfidfVectorizer(sublinear_tf=True, **_WORDS).fit_transform(texts)
    model = NMF(k, init="nndsvda", random_state=seed)
    return _shares(model.fit_transform(vectors) * np.linalg.norm(model.components_, axis=1))


def k_means_on_windows(sentences: list[str], window: Any, k: int, seed: int) -> Any:
    """Each sentence's cluster, from LSA vectors that are averaged with their neighbours'."""
    from sklearn.cluster import KMeans
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize

    vectors = normalize(window @ TfidfVectorizer(sublinear_tf=True, **_WORDS).fit_transform(sentences))
    latent = normalize(TruncatedSVD(100, random_state=seed).fit_transform(vectors))
    return KMeans(k, n_init=3, random_state=seed).fit_predict(latent)


def word_counts(texts: list[str]) -> Any:
    """The words that NMF gets, for both kinds of LDA."""
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(**_WORDS).fit_transform(texts).sorted_indices()


def tomotopy_shares(counts: Any, k: int, seed: int) -> Any:
    import tomotopy

    model = tomotopy.LDAModel(k=k, seed=seed)
    for row in counts:
        model.add_doc(np.repeat(row.indices, row.data).astype(str).tolist() or ["nothing"])
    model.train(300, workers=1)
    return np.array([document.get_topic_dist() for document in model.docs])


def stemmed(texts: list[str], topics: dict[str, list[str]]) -> tuple[Any, list[list[int]]]:
    """Counts of stems, and the columns of each topic's name and words. These survive the stop list."""
    from nltk.stem.snowball import SnowballStemmer
    from sklearn.feature_extraction.text import CountVectorizer

    stem, split = cache(SnowballStemmer("english").stem), CountVectorizer().build_analyzer()
    stopped = CountVectorizer(stop_words="english").get_stop_words() - {"interest"}
    counter = CountVectorizer(
        analyzer=lambda text: [stem(word) for word in split(text) if word not in stopped], min_df=2
    )
    counts = counter.fit_transform(texts).sorted_indices()
    return counts, [counter.transform([" ".join([name, *words])]).indices.tolist() for name, words in topics.items()]


def tf_idf(counts: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfTransformer

    return TfidfTransformer(sublinear_tf=True).fit_transform(counts)


def by_words(counts: Any, seeds: list[list[int]], window: Any = None) -> Any:
    """The words' summed tf-idf, averaged by the `window` if there is one, and cut by Otsu's rule."""
    from segspark.topics.guided.thresholds import best_split

    vectors = tf_idf(counts)
    scores = [np.asarray(vectors[:, columns].sum(axis=1)).ravel() for columns in seeds]
    scores = scores if window is None else [window @ score for score in scores]
    return np.column_stack([score > best_split(score, score, np.ones(len(score))) for score in scores])


def seeded_lda(counts: Any, seeds: list[list[int]]) -> Any:
    """Priors on the words, five free topics, and a share of a tenth."""
    import tomotopy

    k = len(seeds) + _FREE_TOPICS
    model = tomotopy.LDAModel(k=k, seed=1)
    for row in counts:
        model.add_doc(np.repeat(row.indices, row.data).astype(str).tolist() or ["nothing"])
    for term in {term for columns in seeds for term in columns}:
        prior = [counts.sum() / k / 100 if term in columns else 0.001 for columns in (*seeds, *[[]] * _FREE_TOPICS)]
        model.set_word_prior(str(term), prior)
    model.train(200, workers=1)
    return np.array([document.get_topic_dist()[: len(seeds)] for document in model.docs]) >= 0.1


def anchored_corex(counts: Any, seeds: list[list[int]]) -> Any:
    """Anchors of strength 5 and five free topics, on the commonest 10,000 stems and the anchors."""
    from corextopic.corextopic import Corex

    present = counts.sign()
    commonest = np.argsort(-np.asarray(present.sum(axis=0)).ravel())[:10_000]
    kept = np.union1d(commonest, np.concatenate(seeds).astype(int))
    anchors = [np.searchsorted(kept, columns).tolist() for columns in seeds if columns]
    model = Corex(n_hidden=len(anchors) + _FREE_TOPICS, max_iter=50, seed=1)
    model.fit(present[:, kept], anchors=anchors, anchor_strength=5)
    found = np.zeros((counts.shape[0], len(seeds)), bool)
    found[:, [bool(columns) for columns in seeds]] = model.labels[:, : len(anchors)]
    return found


def tf_idf_ridge(counts: Any, labelled: Any, answers: Any) -> Any:
    """Each class is cut at the rate that it has among the labelled documents."""
    from sklearn.linear_model import Ridge

    vectors = tf_idf(counts)
    scores = Ridge().fit(vectors[labelled], answers).predict(vectors)
    return np.column_stack(
        [x > np.quantile(x, 1 - rate) for x, rate in zip(scores.T, answers.mean(axis=0), strict=True)]
    )


def spark_session() -> Any:
    """With Spark's own JVM options: the ones that segspark picks for a local run would slow MLlib down."""
    from pyspark.sql import SparkSession

    os.environ["PYSPARK_PYTHON"] = sys.executable
    spark = SparkSession.builder.master("local[2]").config("spark.driver.memory", "4g").getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    return spark


def mllib_lda_shares(counts: Any, k: int, seed: int) -> Any:
    """100 iterations on a fifth of the documents each, since its defaults do far worse."""
    from pyspark.ml.clustering import LDA

    frame = vector_frame(spark_session(), counts)
    fitted = LDA(k=k, seed=seed, maxIter=100, subsamplingRate=0.2).fit(frame)
    rows = fitted.transform(frame).sort("row").select("topicDistribution").collect()
    frame.unpersist()
    return np.array([row[0].toArray() for row in rows])


def vector_frame(spark: Any, matrix: Any) -> Any:
    """A CSR matrix with sorted indices as a cached frame of (row, features)."""
    from pyspark.ml.linalg import SparseVector

    def rows(part: Any) -> Any:
        first, block = part
        spans = (slice(*block.indptr[i : i + 2]) for i in range(block.shape[0]))
        return ((first + i, SparseVector(block.shape[1], block.indices[s], block.data[s])) for i, s in enumerate(spans))

    half = matrix.shape[0] // 2
    parts = spark.sparkContext.parallelize([(0, matrix[:half]), (half, matrix[half:])], 2)
    frame = parts.flatMap(rows).toDF(["row", "features"]).cache()
    frame.count()
    return frame


def _shares(weights: Any) -> Any:
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)


def _mllib_job(method: str, source: str, out: str, k: int) -> None:
    """Bisecting k-means on paragraphs, or LDA with its defaults on documents."""
    from pyspark.ml.clustering import LDA, BisectingKMeans
    from pyspark.ml.feature import IDF, CountVectorizer, RegexTokenizer, StopWordsRemover
    from pyspark.sql import SparkSession
    from pyspark.sql import functions as f

    spark = SparkSession.builder.getOrCreate()
    frame = spark.read.schema("id string, text string").json(source).repartition(2)
    if method == "bisecting":
        frame = frame.select("id", f.explode(f.split("text", "\n\n")).alias("text"))
    frame = RegexTokenizer(inputCol="text", outputCol="words", pattern="[^a-z]+", minTokenLength=2).transform(frame)
    frame = StopWordsRemover(inputCol="words", outputCol="terms").transform(frame).select("id", "terms").cache()
    counter = CountVectorizer(inputCol="terms", outputCol="counts", vocabSize=VOCABULARY, minDF=2).fit(frame)
    frame = counter.transform(frame).select("id", "counts").cache()
    if method == "bisecting":
        frame = IDF(inputCol="counts", outputCol="features").fit(frame).transform(frame)
        # It fails on a zero vector.
        frame = frame.where(f.size(f.unwrap_udt("counts").indices) > 0).select("id", "features")
        found = BisectingKMeans(k=k, distanceMeasure="cosine", seed=1).fit(frame).transform(frame).drop("features")
    else:
        found = LDA(k=k, seed=1, featuresCol="counts").fit(frame).transform(frame).drop("counts")
    found.write.mode("overwrite").parquet(out)


if __name__ == "__main__":
    peer, source, out, k = sys.argv[1:]
    if peer == "nmf":
        with gzip.open(source, "rt", encoding="utf-8") as lines:
            np.save(out, nmf_shares([json.loads(line)["text"] for line in lines], int(k), 1))
    else:
        _mllib_job(peer, source, out, int(k))
