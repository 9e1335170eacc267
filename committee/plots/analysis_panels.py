"""The panels that the figures of an analysis are made of."""

import textwrap
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from committee.plots.labels import LABELS
from committee.plots.style import COLOURS, series

Tables: TypeAlias = Mapping[str, pd.DataFrame]

GREY = COLOURS[-1]
RETURNING = ("down", "heating")

_THEORIES: dict[str, dict[str, Any]] = {
    "annealed approximation": {"linestyle": "-", "linewidth": 1.1},
    "annealed, unstable": {"linestyle": ":", "linewidth": 1.1},
    "high-T limit": {"linestyle": "--", "linewidth": 0.8},
}


def titled(title: str, width: float, height: float) -> Figure:
    figure = Figure(figsize=(width, height))
    figure.suptitle(textwrap.fill(title, int(10 * width)), parse_math=False)
    return figure


def new_figure(title: str, rows: int, columns: int) -> tuple[Figure, list[Axes]]:
    figure = titled(title, max(4.1 * columns, 7), 2.9 * rows + 1.1)
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def draw_points(
    axes: Axes, x: pd.Series, y: pd.Series, errors: pd.Series, hollow: bool = False, **look: Any
) -> None:
    """Markers with error bars, leaving out points at an infinite load."""
    shown = np.isfinite(x)
    look = {"linestyle": "none", "elinewidth": 0.8, **look}
    if hollow:
        look["markerfacecolor"] = "white"
    axes.errorbar(x[shown], y[shown], errors[shown].fillna(0), **look)


def draw_branch(axes: Axes, curve: pd.DataFrame, axis: str, colour: str) -> None:
    """One phase's rows of `theory`, in both theories."""
    stable = curve["stable"].to_numpy(bool)
    reaching = ~stable | np.append(~stable[1:], False)
    lines = curve["theory"].where(stable), curve["theory"].where(reaching), curve["theory_limit"]
    for values, (label, look) in zip(lines, _THEORIES.items(), strict=True):
        if values.notna().any():
            axes.plot(curve[axis], values, color=colour, gid=label, **look)


def phase_looks(comparison: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """A colour and a marker for each phase, in the order of the cascade."""
    phases = comparison.sort_values(["cancelled", "frozen"])["phase"].unique()
    other = {"color": GREY, "marker": "x"}
    return {name: other if name == "other" else series(i) for i, name in enumerate(phases)}


def draw_phases(axes: Axes, tables: Tables, quantity: str, axis: str) -> None:
    """One quantity of `comparison`, phase by phase, over the theory's branches."""
    comparison, theory = (
        tables[name][tables[name]["quantity"] == quantity] for name in ("comparison", "theory")
    )
    for phase, look in phase_looks(tables["comparison"]).items():
        draw_branch(axes, theory[theory["phase"] == phase], axis, look["color"])
        for leg, rows in comparison[comparison["phase"] == phase].groupby("leg"):
            points = rows[axis], rows["measured"], rows["error"]
            draw_points(axes, *points, leg in RETURNING, **look)
    if comparison.empty:
        axes.set_title("no sample has a value at the requested points", fontsize="small")
    axes.set(xlabel=LABELS[axis], ylabel=LABELS[quantity])


def add_legend(figure: Figure, markers: Mapping[str, dict[str, Any]]) -> None:
    """One legend below all panels: these markers, and whichever theories were drawn."""
    drawn = {line.get_gid() for axes in figure.axes for line in axes.lines}
    handles = [
        Line2D([], [], label=label, **{"linestyle": "none", **look})
        for label, look in markers.items()
    ]
    handles += [
        Line2D([], [], color="black", label=label, **look)
        for label, look in _THEORIES.items()
        if label in drawn
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=min(max(len(handles), 1), 4))
