import math

import numpy as np
import pytest

from committee import InputError
from committee.theory.pca import Machine, best_error
from committee.theory.pca.generalisation import large_k_error


@pytest.mark.parametrize(
    "machine", [Machine(4, lam=2), Machine(4, "hard", 2), Machine(5, "hard")], ids=str
)
def test_best_error_against_a_search_over_sampled_students(machine):
    K, r, rho, count = machine.K, 0.97, 0.9, 60_000
    y, noise = np.random.default_rng(4).normal(size=(2, count, K))
    along = (r * y + math.sqrt(1 - r**2) * noise).mean(axis=1, keepdims=True)
    across = rho * y + math.sqrt(1 - rho**2) * noise
    across -= across.mean(axis=1, keepdims=True)
    tau = machine.label(y)

    def losses(length, tilt):
        squares = (machine.label(length * (tilt * along + across)) - tau) ** 2
        return squares / (4 if machine.hard else 2)

    lengths = [1] if machine.sign_units else np.geomspace(0.3, 1, 8)
    students = [(length, tilt) for length in lengths for tilt in np.geomspace(0.9, 2.2, 6)]
    best = min((losses(*student) for student in students), key=np.mean)
    error = best.std() / math.sqrt(count)
    assert abs(best.mean() - best_error(machine, r=r, rho=rho)) < 4 * error
    assert abs(best.mean() - best_error(machine, r=r, rho=0.7)) > 8 * error


@pytest.mark.parametrize(
    "machine", [Machine(101), Machine(101, "hard", 1), Machine(101, "hard")], ids=str
)
def test_large_k_error_is_the_limit(machine):
    for rho in (0, 0.8, 0.99):
        limit = large_k_error(machine, rho)
        assert best_error(machine, r=1, rho=rho) == pytest.approx(limit, rel=0.06)


def test_exact_errors():
    soft, hard = Machine(3), Machine(3, "hard")
    assert best_error(soft, r=1, rho=0) == pytest.approx(0.03936, abs=1e-5)
    assert best_error(hard, r=1, rho=0) == pytest.approx(0.1623, abs=1e-4)
    assert best_error(Machine(2, "hard", 1), r=0.5, rho=0) == pytest.approx(1 / 3)
    for machine in (soft, hard):
        assert best_error(machine, r=1, rho=1) == pytest.approx(0, abs=1e-4)
        assert best_error(machine, r=0, rho=0) == pytest.approx(0.5)


def test_an_overlap_above_one_is_refused():
    with pytest.raises(InputError, match="`rho` is an overlap"):
        best_error(Machine(3), r=1, rho=1.1)
