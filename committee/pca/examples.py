"""A teacher and its endless stream of examples."""

import math
from collections.abc import Iterator

import numpy as np

from committee.jit import kernel
from committee.pca.covariance import block_size
from committee.pca.normals import fill_normals, stream_key
from committee.pca.units import erf_and_slope
from committee.theory.pca import Machine

_TEACHER, _INPUTS, _STUDENT, _TEST = range(4)
_ROUNDING = 2e-5
"""Well above the error of a field in float32, which depends on the CPU and on the block's size."""


class Examples:
    """The examples of one sample. Example μ depends on (K, N, seed, sample_id, μ) alone.

    Attributes:
        teacher: the orthonormal vectors B, of shape (N, K).
        test_key: the key of a stream of normals for measuring, apart from the examples.
    """

    def __init__(self, machine: Machine, N: int, seed: int, sample_id: int):
        self.machine, self.N = machine, N
        self._seeds = np.random.SeedSequence(seed, spawn_key=(machine.K, N, sample_id)).spawn(4)
        self._key, self.test_key = stream_key(self._seeds[_INPUTS]), stream_key(self._seeds[_TEST])
        self.teacher = np.linalg.qr(self._random_vectors(_TEACHER)).Q
        self._rounded = np.ascontiguousarray(self.teacher, np.float32)
        self._inputs = np.empty((block_size(N), N), np.float32)

    def random_student(self) -> np.ndarray:
        """K vectors of about unit length that know nothing of the teacher, of shape (N, K)."""
        return self._random_vectors(_STUDENT) / math.sqrt(self.N)

    def blocks(
        self, first: int, last: int, most: int | None = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Inputs ξ (float32) and labels τ from example `first` up to `last`, a block at a time.

        A block holds at `most` so many, and overwrites the inputs of the one before.
        """
        machine, size = self.machine, min(len(self._inputs), most or last - first or 1)
        factor = machine.l / math.sqrt(machine.K)
        for start in range(first, last, size):
            inputs = self._inputs[: min(size, last - start)]
            labels = np.empty(len(inputs))
            fill_normals(self._key, start, inputs)
            _label(inputs @ self._rounded, machine.lam, factor, machine.hard, labels)
            if (unsure := np.isnan(labels)).any():
                labels[unsure] = machine.label(inputs[unsure] @ self.teacher)
            yield inputs, labels

    def _random_vectors(self, purpose: int) -> np.ndarray:
        vectors = np.empty((self.machine.K, self.N), np.float32)
        fill_normals(stream_key(self._seeds[purpose]), 0, vectors)
        return vectors.T.astype(float)


@kernel(fastmath={"reassoc", "contract"})
def _label(fields: np.ndarray, lam: float, factor: float, hard: bool, labels: np.ndarray) -> None:
    """Labels from the float32 fields (P, K), or NaN where their rounding could flip a sign."""
    for mu in range(len(labels)):
        output, doubt = 0.0, 1e-6
        if math.isinf(lam):
            for y in fields[mu]:
                output += math.copysign(1.0, y)
                doubt = math.inf if abs(y) < _ROUNDING else doubt
        else:
            for j in range(fields.shape[1]):
                answer, slope = erf_and_slope(lam * fields[mu, j])
                output += answer
                doubt += lam * _ROUNDING * abs(slope)
        if math.isinf(doubt) or (hard and abs(output) < doubt):
            labels[mu] = math.nan
        else:
            labels[mu] = math.copysign(1.0, output) if hard else factor * output
