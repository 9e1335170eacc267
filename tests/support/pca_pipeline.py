"""Stage one of weighted PCA the slow and obvious way, and a job that is stopped again and again."""

import numpy as np

from committee.pca.job import PcaJob
from committee.runs.monitor import Monitor, Stopped

DEFAULTS = dict.fromkeys(["lam", "weight", "hebb", "alpha", "eta", "switch"]) | {
    "K": 3,
    "N": 20,
    "machine": "soft",
    "method": "pca",
    "seed": 0,
}


def make_job(**parameters):
    return PcaJob(**{**DEFAULTS, **parameters})


def all_examples(examples, P, most=None):
    """The first P inputs, as float64, and their labels."""
    blocks = [(rows.astype(float), labels) for rows, labels in examples.blocks(0, P, most)]
    return tuple(np.concatenate(parts) for parts in zip(*blocks, strict=True))


def field(vector, row):
    length = np.linalg.norm(vector)
    return vector @ row / length if length else 0.0


def online_fields(inputs, labels):
    S, fields = np.zeros(inputs.shape[1]), []
    for row, label in zip(inputs, labels, strict=True):
        fields.append(field(S, row))
        S += label * row
    return np.array(fields)


def left_out_fields(inputs, labels):
    S = labels @ inputs
    return np.array([field(S - tau * row, row) for row, tau in zip(inputs, labels, strict=True)])


def weighted_covariance(inputs, weights):
    return (inputs.T * weights) @ inputs / len(inputs)


def run_with_stops(job, checkpoints, every):
    """Sample 0, stopped and resumed through a real checkpoint after each `every` further ticks.

    Work that is redone repeats its ticks, so the allowance grows until the sample gets further.
    """
    saved, allowance, stops, reached = {}, every, 0, 0.0
    while True:
        ticks = 0

        def tick(fraction, state, allowance=allowance):
            nonlocal ticks, reached
            ticks += 1
            if ticks > allowance:
                checkpoints.save(0, state())
                reached = max(reached, fraction)
                raise Stopped

        before = reached
        try:
            return job.sample(0, Monitor(saved, tick)), stops
        except Stopped:
            saved, stops = checkpoints.load(0), stops + 1
            allowance = every if reached > before else 4 * allowance
