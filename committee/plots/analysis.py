"""The figures of an analysis, from the tables of `committee.analysis.analyze`."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from committee.plots import analysis_binary
from committee.plots.analysis_panels import GREY, Tables, draw_points, new_figure
from committee.plots.labels import LABELS, LOAD_SYMBOLS
from committee.plots.style import COLOURS, DASHES, series, styled

__all__ = ["figures"]

_MOST_PANELS = 6
_MOST_RANKS = 12


def figures(tables: Tables, *, most: int | None = None) -> Iterator[tuple[str, Figure]]:
    """Each figure with its name, drawn when it is reached.

    Args:
        tables: `Analysis.tables`, or the same read back from their files.
        most: draw only this many cases, and as many series of cases.

    Example:
        >>> drawn = dict(figures(analyze(run).tables))
    """
    for case in tables["cases"][:most].itertuples():
        own = {name: table[table["case"] == case.case] for name, table in tables.items()}
        if case.protocol == "pca":
            yield case.case, _weighted_pca(own)
        elif len(own["means"]):
            yield case.case, analysis_binary.jumps(own)
            yield f"{case.case}-phases", analysis_binary.phases(own)
        elif len(own["comparison"]):
            yield case.case, analysis_binary.equilibrium(own)
    for varied, rows in tables["trends"].groupby("varied"):
        for index, (_, points) in enumerate(list(rows.groupby("title", sort=False))[:most]):
            yield f"trend-{varied}-{index + 1}", _trends(points)


@styled
def _weighted_pca(tables: Tables) -> Figure:
    """r and ρ, ε, and the top of the spectrum, each over its theory."""
    spectrum = tables["eigenvalues"]
    figure, (overlaps, error, *rest) = new_figure(
        tables["cases"]["title"].iloc[0], 1, 3 if len(spectrum) else 2
    )
    measured, theory = (
        dict(iter(tables[name].groupby("quantity"))) for name in ("comparison", "theory")
    )
    look: dict[str, Any]
    shown = [(overlaps, "rho", "ρ", 0), (overlaps, "r", "r", 1), (error, "eps_g", "ε", 0)]
    for axes, quantity, symbol, index in shown:
        if (rows := measured.get(quantity)) is not None:
            points = rows["alpha"], rows["measured"], rows["error"]
            draw_points(axes, *points, label=f"{symbol}, measured", **series(index))
        if (rows := theory.get(quantity)) is not None:
            look = {"color": COLOURS[index], "linestyle": DASHES[index]}
            axes.plot(rows["alpha"], rows["theory"], label=f"{symbol}, theory", **look)
    for row in tables["estimates"].query("quantity == 'alpha_c' and value > 0").itertuples():
        overlaps.axvline(row.value, color=GREY, linestyle=":", label=r"fitted $\alpha_c$")
    overlaps.set(ylabel="overlap", ylim=(-0.02, 1.02))
    error.set(ylabel=LABELS["eps_g"], yscale="log")

    for axes in rest:
        K, first = tables["cases"]["K"].iloc[0], spectrum["rank"].min()
        leading = spectrum["rank"] - first < K - 1
        following = ~leading & (spectrum["rank"] - first < K - 1 + _MOST_RANKS)
        for rows, label, look in (
            (spectrum[following], "the next ones", {"color": GREY, "marker": "."}),
            (spectrum[leading], "the largest K − 1", series(0)),
        ):
            draw_points(axes, rows["alpha"], rows["measured"], rows["error"], label=label, **look)
        edge = spectrum.drop_duplicates("alpha")
        look = {"color": "black", "marker": "_", "markersize": 9, "linestyle": "none"}
        axes.plot(edge["alpha"], edge["bulk_edge"], label="edge, from the run's weights", **look)
        for index, (quantity, label) in enumerate([("outlier", "outlier"), ("bulk_edge", "edge")]):
            if (rows := theory.get(quantity)) is not None:
                rows = rows[rows["alpha"] >= 0.9 * spectrum["alpha"].min()]
                look = {"color": COLOURS[index], "linestyle": DASHES[index]}
                axes.plot(rows["alpha"], rows["theory"], label=f"{label}, theory", **look)
        axes.set_ylabel("eigenvalue")
    for axes in figure.axes:
        axes.set(xlabel=r"load $\alpha = P/(KN)$", xlim=(0, None))
        axes.legend()
    return figure


@styled
def _trends(points: pd.DataFrame) -> Figure:
    """One series' estimates against 1/N or the sweeps, with their straight lines."""
    varied = points["varied"].iloc[0]
    quantities = list(points.groupby("quantity"))[:_MOST_PANELS]
    columns = len(quantities) if len(quantities) <= 3 else math.ceil(len(quantities) / 2)
    figure, panels = new_figure(
        points["title"].iloc[0], math.ceil(len(quantities) / columns), columns
    )
    source = "theory" if points["protocol"].iloc[0] == "pca" else "annealed approximation"
    for axes, (quantity, own) in zip(panels, quantities, strict=False):
        for index, (_, rows) in enumerate(own.groupby("trend")):
            first, values = rows.iloc[0], rows[varied].astype(float)
            x = 1 / values if varied == "N" else values
            draw_points(
                axes,
                x,
                rows["value"],
                rows["error"],
                label=first["method"].replace("_", " "),
                **series(index),
            )
            ends = np.array([0 if varied == "N" else x.min(), x.max()])
            line = first["intercept"] + first["slope"] * (ends if varied == "N" else np.log10(ends))
            axes.plot(ends, line, color=series(index)["color"], linewidth=0.9)
        if math.isfinite(theory := own["theory"].iloc[-1]):
            axes.axhline(theory, color=GREY, linestyle="--", label=source)
        axes.set_ylabel(_label(quantity))
        if varied == "N":
            axes.set(xlabel="1/N", xlim=(0, None))
        else:
            axes.set(xlabel="sweeps at each point", xscale="log")
            ticks = sorted(set(own["sweeps"]))
            axes.set_xticks(ticks, [f"{each:,}" for each in ticks])
            axes.set_xticks([], minor=True)
        axes.legend()
    for axes in panels[len(quantities) :]:
        axes.remove()
    return figure


def _label(quantity: str) -> str:
    """`alpha_tilde_1` as a symbol, and any other quantity in words."""
    stem, _, index = quantity.rpartition("_")
    if stem in LOAD_SYMBOLS:
        return f"${LOAD_SYMBOLS[stem]}_{{{index}}}$"
    return quantity.replace("_", " ")
