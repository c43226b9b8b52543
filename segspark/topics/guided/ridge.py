"""Ridge regression for many targets at once, and the cut between the low and the high scores."""

from dataclasses import dataclass

import numpy as np

from segspark.blocks.arrays import Array, Csr
from segspark.blocks.matrices import inverse

_ITERATIONS = 10
# A cut is at least this part of the way from the low values to the mean of the top ones.
_LEAST_RISE = 1 / 3
_TOP = 0.01


@dataclass(frozen=True)
class Linear:
    """`weights` is (features, targets)."""

    weights: Array
    bias: Array

    def __call__(self, features: Csr) -> Array:
        return features @ self.weights + self.bias

    def __add__(self, other: "Linear") -> "Linear":
        return Linear(self.weights + other.weights, self.bias + other.bias)

    def scaled(self, factors: Array, shifts: Array) -> "Linear":
        return Linear(self.weights * factors, self.bias * factors + shifts)


def mean_of(values: Array, weights: Array) -> Array:
    """Of each column, by its own weights."""
    return (values * weights).sum(axis=0) * inverse(weights.sum(axis=0))


def ridge(features: Csr, targets: Array, weights: Array, penalty: float) -> Linear:
    """By conjugate gradients. `targets` and `weights` are (rows, targets), and the bias has no penalty."""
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


def otsu(values: Array, weights: Array) -> float:
    """The threshold that leaves the least variance on its two sides."""
    levels, level = np.unique(values, return_inverse=True)
    if len(levels) == 1:
        return float(levels[0])
    mass = np.bincount(level, weights)
    below = np.cumsum(mass)[:-1]
    moment = np.cumsum(mass * (levels - np.average(levels, weights=mass)))[:-1]
    best = int((moment**2 * inverse(below * (mass.sum() - below))).argmax())
    return float(levels[best : best + 2].mean())


def upper_cut(values: Array, weights: Array) -> float:
    """Otsu's threshold, kept from sinking into the spread of the low values where the high ones are few."""
    low = values <= otsu(values, weights)
    floor = np.average(values[low], weights=weights[low])
    order = np.argsort(-values, kind="stable")
    top = order[: 1 + np.searchsorted(np.cumsum(weights[order]), _TOP * weights.sum())]
    least = floor + _LEAST_RISE * (np.average(values[top], weights=weights[top]) - floor)
    return max(otsu(np.maximum(values, floor), weights), float(least))
