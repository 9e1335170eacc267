"""Values from an independent solution by the paper's complex double integral."""

import math

import numpy as np
import pytest

from committee.theory.binary import branch, transitions


def digits(text):
    """The number, to within one unit of its last printed digit."""
    return pytest.approx(float(text), abs=10.0 ** -len(text.partition(".")[2]))


@pytest.mark.parametrize(
    ("h", "T", "kind", "frozen", "value"),
    [
        (1, math.inf, "first_order", 0, "1.69593"),
        (1, math.inf, "spinodal", 0, "2.08207"),
        (3, math.inf, "first_order", 0, "3.11109"),
        (3, math.inf, "first_order", 1, "4.77313"),
        (3, math.inf, "instability", 0, "4.703"),
        (3, math.inf, "spinodal", 0, "8.603"),
        (5, math.inf, "first_order", 0, "4.40512"),
        (5, math.inf, "first_order", 1, "5.64059"),
        (5, math.inf, "first_order", 2, "19.1621"),
        (15, math.inf, "first_order", 0, "8.758"),
        (15, math.inf, "first_order", 7, "20551.7"),
        (3, 5, "first_order", 0, "3.30495"),
        (3, 5, "first_order", 1, "5.22010"),
        (3, 1, "first_order", 0, "4.28292"),
        (3, 1, "first_order", 1, "7.31877"),
        (1, 0, "first_order", 0, "1.448"),
    ],
)
def test_transitions(h, T, kind, frozen, value):
    table = transitions(h, T).set_index(["kind", "frozen_from"])
    assert table["alpha_tilde" if T else "alpha"].to_dict()[kind, frozen] == digits(value)


def test_jumps_of_the_error():
    jumps = transitions(3).query("kind == 'first_order'")
    assert list(jumps["eps_from"]) == [digits("0.29506"), digits("0.09674")]
    assert list(jumps["eps_to"]) == [digits("0.11493"), 0]


@pytest.mark.parametrize(
    ("h", "frozen", "load", "values"),
    [
        (3, 0, 2, "-1.227040 0.297064 0.040068 0.356816"),
        (3, 0, 6, "-0.174251 0.652134 0.342794 0.195071"),
        (3, 1, 4, "-0.770106 0.303319 -0.303319 0.102858"),
        (5, 1, 5, "-1.769390 0.327818 -0.040841 0.133677"),
    ],
)
def test_states(h, frozen, load, values):
    state = branch(h, frozen).at(load)
    assert [state.beta_f, state.R, state.q, state.eps_g] == list(map(digits, values.split()))


def test_closed_forms():
    one = branch(1, 0).at(np.linspace(0, 2.08, 30))
    assert one.eps_g == pytest.approx(np.arccos(one.R) / np.pi, abs=1e-9)
    two = branch(3, 1).at(np.geomspace(0.01, 1e7, 50))
    expected = 1 / 4 + (np.arcsin(two.q) - 2 * np.arcsin(two.R)) / (2 * np.pi)
    assert two.eps_g == pytest.approx(expected, abs=1e-9)
    assert two.q == pytest.approx(-two.R, abs=1e-8)
    assert two.R[-1] == pytest.approx(1 / 3, abs=1e-8)
