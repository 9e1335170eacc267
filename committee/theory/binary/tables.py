"""The theory as tables: `branches` and `transitions`."""

import math
from itertools import product

import numpy as np
import pandas as pd

from committee import checks
from committee.checks import Integers, Numbers
from committee.errors import InputError
from committee.theory.binary.annealed import Temperature
from committee.theory.binary.cascade import events
from committee.theory.binary.continuation import MAX_LOAD
from committee.theory.binary.one_branch import MAX_H, branch
from committee.theory.binary.orthants import NODES, Array

MAX_CASES = 1000
MAX_ROWS = 5_000_000

_MARGIN = 1.15
_LINEAR_UP_TO = 25
_POINTS = 400


def cases(h: Integers, T: Numbers) -> list[tuple[int, Temperature]]:
    """Every combination of h and T, checked."""
    sizes = checks.grid("h", h, checks.odd, most=MAX_H)
    temperatures = checks.grid("T", T, checks.number, infinite=True)
    if (count := len(sizes) * len(temperatures)) > MAX_CASES:
        raise InputError(
            f"`h` and `T` are limited to {MAX_CASES:,} combinations; you asked for {count:,}."
        )
    return list(product(sizes, map(Temperature, temperatures)))


def checked_loads(alpha_tilde: Numbers | None, alpha: Numbers | None) -> dict[str, Array]:
    """The loads that were given, by name."""
    return {
        name: np.array(checks.grid(name, values, checks.number))
        for name, values in (("alpha_tilde", alpha_tilde), ("alpha", alpha))
        if values is not None
    }


def transitions(h: Integers = 3, T: Numbers = math.inf, *, nodes: int = NODES) -> pd.DataFrame:
    """The first-order transitions, instabilities and spinodals, in order of load for each h and T.

    T = ∞ is the high-temperature limit; a finite T is the annealed approximation. Columns: `h,
    temperature, kind, frozen_from, frozen_to, alpha_tilde, alpha, eps_from, eps_to, stability,
    mode, theory`. Only a first-order transition has `frozen_to` ≠ `frozen_from`; its `stability`
    is `unstable` if either branch is so there. For an instability, `stability` is that of the
    branch just past it, and `mode` is `unit` or `pair`.
    """
    rows = []
    for size, heat in cases(h, T):
        for event in events(size, heat.T, nodes):
            drive = np.asarray(event.drive)
            alpha_tilde, alpha = heat.loads(drive)
            rows.append(
                {
                    "h": size,
                    "temperature": heat.T,
                    "kind": event.kind,
                    "frozen_from": event.before.frozen,
                    "frozen_to": event.after.frozen,
                    "alpha_tilde": float(alpha_tilde),
                    "alpha": float(alpha),
                    "eps_from": float(event.before.state(drive).eps_g),
                    "eps_to": float(event.after.state(drive).eps_g),
                    "stability": "stable" if event.stable else "unstable",
                    "mode": event.mode,
                    "theory": _theory(heat),
                }
            )
    return pd.DataFrame(rows)


def branches(
    h: Integers = 3,
    T: Numbers = math.inf,
    alpha_tilde: Numbers | None = None,
    *,
    alpha: Numbers | None = None,
    nodes: int = NODES,
) -> pd.DataFrame:
    """One row for each h, T, number of frozen units (0 to h) and load that the branch reaches.

    T = ∞ is the high-temperature limit; a finite T is the annealed approximation. The loads are
    given as `alpha_tilde` or as `alpha`; by default they span, and include, every transition.
    Columns: `h, temperature, frozen, alpha_tilde, alpha, R, q, eps_g, entropy, beta_f,
    equilibrium, stability, theory`. At each load exactly one row is the equilibrium.
    """
    asked, given = cases(h, T), checked_loads(alpha_tilde, alpha)
    count = max(map(len, given.values()), default=_POINTS) * sum(size + 1 for size, _ in asked)
    if count > MAX_ROWS:
        raise InputError(
            f"The table is limited to {MAX_ROWS:,} rows; you asked for {count:,}. "
            "Give fewer values of `h`, `T` or the load."
        )
    grids = [given or _default_loads(size, heat, nodes) for size, heat in asked]
    drives = [heat.drive(**grid) for (_, heat), grid in zip(asked, grids, strict=True)]
    parts = []
    for (size, heat), grid, drive in zip(asked, grids, drives, strict=True):
        loads = dict(zip(("alpha_tilde", "alpha"), heat.loads(drive), strict=True)) | grid
        parts.append(_family(size, heat, drive, loads, nodes))
    return pd.concat(parts, ignore_index=True)


def _theory(heat: Temperature) -> str:
    return "high-temperature limit" if math.isinf(heat.T) else "annealed approximation"


def _family(
    h: int, heat: Temperature, drive: Array, loads: dict[str, Array], nodes: int
) -> pd.DataFrame:
    """All branches of one h and T, at the given drives, whose α̃ and α are `loads`."""
    family = [branch(h, frozen, heat.T, nodes=nodes) for frozen in range(h + 1)]
    states = [vars(one.state(drive)) for one in family]
    values = {name: np.array([state[name] for state in states]) for name in states[0]}
    exists = np.array([one.reaches(drive) for one in family])
    stable = np.array([one.stable(drive) for one in family])
    lowest = np.where(exists, values["beta_f"], np.inf).argmin(axis=0)
    frozen, point = np.nonzero(exists)
    return pd.DataFrame(
        {"h": h, "temperature": heat.T, "frozen": frozen}
        | {name: column[point] for name, column in loads.items()}
        | {name: column[exists] for name, column in values.items()}
        | {
            "equilibrium": frozen == lowest[point],
            "stability": np.where(stable[exists], "stable", "unstable"),
            "theory": _theory(heat),
        }
    )


def _default_loads(h: int, heat: Temperature, nodes: int) -> dict[str, Array]:
    """Round loads from 0 to past the last event, evenly or geometrically spaced, and the events."""
    name, unit = ("alpha_tilde", heat.per_alpha_tilde) if heat.T > 1e-100 else ("alpha", 1.0)
    marks = np.array([event.drive for event in events(h, heat.T, nodes)]) / unit
    top = min(_MARGIN * marks.max(), MAX_LOAD / unit)
    if top * unit <= _LINEAR_UP_TO:
        digits = 1 - math.floor(math.log10(top / _POINTS * 4))
        steps = np.array([1, 2, 5, 10, 20, 50]) / 10**digits
        grid = np.arange(0, top, steps[steps >= top / _POINTS][0]).round(digits)
    else:
        spaced = np.geomspace(0.1 / unit, top * 0.99, _POINTS)
        grid = np.array([0.0, *(float(f"{load:.3g}") for load in spaced)])
    return {name: np.union1d(grid, marks)}
