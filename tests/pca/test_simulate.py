"""Whole runs against the theory. Its values at K = 3 are copied here, and tested elsewhere."""

import numpy as np
import pytest

from committee.pca import simulate, summarise
from committee.theory.pca import Machine, best_error


def means(**parameters):
    return summarise(simulate(workers=1, **parameters))


@pytest.mark.parametrize(
    ("parameters", "rho", "eps_g"),
    [
        ({"alpha": 20}, 0.9177, 0.02283),
        ({"alpha": 20, "weight": "neg-square"}, 0.8677, 0.02879),
        ({"alpha": 6, "weight": "optimal"}, 0.9015, 0.04428),
        ({"alpha": 6, "weight": "optimal", "hebb": "two-pass"}, 0.9317, 0.04038),
        ({"alpha": 100, "machine": "hard"}, 0.8983, 0.1293),
        ({"alpha": 50, "machine": "hard", "weight": "optimal"}, 0.8884, 0.1350),
    ],
    ids=str,
)
def test_simulation_meets_the_theory(parameters, rho, eps_g):
    row = means(N=200, samples=6, **parameters).iloc[0]
    assert abs(row.rho - rho) < min(4 * row.rho_error, 0.02)
    assert abs(row.eps_g - eps_g) < min(4 * row.eps_g_error, 0.003)
    assert abs(row.rho - (rho - 0.05)) > 4 * row.rho_error
    assert row.K_found >= 5


def test_the_optimal_weight_finds_the_subspace_below_the_simple_weight_s_threshold():
    simple, optimal = means(N=300, alpha=3, weight=["one-minus-square", "optimal"]).itertuples()
    assert simple.rho + 3 * simple.rho_error < 0.4 < optimal.rho - 3 * optimal.rho_error


@pytest.mark.parametrize(
    "parameters",
    [
        {"K": 3, "N": 300, "alpha": 1, "weight": "neg-square"},
        {"K": 9, "N": 100, "alpha": 1, "weight": "large-k", "lam": 3},
    ],
    ids=str,
)
def test_reusing_the_examples_costs_nothing_even_at_small_loads(parameters):
    curves = simulate(workers=1, **parameters).curves
    machine = Machine(parameters["K"], "soft", parameters.get("lam"))
    best = [best_error(machine, r=row.r, rho=row.rho) for row in curves.itertuples()]
    assert np.mean(curves.eps_g / best) == pytest.approx(1, abs=0.04)
    assert (curves.stage_two_examples == 0).all()


def test_pca_beats_the_plateau_descent_overtakes_it_and_both_together_beat_each():
    table = means(N=200, alpha=[20, 60], method=["pca", "pca-online", "sgd", "pca-sgd"], samples=3)
    early, late = table.pivot(index="alpha", columns="method", values="eps_g").iloc
    assert early["sgd"] > 0.039  # no student whose units are all alike does better
    assert early["pca-sgd"] < early["pca"] / 2 < early["sgd"] / 4
    assert early["pca-online"] == pytest.approx(early["pca"], abs=0.002)
    assert late["pca-sgd"] < late["sgd"] < late["pca"] / 10


def test_the_tables_say_what_each_method_used():
    methods = ["sgd", "pca", "pca-online", "pca-sgd"]
    run = simulate(N=30, alpha=[40, 2.05], switch=20, method=methods, samples=1)
    rows = run.curves.set_index(["method", "alpha"])
    assert set(rows.examples) == {184, 3600}
    assert rows.stage_two_examples.groupby("method").max().to_dict() == {
        "pca": 0,
        "pca-online": 3000,
        "pca-sgd": 0,
        "sgd": 0,
    }
    assert rows.K_estimate["sgd"].isna().all()
    assert rows.eta["pca"].isna().all()
    assert set(rows.weight["sgd"]) == set(rows.hebb["sgd"]) == {"none"}
    assert rows.eps_g["pca-sgd", 2.05] == rows.eps_g["pca", 2.05]

    spectra = run.spectrum.groupby(["method", "alpha"])
    assert spectra.ngroups == 5
    for point, spectrum in spectra:
        assert list(spectrum["rank"]) == list(range(1, 11))
        assert spectrum.eigenvalue.is_monotonic_decreasing
        outliers = spectrum.eigenvalue > spectrum.bulk_edge + 2 * spectrum.edge_scale
        assert 1 + outliers.sum() == rows.K_estimate[point]


@pytest.mark.parametrize(
    "parameters",
    [
        {"K": 2, "N": 2},
        {"K": 5, "N": 5, "machine": "hard"},
        {"K": 2, "N": 9, "machine": "hard", "lam": 50},
        {"K": 4, "N": 50, "lam": [1e-3, 1e6, np.inf], "weight": "neg-square"},
    ],
    ids=str,
)
def test_corners_give_finite_rows(parameters):
    size = parameters["K"] * parameters["N"]
    methods = ["pca", "pca-online", "sgd", "pca-sgd"]
    alphas = [10 / size, 400 / size]
    run = simulate(**parameters, alpha=alphas, switch=20 / size, method=methods, samples=1)
    assert np.isfinite(run.curves[["r", "rho", "eps_g"]]).all(axis=None)
    assert np.isfinite(run.spectrum[["eigenvalue", "bulk_edge"]]).all(axis=None)
    assert run.curves.rho.between(0, 1 + 1e-12).all()
