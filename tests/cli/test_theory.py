import math
from pathlib import Path

import pandas as pd
import pytest

from committee.plots.phase_diagram import plot_phase_diagram
from committee.published import published
from committee.theory import binary
from committee.theory.binary import continuation, one_branch


def test_phase_diagram_needs_no_other_flag(cli):
    result = cli("theory --phase-diagram")
    assert result.exit_code == 0
    folder = Path("committee-runs/theory-h3-Tinf")
    assert str(folder) in result.output
    for ours, papers in [("3.11109", "3.15"), ("4.77313", "4.77"), ("8.60285", "8.60")]:
        assert any(line.split()[1:3] == [ours, papers] for line in result.output.splitlines())
    pd.testing.assert_frame_equal(pd.read_parquet(folder / "branches.parquet"), binary.branches())
    pd.testing.assert_frame_equal(
        pd.read_parquet(folder / "transitions.parquet"), binary.transitions()
    )
    assert pd.read_parquet(folder / "transition_lines.parquet")["temperature"].min() == 0
    assert (folder / "phase_diagram.png").read_bytes().startswith(b"\x89PNG")
    assert (folder / "phase_diagram.pdf").read_bytes().startswith(b"%PDF")


def test_finite_temperature_is_named_an_approximation(cli):
    result = cli("theory --T 5 --alpha-tilde 4,6 --out here")
    assert "annealed approximation" in result.output
    assert "3.30495" in result.output
    assert "published" not in result.output.lower()
    assert {"equilibrium", "metastable", "unstable"} <= set(result.output.split())
    assert sorted(path.name for path in Path("here").iterdir()) == [
        "branches.parquet",
        "transitions.parquet",
    ]
    assert set(pd.read_parquet("here/branches.parquet")["alpha_tilde"]) == {4, 6}


def test_zero_temperature_works_in_alpha(cli):
    result = cli("theory --h 1 --T 0 --alpha 1 --out here")
    assert "1.44797" in result.output
    assert set(pd.read_parquet("here/branches.parquet")["alpha"]) == {1}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--h 4", "--h must be odd"),
        ("--h 3.5", "--h must be a whole number"),
        ("--alpha-tilde -1", "--alpha-tilde must be 0 or more"),
        ("--T 0 --alpha-tilde 1", "give --alpha instead"),
        ("--T 0 --alpha-tilde 1,2 --phase-diagram", "give --alpha instead"),
        ("--alpha 1,2 --phase-diagram", "give --alpha-tilde instead"),
        ("--T 1:20:1 --phase-diagram", "limited to 12"),
        ("--K 3", "--K belongs to the theory of weighted PCA"),
        ("--lam 0", "--lam belongs to"),
        ("--pca --K 3 --machine soft --T 5", "--T belongs to the binary committee"),
        ("--pca --phase-diagram", "--phase-diagram belongs to"),
    ],
)
def test_bad_input_leaves_nothing(cli, flags, message):
    result = cli(f"theory {flags}")
    assert result.exit_code == 2
    assert message in result.output
    assert not list(Path().iterdir())


def test_a_failed_solver_writes_nothing(cli, monkeypatch):
    monkeypatch.setattr(continuation, "_TOLERANCE", 0)
    monkeypatch.setattr(one_branch, "follow", continuation.follow.__wrapped__)
    result = cli("theory --T 123.456")
    assert result.exit_code == 1
    assert "did not converge" in result.output
    assert not list(Path().iterdir())


def test_the_figure_draws_each_stretch_of_a_branch_in_its_own_way():
    free_energy, error, plane = plot_phase_diagram(*binary.phase_diagram(3)).axes
    expected = [
        ("equilibrium", 0, 3.11),
        ("metastable", 3.11, 4.70),
        ("unstable", 4.70, 8.60),
        ("metastable", 0, 3.11),
        ("equilibrium", 3.11, 4.77),
        ("metastable", 4.77, 11.86),
        ("unstable", 11.86, 13.6),
        ("metastable", 0, 4.77),
        ("equilibrium", 4.77, 13.6),
    ]
    for axes in (free_energy, error):
        lines = [line for line in axes.lines if line.get_gid()]
        assert [(one.get_gid(), *one.get_xdata()[[0, -1]].round(2)) for one in lines] == expected
    assert "approximation" in plane.get_title("left")
    assert len(plane.texts) == 3


def test_several_h_show_the_cascade():
    figure = plot_phase_diagram(*binary.phase_diagram([3, 5], math.inf))
    assert len(figure.axes) == 2 + 2 * 3
    assert figure.axes[0].get_xscale() == "log"
    assert [line.get_label() for line in figure.axes[0].lines][1:] == ["$h = 3$", "$h = 5$"]


def test_the_published_thresholds_of_weighted_pca():
    values = published().query("quantity == 'alpha_c_over_K'").set_index("weight")["value"]
    assert values.to_dict() == {"one-minus-square": 1.96, "optimal": 0.132}
