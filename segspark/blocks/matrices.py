"""Idioms for dense and sparse matrices. Unit rows are rounded so that sums and products of them are exact."""

from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp

from segspark.blocks.arrays import Array, Csr, downcast, reduce_runs, run_bounds, snap, upcast

# An Array or a Csr. scipy has no types, so a checker could not tell which.
Matrix: TypeAlias = Any

# Two unit vectors on this grid have a dot product that float32 holds exactly, whatever order BLAS adds in.
DENSE_BITS = 11
SPARSE_BITS = 16
WEIGHT_BITS = 12
_CELLS_AT_ONCE = 1 << 21


class WithCounts:
    """A block with `counts`. They are most of what is cached, so they are pickled in narrow integers."""

    counts: Csr

    def __getstate__(self) -> dict[str, Any]:
        counts = self.counts
        cells = downcast(counts.data, np.uint8), downcast(counts.indices, np.uint16)
        return vars(self) | {"counts": (*cells, counts.indptr, counts.shape)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        data, indices, bounds, shape = state["counts"]
        vars(self).update(state, counts=Csr((upcast(*data), upcast(*indices), bounds), shape=shape))


def norms(rows: Matrix) -> Array:
    if sp.issparse(rows):
        return np.sqrt(reduce_runs(np.add, np.square(rows.data, dtype=np.float64), rows.indptr))
    return np.sqrt(np.square(rows, dtype=np.float64).sum(axis=1))


def with_values(pattern: Csr, values: Array) -> Csr:
    return Csr((values, pattern.indices, pattern.indptr), shape=pattern.shape)


def scale_rows(rows: Csr, factors: Array) -> Csr:
    return with_values(rows, rows.data * np.repeat(factors, np.diff(rows.indptr)))


def inverse(values: Array) -> Array:
    """1 / values, and 0 for 0."""
    return np.divide(1.0, values, out=np.zeros(values.shape), where=values != 0)


def unit(rows: Matrix) -> Matrix:
    """float32 rows of length 1. A zero row stays zero."""
    factors = inverse(norms(rows))
    if not sp.issparse(rows):
        return snap(rows * factors[:, None], DENSE_BITS).astype(np.float32)
    scaled = scale_rows(rows, factors)
    return with_values(scaled, snap(scaled.data, SPARSE_BITS).astype(np.float32))


def stack(parts: list[Matrix]) -> Matrix:
    return sp.vstack(parts, format="csr") if sp.issparse(parts[0]) else np.concatenate(parts)


def dense(rows: Matrix) -> Array:
    return rows.toarray() if sp.issparse(rows) else rows


def row_dots(a: Matrix, b: Matrix) -> Array:
    """a[i] . b[i] for each i."""
    return np.asarray(a.multiply(b).sum(axis=1)).ravel() if sp.issparse(a) else (a * b).sum(axis=1)


def sparse(rows: Array) -> Csr:
    """`Csr(rows)`, several times faster."""
    flat = np.flatnonzero(rows != 0)
    bounds = np.searchsorted(flat, np.arange(len(rows) + 1) * rows.shape[1])
    return Csr((rows.ravel()[flat], flat % rows.shape[1], bounds), shape=rows.shape)


def sum_rows(matrix: Csr, bounds: Array) -> Csr:
    """Add up each run of rows matrix[bounds[i]:bounds[i + 1]]. The result has sorted indices."""
    runs = Csr((matrix.data, matrix.indices, matrix.indptr[bounds]), shape=(len(bounds) - 1, matrix.shape[1]))
    return canonical(runs)


def canonical(matrix: Csr) -> Csr:
    """A copy with sorted, distinct indices. Two transposes are linear, where sorting each row is not."""
    columns = matrix.tocsc(copy=True)
    columns.sum_duplicates()
    return columns.tocsr()


def counted(columns: Array, bounds: Array, width: int) -> Csr:
    """Row i has how often each column is among `columns[bounds[i]:bounds[i + 1]]`. The result has sorted indices."""
    rows = len(bounds) - 1
    kind: Any = np.uint32 if (rows + 1) * width < 2**32 else np.uint64
    # One sort of small integers is quicker than `canonical`.
    before = np.repeat(np.arange(rows, dtype=kind) * kind(width), np.diff(bounds))
    cells = np.sort(before + columns.astype(kind))
    runs = run_bounds(cells, np.array([0, len(cells)]))
    columns = (cells - before).take(runs[:-1]).astype(np.int32)
    return Csr((np.diff(runs).astype(np.int32), columns, np.searchsorted(runs, bounds)), shape=(rows, width))


def rows_with(matrix: Csr, bounds: Array) -> Csr:
    """For each run of rows, how many of them have each column."""
    return counted(matrix.indices, matrix.indptr[bounds], matrix.shape[1])


def rename_columns(matrix: Csr, names: Array, width: int) -> Csr:
    """Column j becomes `names[j]` of `width` columns, or goes if that is negative. Columns that meet add up."""
    columns = names.take(matrix.indices)
    kept = np.flatnonzero(columns >= 0)
    cells = matrix.data.take(kept), columns.take(kept), np.searchsorted(kept, matrix.indptr)
    return canonical(Csr(cells, shape=(matrix.shape[0], width)))


def runs_as_rows(bounds: Array) -> Csr:
    """Row i has ones in the columns `bounds[i]:bounds[i + 1]`."""
    return Csr((np.ones(bounds[-1], np.float32), np.arange(bounds[-1]), bounds), shape=(len(bounds) - 1, bounds[-1]))


def one_hot(labels: Array, clusters: int) -> Csr:
    return Csr((np.ones(len(labels)), labels, np.arange(len(labels) + 1)), shape=(len(labels), clusters))


def transposed(rows: Matrix) -> Array:
    """The rows as dense columns, ready to multiply by."""
    return rows.T.toarray(order="C") if sp.issparse(rows) else np.ascontiguousarray(rows.T)


def row_slices(rows: int, columns: int, cells: int = _CELLS_AT_ONCE) -> list[slice]:
    """Slices of rows that are small enough to hold densely."""
    step = max(1, cells // columns)
    return [slice(start, start + step) for start in range(0, max(rows, 1), step)]
