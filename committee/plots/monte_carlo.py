"""The figure of a Monte Carlo run: ε along the protocol, and βf where it was measured."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from committee.checks import counted
from committee.plots.labels import LABELS
from committee.plots.style import series, styled

MAX_CURVES = 16
_AXES = {
    **LABELS,
    "beta": "inverse temperature $1/T$",
    "chance": r"$e^{-1/T}$, from $T = 0$ to $\infty$",
}
_SYMBOLS = {
    "h": "$h$",
    "N": "$N$",
    "temperature": "$T$",
    "alpha": r"$\alpha$",
    "alpha_tilde": r"$\tilde\alpha$",
}
_LEGS = {"up": "adding examples", "down": "removing examples"}


@styled
def plot_run(means: pd.DataFrame, along: str) -> Figure:
    """Draw `committee.mc.summarise`'s means against "alpha_tilde", "alpha" or "temperature"."""
    keys = curve_keys(means, along)
    scanned = [key for key in keys if means[key].nunique() > 1]
    if along == "temperature" and np.isinf(means.temperature).any():
        along = "beta" if means.temperature.all() else "chance"
        means = means.assign(beta=1 / means.temperature, chance=np.exp(-1 / means.temperature))
    panels = {name: LABELS[name] for name in ("eps_g", "beta_f") if name in means}

    figure = Figure(figsize=(1.4 + 4.6 * len(panels), 4))
    cells = [cell for _, cell in means.groupby(keys)]
    for index, (value, label) in enumerate(panels.items()):
        axes = figure.add_subplot(1, len(panels), index + 1, xlabel=_AXES[along], ylabel=label)
        for number, cell in enumerate(cells[:MAX_CURVES]):
            draw_walk(axes, cell, along, value, number, _name(cell, scanned), alone=len(cells) == 1)
    first = figure.axes[0]
    first.set_ylim(bottom=-0.01)
    if first.get_legend_handles_labels()[0]:
        first.legend(ncols=1 + len(cells) // 9)

    shown = keys[:3] + [key for key in keys[3:] if means[key].any()]
    title = [_name(means, [key for key in shown if key not in scanned]), _samples(means)]
    if len(cells) > MAX_CURVES:
        title.append(f"{MAX_CURVES} of {len(cells)} curves")
    figure.suptitle(", ".join(filter(None, title)), fontsize=10)
    return figure


def curve_keys(means: pd.DataFrame, along: str) -> list[str]:
    """The columns that stay the same along one curve."""
    load = "alpha_tilde" if means.alpha_tilde.nunique() == 1 < means.alpha.nunique() else "alpha"
    return ["h", "N", load if along == "temperature" else "temperature", "pinned", "sweeps"]


def draw_walk(
    axes: Axes, cell: pd.DataFrame, along: str, value: str, number: int, name: str, alone: bool
) -> None:
    """One curve with its legs, as series `number`; if it is `alone`, the legs differ in colour."""
    cell = cell.sort_values(["step", along] if "leg" in cell else along)
    legs = cell.leg if "leg" in cell else pd.Series("", cell.index)
    names = list(dict.fromkeys(legs))
    for order, leg in enumerate(names):
        # A leg is drawn from the point at which it turned, so that a loop closes.
        part = cell[[along, value, f"{value}_error"]].where((legs == leg) | (legs.shift(-1) == leg))
        look = series(order if alone else number)
        words = [name, _LEGS.get(leg, leg) if len(names) > 1 and number == 0 else ""]
        axes.errorbar(
            *(part[column].replace(np.inf, np.nan) for column in part),
            **look,
            linestyle="--" if order else "-",
            markerfacecolor="white" if order else look["color"],
            elinewidth=0.8,
            label=", ".join(filter(None, words)) if order == 0 or number == 0 else None,
        )
    for column, marker, label in (
        ("unconverged", "x", "has unconverged samples"),
        ("left_branch", "+", "samples that left the branch are omitted"),
    ):
        if column in cell and len(marked := cell[(cell[column] > 0) & (cell.samples > 0)]):
            known = label in axes.get_legend_handles_labels()[1]
            shown = None if known else label
            axes.plot(
                marked[along], marked[value], marker, c="#BB0000", ms=9, zorder=3, label=shown
            )


def _name(rows: pd.DataFrame, keys: list[str]) -> str:
    values = {key: f"{rows[key].iloc[0]:g}".replace("inf", "∞") for key in keys}
    return ", ".join(
        f"{_SYMBOLS[key]} = {text}" if key in _SYMBOLS else f"{text} {key}"
        for key, text in values.items()
    )


def _samples(means: pd.DataFrame) -> str:
    return counted((means.samples + means.get("left_branch", 0)).max(), "sample")
