"""Runs that format version 1 wrote open whole, and can be added to. Never regenerate them."""

import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import committee

STORED = Path(__file__).parents[1] / "stored" / "v1" / "runs"
KINDS = ["learning", "hysteresis", "anneal", "tempering", "free-energy", "exact", "pca"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_stored_value_comes_back(kind):
    run = committee.load(STORED / kind)
    assert (run.done, committee.runs.status(STORED / kind).damaged) == ([0, 1], [])
    assert set(run.tables) == {path.stem for path in (STORED / kind).glob("*.parquet")}
    for name in run.tables:
        written = pd.read_parquet(STORED / kind / f"{name}.parquet")
        assert written.sample_id.nunique() == 2
        pd.testing.assert_frame_equal(run[name][written.columns], written)


@pytest.mark.parametrize("kind", KINDS)
def test_its_command_still_adds_to_it(kind, cli):
    shutil.copytree(STORED / kind, "run")
    before = committee.load(STORED / kind)
    assert cli(*shlex.split(before.command)[1:], "--samples", 3, "--out", "run").exit_code == 0
    after = committee.load("run")
    assert after.done == [0, 1, 2]
    for name in before.tables:
        pd.testing.assert_frame_equal(after[name].head(len(before[name])), before[name])
