"""Ridge regression for many targets at once."""

from dataclasses import dataclass

import numpy as np

from segspark.blocks.arrays import Array, Csr
from segspark.blocks.matrices import inverse

_ITERATIONS = 10


@dataclass(frozen=True)
class Linear:
    """`weights` is (features, targets)."""

    weights: Array
    bias: Array

    def __add__(self, other: "Linear") -> "Linear":
        return Linear(self.weights + other.weights, self.bias + other.bias)

    def as_stored(self) -> "Linear":
        """With the precision that a saved model has, so that it gives the rows of the fit."""
        return Linear(self.weights.astype(np.float32), self.bias)

    def scaled(self, factors: Array | float, shifts: Array | float) -> "Linear":
        return Linear(self.weights * factors, self.bias * factors + shifts)


def mean_of(values: Array, weights: Array) -> Array:
    """Of each column, by its own weights."""
    return (values * weights).sum(axis=0) * inverse(weights.sum(axis=0))


def ridge(features: Csr, targets: Array, weights: Array, penalty: float) -> Linear:
    """By conjugate gradients. targets: (rows, targets). weights: the same, or (rows, 1). The bias has no penalty."""
    used = weights.any(axis=1)
    features, targets, weights = features[used], targets[used].astype(np.float32), weights[used].astype(np.float32)

    def pulled(values: Array) -> Array:
        return features.T @ (weights * (values - mean_of(values, weights).astype(np.float32)))

    residual = pulled(targets)
    solution, direction, size = np.zeros_like(residual), residual, np.square(residual).sum(axis=0)
    for _ in range(_ITERATIONS):
        moved = pulled(features @ direction) + penalty * direction
        step = size / np.maximum((direction * moved).sum(axis=0), 1e-30)
        solution, residual = solution + step * direction, residual - step * moved
        size, before = np.square(residual).sum(axis=0), size
        direction = residual + size / np.maximum(before, 1e-30) * direction
    return Linear(solution, mean_of(targets - features @ solution, weights))
