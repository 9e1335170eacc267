import math
import pickle

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import norm

from committee import InputError
from committee.theory.pca import Machine
from committee.theory.pca.flips import flip_points, zero_sum_normals


@pytest.mark.parametrize("lam", [0.05, 1, 7, math.inf])
def test_constants_equal_their_defining_integrals(lam):
    machine = Machine(3, lam=lam)

    def mean(function):
        def integrand(y):
            return 2 * norm.pdf(y) * function(y, float(machine.activation(y)))

        return quad(integrand, 0, 12, epsabs=1e-13, points=[0.3])[0]

    gamma = mean(lambda y, h: y * h)
    assert mean(lambda y, h: h**2) == pytest.approx(1)
    assert machine.gamma == pytest.approx(gamma)
    assert machine.g**2 == pytest.approx(mean(lambda y, h: (h - gamma * y) ** 2))
    assert machine.c1 == pytest.approx(2 * mean(lambda y, h: (y**2 - 3) * y * h))
    assert machine.c2 == pytest.approx(mean(lambda y, h: (y**2 - 1) * h**2) - 2 * gamma**2)


@pytest.mark.parametrize("machine", [Machine(4, "hard", 1), Machine(7, "hard"), Machine(5, lam=3)])
def test_hebb_constant_against_sampled_labels(machine):
    y = np.random.default_rng(1).normal(size=(200_000, machine.K))
    drift = machine.label(y) * y.sum(axis=1) / math.sqrt(machine.K)
    error = drift.std() / math.sqrt(len(y))
    assert abs(drift.mean() - machine.c**-0.5) < 4 * error
    assert abs(drift.mean() - math.sqrt(2 / math.pi)) > 8 * error  # a perceptron's value


@pytest.mark.parametrize("lam", [0.01, 1, 100, math.inf])
@pytest.mark.parametrize("K", [3, 33])
def test_label_flips_at_the_flip_point(K, lam):
    y = next(zero_sum_normals(K, 4096))[:, 0]
    shift = flip_points(y, lam)[:, None] / math.sqrt(K)
    machine = Machine(K, "hard", lam)
    assert (machine.label(y + shift + 1e-6) == 1).all()
    assert (machine.label(y + shift - 1e-6) == -1).all()


def test_saturated_units_do_not_tie():
    assert Machine(4, "hard", 100).label([[2, 1.5, -1, -3], [2, 1, -1.5, -3]]).tolist() == [1, -1]


def test_defaults_and_value_semantics():
    assert Machine(3) == Machine(3.0, "soft", 1) == pickle.loads(pickle.dumps(Machine(3)))
    assert Machine(3, "hard").lam == math.inf
    assert Machine(3).hebb_overlap([0, 10]) == pytest.approx([0, 0.982241], abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((1,), "`K` must be at least 2"),
        ((2.5,), "`K` must be a whole number"),
        ((5000,), "`K` is limited"),
        ((4, "hard"), "odd `K`"),
        ((3, "firm"), "`machine` must be one of"),
        ((3, "soft", 0), "`lam` must be above 0"),
        ((3, "soft", 1e-9), "`lam` must lie between"),
        ((3, "soft", math.nan), "`lam` must be a number"),
    ],
)
def test_bad_machines_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Machine(*arguments)
