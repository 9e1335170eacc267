"""Everything that a phase diagram shows, as tables."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from committee.checks import Integers, Numbers
from committee.errors import InputError
from committee.theory.binary.tables import branches, cases, transitions

MAX_PANEL_ROWS = 12

_TEMPERATURES = 25
_PLANE_HEIGHTS = (6.0, 100.0)


class PhaseDiagram(NamedTuple):
    """The arguments of `committee.plots.phase_diagram.plot_phase_diagram`.

    `branches` and `transitions` are those tables on the default loads, and `perceptron` is
    `branches` for h = 1. `lines` is `transitions` in the annealed approximation on a grid of
    temperatures from 0 up: the transition lines in the (α, T) plane.
    """

    branches: pd.DataFrame
    transitions: pd.DataFrame
    lines: pd.DataFrame
    perceptron: pd.DataFrame


def phase_diagram(h: Integers = 3, T: Numbers = math.inf) -> PhaseDiagram:
    """The tables of a phase diagram with one row of panels for each h and T."""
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
    return PhaseDiagram(
        branches(sizes, temperatures),
        transitions(sizes, temperatures),
        transitions(sizes, plane),
        branches(1, temperatures),
    )
