import numpy as np
import pytest

from committee.analysis import analyze
from committee.analysis.predictions import branch_values, cooling_transition
from committee.mc import simulate
from committee.theory import binary
from support import synthetic_runs as synthetic


def crossings(result):
    return result.estimates.query("method == 'free_energy'").set_index("quantity")


def test_simulated_branches_cross_at_the_reference_transitions():
    shared = {"h": 3, "N": 201, "T": 5, "protocol": "free-energy", "sweeps": 30, "samples": 6}
    first = simulate(alpha_tilde=[3, 3.5], pin=0, **shared)
    second = simulate(alpha_tilde=[3, 3.5, 5, 5.5], pin=1, **shared)
    found = crossings(analyze(first, second))
    assert list(found["value"]) == pytest.approx([3.29, 5.27], abs=0.05)


def test_rows_that_left_their_branch_are_left_out_and_slow_ones_kept():
    thermal = synthetic.free_energy(0)
    left, slow = (thermal["sample_id"] == each for each in (3, 4))
    spoilt = thermal.assign(left_branch=left, converged=~left & ~slow)
    spoilt.loc[left, "log_z"] += 100 * spoilt["pinned"]
    result = analyze(spoilt)
    found, clean = crossings(result), crossings(analyze(thermal[~left]))
    assert list(found["value"]) == pytest.approx(list(clean["value"]))
    assert (found[["excluded", "unconverged"]] == 1).all(axis=None)
    assert "did not converge (sample_id 4;" in result.findings
    assert "left their branch" in result.findings


def test_a_crossing_is_carried_only_a_little_past_the_points():
    result = analyze(synthetic.free_energy(0).query("alpha_tilde <= 3"))
    found = crossings(result)
    assert found["value"].iloc[0] == pytest.approx(3.305, abs=4 * found["error"].iloc[0])
    assert np.isnan(found["value"].iloc[1])
    assert "extrapolated along the theory" in " ".join(result.findings.split())


def test_reweighting_gives_the_entropy_and_specific_heat_between_the_rungs():
    model = synthetic.TwoPhases()
    table = analyze(*model.tables(0)).thermodynamics.query("alpha_tilde > 0.2")
    for index, quantity in enumerate(["entropy", "specific_heat"]):
        rows = table[table["quantity"] == quantity]
        exact = model.moments(1 / rows["temperature"].to_numpy())[index]
        assert len(rows) > 100
        assert (abs(rows["measured"] - exact) < 5 * rows["error"]).all()
        assert not (abs(rows["measured"] - 1.05 * exact) < 5 * rows["error"]).all()


def test_nothing_is_reweighted_across_a_gap():
    result = analyze(*synthetic.TwoPhases().tables(0, beta=(0, 0.05, 0.5)))
    assert result.thermodynamics["alpha_tilde"].max() == pytest.approx(0.5)
    assert result.estimates.query("method == 'tempering'")["value"].isna().all()
    assert "has a gap" in result.findings


def test_the_annealed_entropy_is_minus_the_slope_of_the_free_energy():
    T, alpha = np.array([1.999, 2, 2.001]), np.full(3, 6.0)
    values = branch_values(3, 0, alpha, T, limit=False)
    assert values["entropy"][1] == pytest.approx(-np.gradient(T * values["beta_f"], T)[1], rel=1e-5)


def test_cooling_meets_the_annealed_transition_line():
    row = binary.transitions(3, 2.0).iloc[0]
    assert cooling_transition(3, 1, row["alpha"]).alpha_tilde == pytest.approx(row["alpha_tilde"])
    assert np.isnan(cooling_transition(3, 1, 1.0).alpha)
