from pathlib import Path

import pandas as pd
import pytest

from committee import mc, pca

SMALL = {"h": 3, "N": 15, "T": 5, "alpha_tilde": [2, 6], "sweeps": 10}


def test_a_hysteresis_run_shows_both_loops(cli):
    loads = [load / 2 for load in range(2, 19)]
    mc.simulate(
        h=3, N=51, T=5, protocol="hysteresis", alpha_tilde=loads, sweeps=100, samples=8, out="run"
    )
    result = cli("analyze run")
    assert result.exit_code == 0
    assert all(text in result.output for text in ("jump up", "jump down", "3.305", "5.220"))
    folder = Path("committee-runs/analysis-run")
    jumps = pd.read_parquet(folder / "estimates.parquet").groupby(["quantity", "method"])["value"]
    for quantity in ("alpha_tilde_1", "alpha_tilde_2"):
        assert jumps.first()[quantity, "jump_up"] > jumps.first()[quantity, "jump_down"]
    assert {"measured", "residual"} <= set(pd.read_parquet(folder / "comparison.parquet"))
    assert len(list(folder.glob("*.png"))) == 2


def test_a_mix_of_runs_with_an_unfinished_one(cli):
    pca.simulate(N=[80, 100], alpha=[10, 20], samples=3, out="pca")
    mc.simulate(**SMALL, protocol="tempering", samples=4, shard=(0, 2), out="half")
    result = cli("analyze pca half --out found")
    assert "half is unfinished: 2 of its 4 samples" in result.output
    assert "did not converge" in result.output
    estimates = pd.read_parquet("found/estimates.parquet")
    for row in estimates.query("quantity == 'alpha_c' and N > 0").itertuples():
        assert row.value == pytest.approx(4.879, rel=0.25)
    assert "rescaled_theory_extrapolated" in set(estimates["method"])
    assert len(list(Path("found").glob("*.png"))) == 4


def test_what_cannot_be_analysed_is_named_and_nothing_is_written(cli):
    mc.simulate(**SMALL, samples=2, out="run")
    Path("empty").mkdir()
    twice, no_run = cli("analyze run run"), cli("analyze run empty")
    assert (twice.exit_code, no_run.exit_code) == (2, 2)
    assert "twice" in twice.output
    assert "empty is not a run folder" in no_run.output

    part = next(Path("run/units.parquet").glob("part-*"))
    part.write_bytes(part.read_bytes()[:-9])
    damaged = cli("analyze run")
    assert (damaged.exit_code, part.name in damaged.output) == (1, True)

    for path in Path("run").glob("*.parquet/part-*"):
        path.unlink()
    assert "0 of its 2 samples" in cli("analyze run").output
    assert not Path("committee-runs").exists()
