"""A protocol is a list of points. Here are the points, and the lists that users get by default."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from committee import checks
from committee.errors import InputError
from committee.mc.limits import MAX_EXAMPLES

COOLING_STEPS = 20
COLD = 0.5
"""Below this temperature α̃ is a poor measure of the load, and default grids are in α."""


@dataclass(frozen=True)
class Point:
    """A number of examples and a temperature, with the load as it was asked for."""

    examples: int
    temperature: float
    alpha: float
    alpha_tilde: float


def make_point(N: int, T: float, load: float, per_temperature: bool = False) -> Point:
    """The point at α = `load`, or at α̃ = `load` if `per_temperature`.

    P = round(αN) is taken in exact decimals, so that a half is a half and goes to the even side.
    """
    alpha = Fraction(repr(load)) * (Fraction(repr(T)) if per_temperature else 1)
    examples = round(alpha * N)
    if examples > MAX_EXAMPLES:
        name = "alpha_tilde" if per_temperature else "alpha"
        raise InputError(
            f"`{name}` {load:g} at `N` {N} means {checks.count(examples)} examples, and the "
            f"limit is {MAX_EXAMPLES:,}. Lower the load."
        )
    return Point(examples, T, float(alpha), load if per_temperature else tilde(load, T))


def tilde(alpha: float, T: float) -> float:
    """α̃ = α/T, with no load counting as 0 even at T = 0."""
    return alpha / T if T else math.inf if alpha else 0.0


def legs(values: Sequence[float], rising: str, falling: str) -> list[str]:
    """Name each point by the way in which it was reached, and the first by the way it is left."""
    moves = [None if a == b else rising if b > a else falling for a, b in pairwise(values)]
    names = [next(filter(None, moves), rising)]
    for move in moves:
        names.append(move or names[-1])
    return names


def cooling(T: float) -> list[float]:
    """Temperatures from infinity down to T, in even steps of 1/T."""
    return [math.inf, *(T / (step / COOLING_STEPS) for step in range(1, COOLING_STEPS)), T]


def top_load(h: int, N: int, walked: bool) -> float:
    """An α̃ past the first jump at T = 5; for h ≤ 3, past every jump.

    A larger network that is walked leaves a metastable state later, though by the time that this
    turns unstable. The growth with N follows the measured second jump of h = 3.
    """
    lag = min(1 + 0.22 * math.log(max(N / 75, 1)), 1.75) if walked else 1.0
    return 3.0 if h == 1 else min(2.0 * h + 2, 24.0) * lag


def top_alpha(top: float, T: float) -> float:
    """That load as an α at any T, keeping the annealed theory's α (1 − e^(−1/T)) the same."""
    if math.isinf(T):
        return top
    return 5 * top * math.expm1(-1 / 5) / (math.expm1(-1 / T) if T else -1)


def default_loads(
    top: float, temperatures: Sequence[float], step: float
) -> tuple[str, list[float]]:
    """The name and values of a load grid that holds the transitions at all these temperatures."""
    if all(COLD <= T < math.inf for T in temperatures):
        name, end = "alpha_tilde", max(top, *(top_alpha(top, T) / T for T in temperatures))
    else:
        name, end = "alpha", max(top_alpha(top, T) for T in temperatures)
        step *= max(1, round(end / top))
    return name, [step * index for index in range(1, math.ceil(end / step - 1e-9) + 1)]
