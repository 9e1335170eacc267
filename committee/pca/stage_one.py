"""Stage one on a teacher's stream: the Hebb vector and the weighted covariance after P examples."""

from collections.abc import Callable, Iterator

import numpy as np

from committee.pca.covariance import WeightedCovariance, block_size
from committee.pca.examples import Examples
from committee.pca.hebb import Hebb
from committee.runs.monitor import State
from committee.theory.pca import Weight

Progress = Callable[[float], None]
"""Called between blocks with the fraction done. The caller may save `state()` then, or raise."""


class StageOne:
    """Walks along the stream once, for a rising series of P.

    The walk stops only at whole blocks, and the few examples up to each P are added to a copy. So
    the result at one P is the same to the bit whichever other P are asked for.
    """

    def __init__(self, examples: Examples, weight: Weight, two_pass: bool, saved: State):
        self._examples, self._weight = examples, weight
        self._two_pass = two_pass and weight.uses_field
        self._hebb, self._covariance = Hebb(examples.N), WeightedCovariance(examples.N)
        self._position = saved.get("position", 0)
        self._second_pass_to = saved.get("second_pass_to", 0)
        if saved:
            self._hebb.total = saved["hebb"]
            self._covariance.total, self._covariance.bins = saved["total"], saved["bins"]

    def state(self) -> State:
        return {
            "position": self._position,
            "second_pass_to": self._second_pass_to,
            "hebb": self._hebb.total,
            "total": self._covariance.total,
            "bins": self._covariance.bins,
        }

    def advance(self, P: int, progress: Progress) -> None:
        """Walk on to the last whole block within the first P examples."""
        begun, whole = self._position, P - P % block_size(self._examples.N)
        for inputs, labels in self._examples.blocks(begun, whole):
            self._learn(self._hebb, self._covariance, inputs, labels, self._position)
            self._position += len(labels)
            progress((self._position - begun) / (P - begun))

    def reach(self, P: int, progress: Progress) -> tuple[Hebb, WeightedCovariance]:
        """The result of the first P examples, to be used before the next call."""
        share = 0.05 if self._two_pass else 1.0
        self.advance(P, lambda fraction: progress(share * fraction))
        whole = self._position
        hebb = Hebb(self._examples.N)
        hebb.total[:] = self._hebb.total
        covariance = self._covariance if self._two_pass else self._covariance.copy()
        for inputs, labels in self._examples.blocks(whole, P):
            self._learn(hebb, covariance, inputs, labels, whole)
        if self._two_pass:
            self._second_pass(hebb, P, lambda fraction: progress(share + (1 - share) * fraction))
        return hebb, covariance

    def replay(self, hebb: Hebb, P: int, count: int) -> Iterator[tuple[np.ndarray, ...]]:
        """The first `count` of P examples again: inputs, labels, and the weights that they had."""
        growing, first = Hebb(self._examples.N), 0
        for inputs, labels in self._examples.blocks(0, count):
            if self._two_pass:
                yield inputs, labels, self._final_weights(hebb, inputs, labels, P)
            else:
                yield inputs, labels, self._online_weights(growing, inputs, labels, first)
            first += len(labels)

    def _learn(
        self,
        hebb: Hebb,
        covariance: WeightedCovariance,
        inputs: np.ndarray,
        labels: np.ndarray,
        first: int,
    ) -> None:
        if self._two_pass:
            hebb.learn(inputs, labels)
        else:
            covariance.add(inputs, self._online_weights(hebb, inputs, labels, first))

    def _second_pass(self, hebb: Hebb, P: int, progress: Progress) -> None:
        """Draw the same examples again, and weight each by its field on all the others."""
        covariance = self._covariance
        if self._second_pass_to != P:
            covariance.total[:], covariance.bins[:], self._second_pass_to = 0, 0, P
        done = covariance.count
        for inputs, labels in self._examples.blocks(done, P):
            covariance.add(inputs, self._final_weights(hebb, inputs, labels, P))
            done += len(labels)
            progress(done / P)

    def _online_weights(
        self, hebb: Hebb, inputs: np.ndarray, labels: np.ndarray, first: int
    ) -> np.ndarray:
        r = self._overlap(np.arange(first, first + len(labels)))
        return self._weight(hebb.learn(inputs, labels), labels, r)

    def _final_weights(
        self, hebb: Hebb, inputs: np.ndarray, labels: np.ndarray, P: int
    ) -> np.ndarray:
        return self._weight(hebb.leave_one_out(inputs, labels), labels, self._overlap(P))

    def _overlap(self, count: int | np.ndarray) -> np.ndarray:
        machine = self._examples.machine
        return machine.hebb_overlap(count / (machine.K * self._examples.N))
