"""The figures of one case of the binary committee. Each takes that case's rows of the tables."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from committee.plots.analysis_panels import (
    GREY,
    RETURNING,
    Tables,
    add_legend,
    draw_branch,
    draw_phases,
    draw_points,
    new_figure,
    phase_looks,
    titled,
)
from committee.plots.labels import LABELS, LOAD_SYMBOLS
from committee.plots.style import COLOURS, series, styled

_MOST_HISTOGRAMS = 3
_BAR = 0.01


@styled
def phases(tables: Tables) -> Figure:
    """ε, R and q within each phase over the theory's branches, and the phases' shares."""
    case, comparison = tables["cases"].iloc[0], tables["comparison"]
    axis, looks = case["axis"], phase_looks(comparison)
    quantities = [name for name in ("eps_g", "R", "q") if name in set(comparison["quantity"])]
    shape = (2, 2) if len(quantities) == 3 else (1, len(quantities) + 1)
    figure, (*panels, shares) = new_figure(case["title"], *shape)
    for axes, quantity in zip(panels, quantities, strict=True):
        draw_phases(axes, tables, quantity, axis)
    for (phase, leg), rows in comparison.query("quantity == 'eps_g'").groupby(["phase", "leg"]):
        points = rows[axis], rows["share"], rows["share_error"]
        _join(shares, rows, axis, "share", looks[phase]["color"])
        draw_points(shares, *points, leg in RETURNING, **looks[phase])
    shares.set(xlabel=LABELS[axis], ylabel="share of the snapshots", ylim=(0, 1.05))
    for leg in set(comparison["leg"]) & set(RETURNING):
        looks[f"hollow: {leg}"] = {"color": "black", "marker": "o", "markerfacecolor": "white"}
    add_legend(figure, looks)
    return figure


@styled
def jumps(tables: Tables) -> Figure:
    """The mean ε on each leg with the mean jumps, and the histograms of ε where samples jump."""
    case, estimates, means = tables["cases"].iloc[0], tables["estimates"], tables["means"]
    axis = case["axis"]
    found = estimates[estimates["method"].str.startswith("jump_")].dropna(subset="value")
    firsts = found.sort_values("method", ascending=False).drop_duplicates("quantity")
    loads = sorted(firsts["value"])[:_MOST_HISTOGRAMS]
    figure = titled(case["title"], 8.6, 5)
    layout = figure.add_gridspec(max(len(loads), 1), 3)
    curve = figure.add_subplot(layout[:, :2] if loads else layout[:, :])

    for _, rows in (
        tables["theory"].query("quantity == 'eps_g' and cancelled == 0").groupby("phase")
    ):
        draw_branch(curve, rows, axis, GREY)
    looks = {}
    for leg, rows in means.groupby("leg", sort=False):
        back = leg in RETURNING
        look = {**series(back), "markerfacecolor": "white" if back else COLOURS[0]}
        looks[f"mean, {leg}"] = look
        _join(curve, rows, axis, "measured", look["color"])
        draw_points(curve, rows[axis], rows["measured"], rows["error"], **look)
    legs = ("cooling", "heating") if case["protocol"] == "anneal" else ("up", "down")
    for row in found.itertuples():
        back = row.method == "jump_down"
        look = {"color": COLOURS[back], "marker": "<" if back else ">", "markersize": 7}
        looks[f"mean jump, {legs[back]}"] = look
        top: dict[str, Any] = {"transform": curve.get_xaxis_transform(), "clip_on": False}
        curve.errorbar(row.value, 0.98, xerr=np.nan_to_num(row.error), **look, **top)
    for load in firsts["theory"].dropna():
        curve.axvline(load, color="black", linestyle="-.", linewidth=0.7)
        looks["annealed transition"] = {"color": "black", "linestyle": "-.", "linewidth": 0.7}
    curve.set(xlabel=LABELS[axis], ylabel=LABELS["eps_g"])
    for index, load in enumerate(loads):
        _histogram(figure.add_subplot(layout[index, 2]), tables["histograms"], axis, load)
    add_legend(figure, looks)
    return figure


def _join(axes: Axes, rows: pd.DataFrame, axis: str, column: str, colour: str) -> None:
    """A thin line through the points of consecutive steps."""
    path = rows.set_index("step")[[axis, column]]
    path = path.reindex(range(path.index.min(), path.index.max() + 1))
    axes.plot(path[axis], path[column], color=colour, linewidth=0.7)


def _histogram(axes: Axes, histograms: pd.DataFrame, axis: str, near: float) -> None:
    load = histograms[axis].iloc[(histograms[axis] - near).abs().argmin()]
    for leg, rows in histograms[histograms[axis] == load].groupby("leg", sort=False):
        heights = rows.groupby("eps_g")["snapshots"].sum()
        colour = COLOURS[leg in RETURNING]
        fill = "none" if leg in RETURNING else colour
        axes.bar(heights.index, heights, _BAR, facecolor=fill, edgecolor=colour, label=leg)
    left, right = axes.get_xlim()
    axes.set(xlabel=r"$\epsilon$", ylabel="snapshots", xlim=(0, max(right, left + 10 * _BAR)))
    axes.set_title(f"${LOAD_SYMBOLS[axis]}$ = {load:.4g}", fontsize="medium")
    axes.locator_params(axis="x", nbins=4)
    axes.locator_params(axis="y", nbins=4, integer=True)
    axes.margins(y=0.3)  # room for the legend
    axes.legend(loc="upper right", ncols=2, borderaxespad=0, columnspacing=1)


@styled
def equilibrium(tables: Tables) -> Figure:
    """βf, ε and s over the theory, and the specific heat or else βf's distance from the theory."""
    case, comparison = tables["cases"].iloc[0], tables["comparison"]
    axis, looks = case["axis"], phase_looks(comparison)
    figure, (*panels, last) = new_figure(case["title"], 2, 2)
    for axes, quantity in zip(panels, ("beta_f", "eps_g", "entropy"), strict=True):
        draw_phases(axes, tables, quantity, axis)
    thermodynamics = tables["thermodynamics"]
    if len(thermodynamics):
        band: dict[str, Any] = {"color": COLOURS[1], "linestyle": "-.", "linewidth": 1.4}
        looks["from the histograms of E"] = band
        for axes, quantity in ((panels[2], "entropy"), (last, "specific_heat")):
            rows = thermodynamics[thermodynamics["quantity"] == quantity]
            x, y, errors = rows[axis], rows["measured"], rows["error"].fillna(0)
            axes.plot(x, y, **band)
            axes.fill_between(x, y - errors, y + errors, color=COLOURS[1], alpha=0.3, linewidth=0)
        last.set(xlabel=LABELS[axis], ylabel=LABELS["specific_heat"])
    else:
        for phase, rows in comparison.query("quantity == 'beta_f'").groupby("phase"):
            gaps = rows["measured"] - rows["theory"]
            draw_points(last, rows[axis], gaps, rows["error"], **looks[phase])
        last.axhline(0, color=GREY, linewidth=0.8)
        last.set(xlabel=LABELS[axis], ylabel=r"$\beta f$, measured $-$ annealed")
    estimates = tables["estimates"]
    placed = estimates[estimates["method"].isin(["free_energy", "tempering", "half_way"])]
    placed = placed.dropna(subset="value").drop_duplicates("quantity")
    for load in placed["value"]:
        looks["measured transition"] = {"color": GREY, "linestyle": "-", "linewidth": 0.7}
        for axes in figure.axes:
            axes.axvline(load, **looks["measured transition"])
    add_legend(figure, {name.replace("equilibrium", "measured"): looks[name] for name in looks})
    return figure
