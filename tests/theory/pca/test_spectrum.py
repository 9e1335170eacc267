import math

import numpy as np
import pytest

from committee import InputError
from committee.theory.pca import Machine, bulk_edge, curves, weight_function


@pytest.mark.parametrize("delta", [0.5, 4, 1e4])
def test_unit_weights_give_the_wishart_edge_and_scale(delta):
    N, P = 400, 400 * delta
    edge, sigma = bulk_edge(np.ones(10), delta, N=N)
    assert edge == pytest.approx((1 + delta**-0.5) ** 2)
    assert sigma == pytest.approx((N**0.5 + P**0.5) * (N**-0.5 + P**-0.5) ** (1 / 3) / P)


def test_negative_weights_give_the_other_edge():
    assert bulk_edge([-1], 4, N=100)[0] == pytest.approx(-0.25)
    assert bulk_edge([-1], 0.5, N=100) == pytest.approx((0, 0), abs=1e-12)  # C is singular
    assert bulk_edge([0], 4, N=100) == pytest.approx((0, 0), abs=1e-12)


def test_a_histogram_equals_its_examples_and_empty_bins_do_not_count():
    histogram = bulk_edge([-2, 0, 1, 50, math.nan], 6, N=100, counts=[1, 3, 2, 0, 0])
    assert histogram == pytest.approx(bulk_edge([-2, 0, 0, 0, 1, 1], 6, N=100))


@pytest.mark.parametrize(
    ("weights", "counts"), [([], None), ([math.nan], None), ([1, 2], [1]), ([1, 2], [2, -1])]
)
def test_bad_histograms_are_refused(weights, counts):
    with pytest.raises(InputError, match="`weights` must"):
        bulk_edge(weights, 4, N=100, counts=counts)


@pytest.mark.parametrize(
    ("machine", "weight", "alpha"),
    [
        (Machine(4, "hard", 1), "large-k", 40),
        (Machine(5, "soft", 3), lambda x, tau: np.tanh(1 - tau**2 + 0.3 * x), 20),
    ],
)
def test_theory_against_a_direct_simulation(machine, weight, alpha):
    K, N, runs = machine.K, 120, 8
    rng, F = np.random.default_rng(3), weight_function(weight, machine)
    P, results = alpha * K * N, []
    for _ in range(runs):
        xi = rng.normal(size=(P, N))  # the teacher's vectors are the first K axes
        tau = machine.label(xi[:, :K])
        S = np.cumsum(tau[:, None] * xi, axis=0)[:-1]
        x = np.append(0, np.sum(S * xi[1:], axis=1) / np.linalg.norm(S, axis=1))
        weights = F(x, tau, machine.hebb_overlap(np.arange(P) / (K * N)))
        outside = np.linalg.svd(S[-1:])[2][1:].T
        values, vectors = np.linalg.eigh(outside.T @ (xi.T * weights @ xi / P) @ outside)
        overlaps = (outside @ vectors[:, 1 - K :])[:K]
        rho = np.linalg.norm(overlaps - overlaps.mean(axis=0)) / math.sqrt(K - 1)
        results.append([rho, values[1 - K :].mean()])
    mean, error = np.mean(results, axis=0), np.std(results, axis=0, ddof=1) / math.sqrt(runs)
    table = curves(
        K=K, machine=machine.kind, lam=machine.lam, weight=weight, alpha=[alpha, alpha / 2]
    )
    right, wrong = table[["rho", "outlier"]].to_numpy()
    finite_size = K / N * (1 - right[0] ** 2) * np.array([1, 0])  # the overlap that chance adds
    assert (np.abs(mean - right) < 4 * error + finite_size).all()
    assert (np.abs(mean - wrong) > 4 * error + finite_size).all()
