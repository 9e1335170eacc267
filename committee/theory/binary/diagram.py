"""Everything that a phase diagram shows, as tables."""

import math
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from committee.checks import Integers, Numbers
from committee.errors import InputError
from committee.theory.binary.orthants import Array
from committee.theory.binary.tables import branches, cases, checked_loads, transitions

MAX_PANEL_ROWS = 12

_POINTS = 400
_TEMPERATURES = 25
_PLANE_HEIGHTS = (6.0, 100.0)


class PhaseDiagram(NamedTuple):
    """The arguments of `committee.plots.phase_diagram.plot_phase_diagram`.

    `branches` and `transitions` are those tables, on loads dense enough to draw, and `perceptron`
    is `branches` for h = 1. `lines` is `transitions` in the annealed approximation on a grid of
    temperatures from 0 up: the transition lines in the (α, T) plane.
    """

    branches: pd.DataFrame
    transitions: pd.DataFrame
    lines: pd.DataFrame
    perceptron: pd.DataFrame


def phase_diagram(
    h: Integers = 3,
    T: Numbers = math.inf,
    alpha_tilde: Numbers | None = None,
    *,
    alpha: Numbers | None = None,
) -> PhaseDiagram:
    """The tables of a phase diagram with one row of panels for each h and T.

    Given two or more loads, it runs from the lowest to the highest; else it holds every transition.
    """
    asked = cases(h, T)
    if len(asked) > MAX_PANEL_ROWS:
        raise InputError(
            f"A phase diagram has one row of panels for each `h` and `T`, and is limited to "
            f"{MAX_PANEL_ROWS}; you asked for {len(asked)}. Its (α, T) plane needs no list of `T`."
        )
    sizes = list(dict.fromkeys(size for size, _ in asked))
    temperatures = list(dict.fromkeys(heat.T for _, heat in asked))
    hottest = max((T for T in temperatures if math.isfinite(T)), default=0.0)
    # Denser at low T, where the lines bend.
    plane = np.clip(1.2 * hottest, *_PLANE_HEIGHTS) * np.linspace(0, 1, _TEMPERATURES) ** 2
    spans = {name: at for name, at in checked_loads(alpha_tilde, alpha).items() if len(at) > 1}
    return PhaseDiagram(
        _dense_branches(sizes, temperatures, spans),
        transitions(sizes, temperatures),
        transitions(sizes, plane),
        _dense_branches([1], temperatures, spans),
    )


def _dense_branches(
    sizes: list[int], temperatures: list[float], spans: dict[str, Array]
) -> pd.DataFrame:
    """`branches` at the events and on a grid that suits a linear and a logarithmic axis alike."""
    parts = []
    for h, T in product(sizes, temperatures):
        loads: dict[str, Any] = {}
        for name, given in spans.items():
            low, high = given.min(), given.max()
            events = transitions(h, T)[name]
            even = np.linspace(low, high, _POINTS)
            geometric = np.geomspace(max(low, min(high / 10, events.min() / 10)), high, _POINTS)
            loads[name] = np.unique([*even, *geometric, *events[events.between(low, high)]])
        parts.append(branches(h, T, **loads))
    return pd.concat(parts, ignore_index=True)
