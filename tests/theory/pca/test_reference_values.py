"""Values from an independent implementation, each within the accuracy of that implementation."""

from math import inf

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from committee.theory.pca import (
    Machine,
    critical_alpha,
    curves,
    large_k_thresholds,
    weight_function,
)

# K = 3. (machine, weight, hebb, α_c): rows of α, r, ρ, ε, bulk edge, outlier.
SIMPLE = {
    ("soft", "one-minus-square", "online", 4.8793): [
        (3, 0.944228, 0.0, 0.0900274, 0.703534, 0.703534),
        (6, 0.970915, 0.505452, 0.0645298, 0.506193, 0.510164),
        (10, 0.982241, 0.793433, 0.043631, 0.39937, 0.434536),
        (15, 0.988055, 0.881918, 0.0301008, 0.331133, 0.399994),
        (20, 0.991001, 0.917721, 0.0228323, 0.289831, 0.38348),
        (40, 0.99547, 0.963033, 0.0115365, 0.20973, 0.35959),
        (80, 0.997727, 0.982453, 0.00578349, 0.151091, 0.348017),
    ],
    ("soft", "neg-square", "online", 8.70396): [
        (3, 0.944228, 0.0, 0.0900274, -0.279865, -0.279865),
        (6, 0.970915, 0.0, 0.0661807, -0.428349, -0.428349),
        (10, 0.982241, 0.505164, 0.0541518, -0.528832, -0.526726),
        (15, 0.988055, 0.79237, 0.0382009, -0.600078, -0.576219),
        (20, 0.991001, 0.867732, 0.0287934, -0.645609, -0.599224),
        (40, 0.99547, 0.946103, 0.0143044, -0.738354, -0.632082),
        (80, 0.997727, 0.97536, 0.00710146, -0.809306, -0.647884),
    ],
    ("hard", "disagree", "online", 21.545): [
        (10, 0.966821, 0.0, 0.181614, 0.416499, 0.416499),
        (20, 0.982991, 0.0, 0.172625, 0.325914, 0.325914),
        (30, 0.988564, 0.546007, 0.16858, 0.289335, 0.291557),
        (50, 0.993091, 0.771337, 0.156931, 0.255161, 0.265565),
        (100, 0.996528, 0.898307, 0.12927, 0.223605, 0.246901),
        (200, 0.998259, 0.952309, 0.0996202, 0.203223, 0.237721),
    ],
    ("hard", "disagree", "two-pass", 16.0118): [
        (30, 0.988564, 0.665317, 0.166204, 0.267233, 0.273179),
        (100, 0.996528, 0.909464, 0.124962, 0.214668, 0.241145),
    ],
    ("hard", "disagree", "perfect", 12.4452): [
        (30, 1.0, 0.707644, 0.157406, 0.258292, 0.266643),
        (100, 1.0, 0.912912, 0.121024, 0.212107, 0.239722),
    ],
}
# K = 3, the weight `optimal`. (machine, hebb, α_c): rows of α, ρ, ε.
OPTIMAL = {
    ("soft", "online", 2.094): [
        (3, 0.632378, 0.0859555),
        (6, 0.901451, 0.0442791),
        (10, 0.958122, 0.0254367),
        (20, 0.985387, 0.0119817),
        (40, 0.994472, 0.0057203),
    ],
    ("soft", "two-pass", 1.663): [
        (2, 0.447854, 0.110488),
        (3, 0.756465, 0.0809681),
        (6, 0.931698, 0.0403849),
        (10, 0.970175, 0.0234237),
        (20, 0.989204, 0.0112517),
        (40, 0.995765, 0.00546048),
    ],
    ("hard", "online", 9.99165): [
        (20, 0.67832, 0.168949),
        (30, 0.800858, 0.156229),
        (50, 0.888389, 0.134951),
        (100, 0.947642, 0.104457),
    ],
    ("hard", "two-pass", 7.51054): [
        (10, 0.432452, 0.181433),
        (20, 0.74244, 0.165384),
        (30, 0.832573, 0.151318),
        (50, 0.901662, 0.130366),
        (100, 0.951647, 0.101557),
    ],
}
# λ: γ, c1, c2, then α_c/K in the order of `large_k_thresholds`.
LARGE_K = {
    0.5: (0.990385, -0.660257, -0.574576, 9.08712, 6.05808, 0.069993, 4.01225, 1.45293),
    1.0: (0.955815, -1.27442, -1.01003, 2.9407, 1.96047, 0.131624, 3.39321, 1.23577),
    2.0: (0.901019, -1.60181, -1.22987, 1.98336, 1.32224, 0.246792, 4.35322, 1.59876),
    3.0: (0.872348, -1.65287, -1.27177, 1.85483, 1.23655, 0.321451, 5.19487, 1.9156),
    40.0: (0.804184, -1.60787, -1.27726, 1.83892, 1.22595, 0.546327, 8.37928, 3.1162),
    100.0: (0.800416, -1.60075, -1.27493, 1.84566, 1.23044, 0.560882, 8.62009, 3.20709),
    inf: (0.797885, -1.59577, -1.27324, 1.85055, 1.2337, 0.570796, 8.78669, 3.26999),
}


@pytest.mark.parametrize("case", SIMPLE, ids=str)
def test_simple_weights(case):
    machine, weight, hebb, alpha_c = case
    alpha, r, rho, eps_g, edge, outlier = np.transpose(SIMPLE[case])
    table = curves(K=3, machine=machine, weight=weight, hebb=hebb, alpha=alpha)
    assert table["alpha_c"].to_numpy() == pytest.approx(alpha_c, rel=2e-3)
    assert table["r"].to_numpy() == pytest.approx(r, abs=1e-5)
    assert table["rho"].to_numpy() == pytest.approx(rho, abs=2e-3)
    assert table["eps_g"].to_numpy() == pytest.approx(
        eps_g, abs=1e-4 if machine == "soft" else 7e-4
    )
    assert table["bulk_edge"].to_numpy() == pytest.approx(edge, abs=2e-4)
    assert table["outlier"].to_numpy() == pytest.approx(outlier, abs=2e-4)


@pytest.mark.parametrize("case", OPTIMAL, ids=str)
def test_optimal_weight(case):
    machine, hebb, alpha_c = case
    alpha, rho, eps_g = np.transpose(OPTIMAL[case])
    table = curves(K=3, machine=machine, weight="optimal", hebb=hebb, alpha=alpha)
    assert table["alpha_c"].to_numpy() == pytest.approx(alpha_c, rel=5e-3)
    assert table["rho"].to_numpy() == pytest.approx(rho, abs=5e-3)
    assert table["eps_g"].to_numpy() == pytest.approx(eps_g, abs=7e-4)
    # For F = 1 − 1/m the outlier lies at exactly 1/δ; the floor on m moves it slightly.
    assert table["outlier"].to_numpy() == pytest.approx(1 / (3 * alpha), abs=5e-4)
    if hebb == "online":
        assert table["alpha_c"][0] < critical_alpha(K=3, machine=machine) / 2


@pytest.mark.parametrize(
    ("machine", "alpha_c", "tolerance"), [("soft", 0.48, 0.03), ("hard", 5.01071, 5e-3)]
)
def test_optimal_weight_with_a_perfect_hebb_vector(machine, alpha_c, tolerance):
    found = critical_alpha(K=3, machine=machine, weight="optimal", hebb="perfect")
    assert found == pytest.approx(alpha_c, rel=tolerance)


def test_optimal_weight_without_the_field():
    optimal = weight_function("optimal", Machine(3))
    found = critical_alpha(K=3, weight=lambda x, tau: optimal(0 * x, tau, 0), hebb="perfect")
    assert found == pytest.approx(3.658, rel=5e-3)


@pytest.mark.parametrize(
    ("machine", "c"),
    [(Machine(3), 1.09459), (Machine(3, "hard"), 2.0944), (Machine(5, "hard"), 2.23402)],
)
def test_hebb_constant(machine, c):
    assert machine.c == pytest.approx(c, rel=1e-5)


@pytest.mark.parametrize(("K", "ratio"), [(3, 1.63), (5, 1.77), (33, 1.92), (201, 1.95)])
def test_threshold_grows_towards_its_limit(K, ratio):
    assert critical_alpha(K=K) / K == pytest.approx(ratio, abs=5e-3)


@pytest.mark.parametrize("lam", LARGE_K)
def test_large_k(lam):
    machine = Machine(3, lam=lam)
    found = [machine.gamma, machine.c1, machine.c2, *large_k_thresholds(lam)["alpha_c"]]
    assert found == pytest.approx(LARGE_K[lam], rel=2e-5)


def test_the_two_thresholds_that_the_paper_quotes():
    assert round(critical_alpha(K=inf, weight="one-minus-square"), 2) == 1.96
    assert round(critical_alpha(K=inf, weight="optimal"), 3) == 0.132


def test_best_steepness_of_a_large_hard_machine():
    best = minimize_scalar(
        lambda lam: critical_alpha(K=inf, machine="hard", lam=lam, weight="optimal"),
        bounds=(0.5, 2),
    )
    assert best.x == pytest.approx(0.841355, abs=5e-3)
    assert best.fun == pytest.approx(1.21622, rel=2e-5)
