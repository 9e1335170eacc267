"""The (α, T) plane of the binary committee, and the names and colours of its phases."""

from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from committee.plots.labels import LABELS
from committee.plots.style import COLOURS

_LINEAR_UP_TO_H = 3
_NARROWEST_LABEL = 0.055  # as a share of the panel's width


def phase_colours(h: int) -> list[Any]:
    """One colour for each number of frozen units, from none to the ground state."""
    count = (h + 1) // 2 + 1
    if count < len(COLOURS):
        return list(COLOURS[:count])
    return [tuple(colour) for colour in matplotlib.colormaps["turbo"](np.linspace(0, 1, count))]


def phase_name(h: int, frozen: int, separator: str = ", ") -> str:
    name = "ground state" if 2 * frozen > h else "partly frozen" if frozen else "none frozen"
    return f"$c = {frozen}${separator}{name}"


def draw_plane(axes: Axes, lines: pd.DataFrame, marked: float) -> None:
    """The phases of one h between its first-order `lines`, with a rule at T = `marked`."""
    h = lines["h"].iloc[0]
    jumps = lines[lines["kind"] == "first_order"]
    borders = jumps.pivot(index="temperature", columns="frozen_to", values="alpha")
    T, alphas = borders.index.to_numpy(), borders.to_numpy().T
    linear = h <= _LINEAR_UP_TO_H
    left, right = (0, 1.25 * alphas.max()) if linear else (alphas.min() / 2, 2.5 * alphas.max())
    edges = [np.full(len(T), left), *alphas, np.full(len(T), right)]
    axes.set(xscale="linear" if linear else "log", xlim=(left, right), ylim=(0, T[-1]))
    colours = phase_colours(h)
    for frozen, low, high in zip([0, *borders.columns], edges[:-1], edges[1:], strict=True):
        axes.fill_betweenx(T, low, high, color=colours[frozen], alpha=0.2, linewidth=0)
        height = T[-1] * (0.25 if 2 * frozen > h else 0.8)
        ends = np.array([left, np.interp(height, T, low), np.interp(height, T, high), right])
        ends = ends if linear else np.log(ends)
        start, stop = (ends[1:3] - ends[0]) / (ends[3] - ends[0])
        _name_phase(axes, h, frozen, start, stop, height / T[-1])
    for alpha in alphas:
        axes.plot(alpha, T, color="#222222", linewidth=1.1)
    if 0 < marked < T[-1]:
        axes.axhline(marked, color="#777777", linewidth=0.6)
    axes.set(xlabel=LABELS["alpha"], ylabel=LABELS["temperature"])
    axes.set_title("Phases, annealed approximation", loc="left", fontsize=10)


def _name_phase(axes: Axes, h: int, frozen: int, start: float, stop: float, height: float) -> None:
    """As much of the name as fits between `start` and `stop`; the legend has all of it."""
    width = stop - start
    if width < _NARROWEST_LABEL / 2:
        return
    text = str(frozen) if width < 3 * _NARROWEST_LABEL else f"$c = {frozen}$"
    if width > (4.2 if 0 < 2 * frozen < h else 5.2) * _NARROWEST_LABEL:
        text = phase_name(h, frozen, "\n").replace("ly f", "ly\nf")
    axes.text(
        (start + stop) / 2,
        height,
        text,
        transform=axes.transAxes,
        ha="center",
        va="center",
        fontsize=8.5,
    )
