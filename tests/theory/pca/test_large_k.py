from math import inf

import numpy as np
import pytest

from committee.theory.pca import Machine, critical_alpha, curves, large_k_expansions


@pytest.mark.parametrize("lam", [0.001, 0.3, 2, inf])
def test_quadrature_equals_the_closed_forms(lam):
    m = Machine(3, lam=lam)
    # Eq. 31 corrected, with its denominator as a sum of squares.
    optimum = 4 * m.g**4 / (m.g**2 * m.c1**2 + 2 * m.soft_coupling**2)
    assert critical_alpha(K=inf, lam=lam, weight="optimal") == pytest.approx(optimum)
    assert critical_alpha(K=inf, lam=lam) == pytest.approx(2 / m.c2**2, rel=1e-4)


@pytest.mark.parametrize(
    ("weight", "limit", "lams", "order"),
    [
        ("optimal", "small", [0.04, 0.02], 4),
        ("optimal", "large", [100, 200], -2),
        ("one-minus-square", "small", [0.04, 0.02], -2),
    ],
)
def test_expansions_miss_by_the_order_that_the_paper_states(weight, limit, lams, order):
    table = large_k_expansions(lams)
    expansion = table[(table["weight"] == weight) & (table["limit"] == limit)]["alpha_c"]
    exact = [critical_alpha(K=inf, lam=lam, weight=weight) for lam in lams]
    first, second = exact - expansion
    assert np.log(first / second) / np.log(lams[0] / lams[1]) == pytest.approx(order, abs=0.05)


@pytest.mark.parametrize(
    ("machine", "lam", "weight"),
    [
        ("soft", 40, "large-k"),
        ("soft", 1, lambda x, tau: np.tanh((x - tau) ** 2 - tau**2)),
        ("hard", inf, "disagree"),
        ("hard", inf, "large-k"),
    ],
)
def test_finite_k_tends_to_the_limit(machine, lam, weight):
    """Two routes that share no formula: the spectrum of a tabulated law, and the score."""
    case = {"machine": machine, "lam": lam, "weight": weight, "hebb": "perfect"}
    limit = critical_alpha(K=inf, **case)
    assert critical_alpha(K=301, **case) / 301 == pytest.approx(limit, rel=0.02)


def test_steep_units_tend_to_sign_units():
    steep, sign = (
        critical_alpha(K=33, lam=lam, weight="large-k", hebb="perfect") for lam in (200, inf)
    )
    assert steep == pytest.approx(sign, rel=0.02)


def test_curve_is_in_units_of_k():
    table = curves(K=inf, alpha=[1, 4])
    assert table["rho"].tolist() == pytest.approx([0, (1 - 1.96047 / 4) ** 0.5], abs=1e-5)
    finite = curves(K=301, alpha=[301, 4 * 301])
    assert finite["rho"].to_numpy() == pytest.approx(table["rho"], abs=0.005)
    assert finite["eps_g"].to_numpy() == pytest.approx(table["eps_g"], rel=0.01)
