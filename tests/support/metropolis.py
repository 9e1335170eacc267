"""The binary committee machine, written to be obviously right."""

import itertools
import math

import numpy as np


def energy(weights, inputs, labels):
    answers = np.sign(np.sign(inputs.astype(int) @ weights.T).sum(axis=1))
    return int((answers != labels).sum())


def signs(rng, *shape):
    return rng.choice([-1, 1], shape)


def all_signs(count):
    return np.array(list(itertools.product([-1, 1], repeat=count)), int).reshape(2**count, count)


def true_error(weights, teacher):
    inputs = all_signs(len(teacher))
    return energy(weights, inputs, np.sign(inputs @ teacher)) / len(inputs)


def all_states(h, teacher, pin=0):
    N = len(teacher)
    return [
        np.vstack([*[teacher] * pin, *free.reshape(-1, N)]) for free in all_signs((h - pin) * N)
    ]


def boltzmann(energies, T):
    energies = np.array(energies)
    return (energies == 0) * 1.0 if T == 0 else np.exp(-energies / T)


class Stream:
    """The kernel's random stream, from NumPy's own SFC64."""

    def __init__(self, state):
        self.lanes = [np.random.SFC64() for _ in range(8)]
        for lane, words in zip(self.lanes, state.view(np.uint64).reshape(4, 8).T, strict=True):
            lane.state = {**lane.state, "state": {"state": words.copy()}}

    def vectors(self, count):
        return np.array([lane.random_raw(count) for lane in self.lanes]).T


def sweep(weights, inputs, labels, T, stream, pin=0):
    """One sweep in place, on the draws that the kernel would use. Returns accepted and proposed."""
    h, N = weights.shape
    accepted = proposed = 0
    for unit in range(pin, h):
        draws = stream.vectors(math.ceil((N + 2) / 8)).ravel().tolist()
        for draw in draws[: N + draws[N + 1] % 2]:
            site, rest = divmod(draw * N, 2**64)
            before = energy(weights, inputs, labels)
            weights[unit, site] *= -1
            change = energy(weights, inputs, labels) - before
            if change <= 0 or (T > 0 and rest / 2**64 < math.exp(-change / T)):
                accepted += 1
            else:
                weights[unit, site] *= -1
            proposed += 1
    return accepted, proposed
