"""The chain that users drive by hand, and the distribution that it samples."""

import math

import numpy as np
import pytest
from scipy.stats import chisquare

from committee import InputError
from committee.mc import Chain, draw_problem
from support import metropolis as obvious


def p_value(step, h, teacher, inputs, labels, T, draws=6000):
    """χ² of the states that `step()` visits against the Boltzmann distribution."""
    states = obvious.all_states(h, teacher)
    weights = obvious.boltzmann([obvious.energy(state, inputs, labels) for state in states], T)
    index = {state.tobytes(): number for number, state in enumerate(states)}
    seen = np.bincount([index[step().tobytes()] for _ in range(draws)], minlength=len(states))
    expected = draws * weights / weights.sum()
    rare = expected < 5
    if rare.any():
        seen, expected = (np.append(each[~rare], each[rare].sum()) for each in (seen, expected))
    return chisquare(seen, expected).pvalue


def stepper(h, teacher, inputs, labels, T):
    chain = Chain(h, len(teacher), T, weights=np.tile(teacher, (h, 1)))
    chain.add_examples(inputs, labels)

    def step():
        chain.sweep(40)
        return chain.weights

    return step


@pytest.mark.parametrize(
    ("h", "N", "P", "T"),
    [(3, 3, 6, 1.5), (1, 7, 12, 2), (5, 1, 2, 1), (3, 3, 0, 1), (3, 3, 9, math.inf)],
)
def test_states_follow_the_boltzmann_distribution_from_the_teacher_start(h, N, P, T):
    problem = draw_problem(N, P)
    assert p_value(stepper(h, *problem, T), h, *problem, T) > 0.001


def test_a_sampler_at_the_wrong_temperature_fails_that_test():
    problem = draw_problem(7, 12)
    assert p_value(stepper(1, *problem, 2 * 1.25), 1, *problem, 2) < 1e-6


def test_a_sampler_with_blocks_of_exactly_N_fails_that_test():
    problem, rng = draw_problem(3, 0), np.random.default_rng(0)
    weights = np.tile(problem.teacher, (3, 1))

    def step():
        flips = rng.multinomial(5 * 3, [1 / 3] * 3, size=3)  # five sweeps, all accepted
        weights[:] *= (-1) ** flips
        return weights

    assert p_value(step, 3, *problem, 1) < 1e-6


def test_learns_own_labels_and_never_climbs_at_zero_temperature():
    rng = np.random.default_rng(1)
    inputs, rule = obvious.signs(rng, 300, 15), obvious.signs(rng, 3, 15)
    labels = np.sign(np.sign(inputs @ rule.T).sum(axis=1))
    chain = Chain(3, 15, 3)
    chain.add_examples(inputs.astype(float), labels.tolist())
    chain.sweep(3000)
    chain.T = 0
    energies = [chain.energy for _ in range(30) if chain.sweep() >= 0]
    assert energies == sorted(energies, reverse=True)
    assert chain.energy == (chain.predict(inputs) != labels).sum() == 0


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda chain: chain.add_examples([[1, 0, 1]], [1]), "only \\+1 and -1"),
        (lambda chain: chain.add_examples([[1, 1, 1]], [np.nan]), "only \\+1 and -1"),
        (lambda chain: chain.add_examples([[1, 1]], [1]), "shape"),
        (lambda chain: chain.add_examples([[1, 1, 1]], [1, 1]), "shape"),
        (lambda chain: chain.remove_examples(2), "the chain has 1"),
        (lambda chain: chain.sweep(-1), "at least 0"),
        (lambda chain: setattr(chain, "T", -1), "0 or more"),
        (lambda chain: setattr(chain, "weights", np.ones((2, 3))), "shape"),
    ],
)
def test_bad_input_leaves_the_chain_as_it_was(act, message):
    chain = Chain(1, 3, 1)
    chain.add_examples([1, -1, 1], 1)
    before = chain.examples, chain.T, chain.fields.tolist()
    with pytest.raises(InputError, match=message):
        act(chain)
    assert (chain.examples, chain.T, chain.fields.tolist()) == before
