"""The weighted covariance C = (1/P) Σ F ξ ξᵀ of a stream, in memory that does not grow with P."""

import math
from copy import copy

import numpy as np

from committee.jit import kernel
from committee.pca import lapack
from committee.pca.hebb import as_block

_BINS = 2**16


def block_size(N: int) -> int:
    """Rows to add at a time: enough for `syrk`'s full speed, and done in about 0.1 s or less."""
    return min(max(8_000_000_000 // N**2, 32), 2048)


class WeightedCovariance:
    """Accumulates blocks of weighted examples: float32 within a block, float64 in the total.

    Attributes:
        total: Σ F ξ ξᵀ, of shape (N, N); only its lower triangle is kept.
        bins: how many weights fell into each bin and their sum, of shape (2^16, 2). A weight's bin
            is the upper half of its float32 bits, so bins are under 1% wide at any scale.
    """

    def __init__(self, N: int):
        self.total = np.zeros((N, N))
        self.bins = np.zeros((_BINS, 2))
        self._block_total = np.zeros((N, N), np.float32)
        self._scaled = np.empty((block_size(N), N), np.float32)

    @property
    def count(self) -> int:
        """P, the examples added so far."""
        return int(self.bins[:, 0].sum())

    def add(self, inputs: np.ndarray, weights: np.ndarray) -> None:
        """Add any number of `inputs` (P, N) with their finite `weights` (P,)."""
        N, size = len(self.total), len(self._scaled)
        for start in range(0, len(inputs), size):
            self._add_block(*as_block(inputs[start:][:size], weights[start:][:size], N))

    def matrix(self) -> np.ndarray:
        """C, as a new symmetric array."""
        matrix = np.empty_like(self.total)
        _mirror(self.total, 1 / max(self.count, 1), matrix)
        return matrix

    def histogram(self) -> tuple[np.ndarray, np.ndarray]:
        """The weights seen so far: the mean of each occupied bin, and how many it holds."""
        counts, sums = self.bins[self.bins[:, 0] > 0].T
        return sums / counts, counts

    def copy(self) -> "WeightedCovariance":
        """A covariance that carries on from here. It shares work space, so keep to one thread."""
        twin = copy(self)
        twin.total, twin.bins = self.total.copy(), self.bins.copy()
        return twin

    def _add_block(self, inputs: np.ndarray, weights: np.ndarray) -> None:
        N, scaled = len(self.total), self._scaled
        positive, negative = _sort_by_sign(inputs, weights, scaled, self.bins)
        # Fortran sees our rows as columns, and our lower triangle as its upper one.
        for sign, rows in ((1, scaled[:positive]), (-1, scaled[len(scaled) - negative :])):
            alpha, beta = np.float32(sign), np.float32(1)
            lapack.call("ssyrk", "U", "N", N, len(rows), alpha, rows, N, beta, self._block_total, N)
        _move_triangle(self._block_total, self.total)


@kernel()
def _sort_by_sign(
    inputs: np.ndarray, weights: np.ndarray, scaled: np.ndarray, bins: np.ndarray
) -> tuple[int, int]:
    """Put √|F| ξ at the top of `scaled` if F > 0 and at its bottom if F < 0; count both."""
    positive = negative = 0
    for mu in range(len(weights)):
        weight = weights[mu]
        index = np.float32(weight).view(np.uint32) >> 16
        bins[index, 0] += 1
        bins[index, 1] += weight
        if weight > 0:
            target = scaled[positive]
            positive += 1
        elif weight < 0:
            negative += 1
            target = scaled[len(scaled) - negative]
        else:
            continue
        row, root = inputs[mu], np.float32(math.sqrt(abs(weight)))
        for i in range(len(row)):
            target[i] = root * row[i]
    return positive, negative


@kernel()
def _move_triangle(block: np.ndarray, total: np.ndarray) -> None:
    for i in range(len(total)):
        for j in range(i + 1):
            total[i, j] += block[i, j]
            block[i, j] = 0


@kernel()
def _mirror(lower: np.ndarray, factor: float, full: np.ndarray) -> None:
    for i in range(len(lower)):
        for j in range(i + 1):
            full[i, j] = full[j, i] = factor * lower[i, j]
