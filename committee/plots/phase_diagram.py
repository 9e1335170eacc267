"""The phase diagram of the binary committee: βf, ε and the (α, T) plane for each h."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D

from committee.plots.labels import LABELS
from committee.plots.phase_plane import draw_plane, phase_colours, phase_name
from committee.plots.style import COLOURS, DASHES, series, styled

LOOKS: dict[str, dict[str, Any]] = {
    "equilibrium": {"linestyle": "-", "linewidth": 2.0},
    "metastable": {"linestyle": (0, (4, 2)), "linewidth": 1.1},
    "unstable": {"linestyle": (0, (1, 1.6)), "linewidth": 1.1},
}
PERCEPTRON: dict[str, Any] = {"color": "#999999", "linestyle": "-.", "linewidth": 1.1}
_LINEAR_SPAN = 10  # the largest load over the first transition, up to which an axis is linear
_CASE = ["h", "temperature"]


@styled
def plot_phase_diagram(
    branches: pd.DataFrame, transitions: pd.DataFrame, lines: pd.DataFrame, perceptron: pd.DataFrame
) -> Figure:
    """One row of panels for each h and temperature, under the cascade if there are several h.

    The tables are those of `committee.theory.binary.phase_diagram`.
    """
    cases = list(branches.groupby(_CASE, sort=False))
    cascade = branches["h"].nunique() > 1
    figure = Figure(figsize=(12.5, 3.5 * (len(cases) + cascade) + 0.35))
    rows = list(figure.subfigures(len(cases) + cascade, 1, squeeze=False)[:, 0])
    if cascade:
        _draw_cascade(rows.pop(0), branches, transitions, perceptron)
    for row, ((h, T), table) in zip(rows, cases, strict=True):
        events = transitions[(transitions["h"] == h) & (transitions["temperature"] == T)]
        free_energy, error, plane = row.subplots(1, 3)
        _draw_case(free_energy, error, table, events, _load(T))
        if h > 1:
            single = equilibrium_curve(perceptron[perceptron["temperature"] == T], _load(T))
            error.plot(*single, **PERCEPTRON, zorder=1)
        draw_plane(plane, lines[lines["h"] == h], T)
        free_energy.set_title(f"$h = {h}$, {_theory(T)}", loc="left", fontsize=10)
        _add_legend(row, h)
    return figure


def _load(T: float) -> str:
    """The column for the load axis: α/T loses its meaning as T → 0."""
    return "alpha_tilde" if T >= 1e-3 else "alpha"


def _theory(T: float) -> str:
    return "high-temperature limit" if math.isinf(T) else f"$T = {T:g}$, annealed approximation"


def _add_legend(row: SubFigure, h: int) -> None:
    entries = {
        phase_name(h, frozen): {"color": colour, "linewidth": 3}
        for frozen, colour in enumerate(phase_colours(h))
    }
    entries |= {name: {"color": "#444444", **look} for name, look in LOOKS.items()}
    entries["spinodal"] = {"color": "#444444", "marker": "o", "linestyle": ""}
    entries["instability"] = {"color": "#444444", "marker": "x", "linestyle": ""}
    if h > 1:
        entries["perceptron"] = PERCEPTRON
    handles = [Line2D([], [], label=name, **look) for name, look in entries.items()]
    row.legend(handles=handles, loc="outside right center", title="$c$ frozen units")


def _draw_case(
    free_energy: Axes, error: Axes, table: pd.DataFrame, events: pd.DataFrame, load: str
) -> None:
    h = table["h"].iloc[0]
    jumps = events[events["kind"] == "first_order"]
    low, high = table[load].min(), table[load].max()
    logarithmic = high > _LINEAR_SPAN * max(jumps[load].min(), low)
    for frozen, colour in enumerate(phase_colours(h)):
        rows = table[table["frozen"] == frozen].sort_values(load)
        if len(rows) < 2:
            continue
        for axes, column in ((free_energy, "beta_f"), (error, "eps_g")):
            draw_branch(axes, rows, events, load, column, colour)
    error.vlines(jumps[load], jumps["eps_to"], jumps["eps_from"], color="#444444", linewidth=0.7)
    for position in jumps[load]:
        free_energy.axvline(position, color="#BBBBBB", linewidth=0.6, zorder=0)
    for axes in (free_energy, error):
        axes.set_xscale("log" if logarithmic else "linear")
        axes.set_xlim(low or (jumps[load].min() / 10 if logarithmic else 0), high)
        axes.set_xlabel(LABELS[load])
    bottom, ground = -h * math.log(2), -(h // 2) * math.log(2)
    depth = ground - bottom
    free_energy.set_ylim(bottom - 0.03 * depth, ground + (0.4 if logarithmic else 0.85) * depth)
    free_energy.set_ylabel(LABELS["beta_f"])
    _scale_error(error, jumps, logarithmic)


def _stretches(events: pd.DataFrame, frozen: int, load: str) -> list[tuple[float, float, str]]:
    """Where a branch is the equilibrium, metastable or unstable, as (start, stop, look)."""
    lowest, stable, start, stretches = frozen == 0, True, 0.0, []

    def look() -> str:
        return "unstable" if not stable else "equilibrium" if lowest else "metastable"

    for event in events[events["kind"] != "spinodal"].to_dict("records"):
        if frozen in (event["frozen_from"], event["frozen_to"]):
            stretches.append((start, event[load], look()))
            start = event[load]
            if event["kind"] == "first_order":
                lowest = event["frozen_to"] == frozen
            else:
                stable = event["stability"] == "stable"
    return [*stretches, (start, math.inf, look())]


def draw_branch(
    axes: Axes, rows: pd.DataFrame, events: pd.DataFrame, load: str, column: str, colour: Any
) -> None:
    frozen, loads, values = rows["frozen"].iloc[0], rows[load].to_numpy(), rows[column].to_numpy()
    for start, stop, look in _stretches(events, frozen, load):
        at = np.unique(np.clip(loads, start, stop))
        if len(at) > 1:
            axes.plot(at, np.interp(at, loads, values), color=colour, gid=look, **LOOKS[look])
    for kind, marker in (("spinodal", "o"), ("instability", "x")):
        at = events.loc[(events["kind"] == kind) & (events["frozen_from"] == frozen), load]
        axes.plot(at, np.interp(at, loads, values), marker, color=colour, markersize=5)


def _scale_error(axes: Axes, jumps: pd.DataFrame, logarithmic: bool) -> None:
    """A logarithmic axis turns linear below the last jump, so that ε = 0 has a place on it."""
    if logarithmic:
        floor = 10 ** math.floor(math.log10(jumps["eps_from"].min()))
        axes.set_yscale("symlog", linthresh=floor, linscale=0.5)
        axes.set_ylim(-0.1 * floor, 0.7)
    else:
        axes.set_ylim(-0.015, 0.51)
    axes.set_ylabel(LABELS["eps_g"])


def equilibrium_curve(table: pd.DataFrame, load: str) -> tuple[np.ndarray, np.ndarray]:
    """The equilibrium ε against the load, dropping straight down at each transition."""
    lowest = table.groupby(load)["beta_f"].transform("min")
    rows = table[table["beta_f"] - lowest < 1e-9].sort_values([load, "frozen"])
    return rows[load].to_numpy(), rows["eps_g"].to_numpy()


def _draw_cascade(
    row: SubFigure, branches: pd.DataFrame, transitions: pd.DataFrame, perceptron: pd.DataFrame
) -> None:
    """All h together, at the highest temperature."""
    T = branches["temperature"].max()
    load = _load(T)
    jumps = transitions[(transitions["temperature"] == T) & (transitions["kind"] == "first_order")]
    error, ladder = row.subplots(1, 2, width_ratios=[2, 1])
    single = equilibrium_curve(perceptron[perceptron["temperature"] == T], load)
    error.plot(*single, label="perceptron", **PERCEPTRON)
    committees = branches[(branches["temperature"] == T) & (branches["h"] > 1)]
    for index, (h, table) in enumerate(committees.groupby("h")):
        dashes = DASHES[index // len(COLOURS)]
        colour = series(index)["color"]
        error.plot(*equilibrium_curve(table, load), dashes, color=colour, label=f"$h = {h}$")
    error.set(xscale="log", xlabel=LABELS[load])
    low, high = committees[load].min(), committees[load].max()
    error.set_xlim(low or min(jumps[load].min(), high) / 10, high)
    _scale_error(error, jumps, logarithmic=True)
    error.set_title(f"The cascade in equilibrium: {_theory(T)}", loc="left", fontsize=10)
    error.legend(loc="upper right", ncols=3, columnspacing=1)
    colours = phase_colours(jumps["h"].max())
    for frozen, steps in jumps.sort_values("h").groupby("frozen_to"):
        look = series(frozen) | {"color": colours[frozen]}
        ladder.plot(steps["h"], steps[load], label=f"to $c = {frozen}$", **look)
    ladder.set(yscale="log", xlabel="hidden units $h$", xticks=jumps["h"].unique())
    ladder.set_ylabel(f"transition {LABELS[load]}")
    ladder.legend(loc="center left", bbox_to_anchor=(1, 0.5))
