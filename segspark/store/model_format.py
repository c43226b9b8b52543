"""The model's stored form: `model.json`, and Parquet files of plain arrays whose checksums it lists."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.sparse as sp

from segspark.blocks.arrays import Array, Csr, offsets
from segspark.errors import ModelError
from segspark.kmeans.points import Sums
from segspark.kmeans.tree import Tree, strongest
from segspark.model import Cutter, Fit, ModelData, Topic
from segspark.settings.clustering import Clustering
from segspark.text.repeats import Repeats
from segspark.vectors.space import Space
from segspark.vectors.vocabulary import Vocabulary
from segspark.version import VERSION

FORMAT = 1
MANIFEST = "model.json"
FILES = (MANIFEST, *(f"{name}.parquet" for name in ("words", "terms", "repeats", "centroids", "segmenter")))


def model_files(model: ModelData) -> dict[str, bytes]:
    """The manifest comes last."""
    files = {f"{name}.parquet": _parquet(columns) for name, columns in _tables(model).items()}
    manifest = {
        "format": FORMAT,
        "segspark": VERSION,
        "settings": asdict(model.settings),
        "language": model.cutter.language,
        "fit": asdict(model.fit),
        "next_topic": model.next_id,
        "sha256": {name: hashlib.sha256(data).hexdigest() for name, data in files.items()},
    }
    return files | {MANIFEST: renamed(json.dumps(manifest).encode(), model)}


def renamed(manifest: bytes, model: ModelData) -> bytes:
    """The manifest with the model's topics."""
    topics = [asdict(topic) | {"path": path} for topic, path in zip(model.topics, model.tree.paths, strict=True)]
    return json.dumps(json.loads(manifest) | {"topics": topics}, indent=1, ensure_ascii=False).encode(errors="replace")


def read_model(read: Callable[[str], bytes | None], where: str) -> ModelData:
    """`read` gives a file's bytes by name, or None if it is missing."""
    if (text := read(MANIFEST)) is None:
        raise ModelError(f"no model at '{where}'; give the model folder that cluster wrote, such as OUT/model")
    try:
        manifest = json.loads(text)
        if manifest["format"] > FORMAT:
            raise ModelError(
                f"the model at '{where}' has format {manifest['format']}, which is newer than this release reads "
                f"({FORMAT}); upgrade segspark"
            )
        tables = {}
        for name, digest in manifest["sha256"].items():
            data = read(name) if name in FILES else None
            if data is None or hashlib.sha256(data).hexdigest() != digest:
                raise ValueError(f"{name} is {'missing' if data is None else 'not as it was written'}")
            tables[name.removesuffix(".parquet")] = pq.ParquetFile(pa.BufferReader(data)).read()
        return _model(manifest, tables)
    except ModelError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f"{MANIFEST} lacks {error}" if isinstance(error, KeyError) else error
        raise ModelError(f"the model at '{where}' is damaged ({cause}); copy it again, or fit a new one") from None


def _tables(model: ModelData) -> dict[str, dict[str, Any]]:
    cutter, sums = model.cutter, model.tree.sums
    terms = {"stem": cutter.vocabulary.stems, "segment_weight": model.segment_weights, "weight": model.space.weights}
    terms |= {"vector": _lists(model.space.basis), "word_scores": _lists(cutter.word_scores)}
    centroids = Csr(strongest(sums.vectors))
    tables = {
        "words": {"word": cutter.vocabulary.words, "term": cutter.vocabulary.term_ids},
        "terms": {name: column for name, column in terms.items() if column is not None},
        "repeats": {"key": cutter.repeats.keys.view(np.int64), "documents": cutter.repeats.counts},
        "centroids": {
            "weight": sums.weights,
            "dimensions": pa.ListArray.from_arrays(centroids.indptr, centroids.indices),
            "sums": pa.ListArray.from_arrays(centroids.indptr, centroids.data),
        },
    }
    if cutter.lsa_basis is not None:
        tables["segmenter"] = {"word": cutter.lsa_words, "vector": _lists(cutter.lsa_basis)}
    return tables


def _model(manifest: dict[str, Any], tables: dict[str, pa.Table]) -> ModelData:
    words, terms, repeats, centroids = (tables[name] for name in ("words", "terms", "repeats", "centroids"))
    segmenter = tables.get("segmenter")
    cutter = Cutter(
        Clustering(**manifest["settings"]),
        manifest["language"],
        Vocabulary(words["word"].combine_chunks(), words["term"].to_numpy(), terms["stem"].combine_chunks()),
        Repeats(repeats["key"].to_numpy().view(np.uint64), repeats["documents"].to_numpy()),
        None if segmenter is None else segmenter["word"].combine_chunks(),
        None if segmenter is None else _matrix(segmenter, "vector"),
        _matrix(terms, "word_scores"),
    )
    space = Space(terms["weight"].to_numpy(), _matrix(terms, "vector"))
    values, columns = (centroids[name].combine_chunks() for name in ("sums", "dimensions"))
    cells = np.array(values.flatten()), np.array(columns.flatten()), offsets(values.value_lengths().to_numpy())
    vectors = sp.csr_matrix(cells, (len(centroids), len(terms) if space.basis is None else space.basis.shape[1]))
    sums = Sums(vectors if space.basis is None else vectors.toarray(), centroids["weight"].to_numpy())
    listed = manifest["topics"]
    topics = tuple(Topic(int(each["id"]), each["label"], tuple(each["terms"]), each["name"]) for each in listed)
    if len({topic.id for topic in topics}) != len(centroids) or len(topics) != len(centroids):
        raise ValueError(f"{MANIFEST} does not list one topic for each centroid")
    tree = Tree(tuple(each["path"] for each in listed), sums)
    weights = terms["segment_weight"].to_numpy()
    return ModelData(cutter, weights, space, tree, topics, manifest["next_topic"], Fit(**manifest["fit"]))


def _lists(matrix: Array | None) -> pa.Array | None:
    if matrix is None:
        return None
    return pa.ListArray.from_arrays(np.arange(len(matrix) + 1, dtype=np.int32) * matrix.shape[1], matrix.ravel())


def _matrix(table: pa.Table, column: str) -> Array | None:
    if column not in table.column_names:
        return None
    values = table[column].combine_chunks().flatten().to_numpy()
    return values.reshape(len(table), len(values) // max(len(table), 1))


def _parquet(columns: dict[str, Any]) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), sink, compression="snappy", use_dictionary=False, write_statistics=False)
    return sink.getvalue().to_pybytes()
