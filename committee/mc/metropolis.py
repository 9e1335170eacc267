"""The Metropolis kernel: a block of single-weight proposals to one unit.

A flip moves a field by 2, so it changes an answer only where this unit's field is ±1 and the other
units tie. Call those examples critical. With the flipped input agreeing before the flip, a critical
example ends up wrong; otherwise it ends up right. Hence

    ΔE = popcount(critical & agrees) − popcount(critical & wrong)

and the second term changes only when a flip is accepted. See `network` for the layout of the data.
"""

import math
from typing import NamedTuple

import numpy as np

from committee.jit import helper, specialised
from committee.mc.network import Network, change_votes, count_field, vectors_for
from committee.mc.streams import fill
from committee.mc.vectors import (
    BITS,
    LANES,
    Vector,
    allocate,
    first_bits,
    load,
    popcount,
    rolled,
    splat,
    split_draw,
    store,
    total,
    word,
)

CERTAIN = 1 << 62
"""The threshold that every draw passes."""
COLDEST = 1000.0
"""β at T = 0: exp(−1000) is exactly 0 in floating point, and 1000 · 0 is not NaN."""


class Workspace(NamedTuple):
    """A chain's random stream, and what a block works out about its unit, vector by vector."""

    stream: np.ndarray
    draws: np.ndarray
    ties: np.ndarray
    critical: np.ndarray
    signs: np.ndarray


def make_workspace(net: Network, stream: np.ndarray) -> Workspace:
    masks = [allocate(net.capacity) for _ in range(3)]
    return Workspace(stream, allocate(net.N // LANES + 2), *masks)


def inverse_temperature(T: float) -> float:
    return COLDEST if T < 1 / COLDEST else 1 / T


def acceptance_reach(beta: float, examples: int) -> int:
    """The ΔE from which on one threshold serves: it is 0 there, or no ΔE can be larger."""
    return 0 if beta == 0 else max(1, math.ceil(min(examples, math.log(2 * CERTAIN) / beta)))


def acceptance_table(beta: float, reach: int) -> np.ndarray:
    thresholds = np.empty(reach + 1, np.int64)
    specialised(_fill_table, "")(thresholds, reach, beta)
    return thresholds


def _fill_table(thresholds: np.ndarray, reach: int, beta: float) -> None:
    fill_thresholds(thresholds, reach, beta)


@helper
def fill_thresholds(thresholds: np.ndarray, reach: int, beta: float) -> None:
    """exp(−β ΔE) for ΔE = 0 … `reach`, on the scale of `split_draw`."""
    for change in range(reach + 1):
        rolled()
        thresholds[change] = int(CERTAIN * math.exp(-beta * change))


@helper
def update_unit(
    net: Network, work: Workspace, unit: int, P: int, thresholds: np.ndarray, table: int, reach: int
) -> tuple[int, int]:
    """Propose N or N + 1 flips at random sites. Returns how many were accepted, and proposed.

    A fair coin picks the length: with always N, a unit that accepts everything would keep the
    parity of its distance from where it began.
    """
    N, vectors = net.N, vectors_for(P)
    fill(work.stream, work.draws, 0, 1, (N + 1 + LANES) >> 3)
    proposals = N + (word(work.draws, N + 1) & 1)
    tied, critical, wrong = find_critical(net, work, unit, P)

    if tied == 0 or reach == 0:
        # Every flip is accepted, and counting once is cheaper than following each.
        for k in range(proposals):
            rolled()
            at = unit * N + split_draw(word(work.draws, k), N)[0]
            net.weights[at] = ~word(net.weights, at)
        accepted = proposals
        for v in range(vectors):
            rolled()
            count_field(net, unit, v)
    else:
        accepted = 0
        glance = _glance(vectors, critical, total(wrong), reach)
        for k in range(proposals):
            rolled()
            site, draw = split_draw(word(work.draws, k), N)
            weight = word(net.weights, unit * N + site)
            change = splat(0) - wrong
            if glance:
                change = change + turning_wrong(net, work, site, weight, 0, glance)
                if draw >= word(thresholds, table + min(max(total(change), 0), reach)):
                    continue
            change = change + turning_wrong(net, work, site, weight, glance, vectors)
            if draw < word(thresholds, table + min(max(total(change), 0), reach)):
                wrong = flip(net, work, unit, site, vectors)
                accepted += 1
    if accepted:
        update_votes(net, work, unit, vectors)
    return accepted, proposals


@helper
def find_critical(net: Network, work: Workspace, unit: int, P: int) -> tuple[int, int, Vector]:
    """Fill the workspace. Counts the tied, the critical, and (by lane) the wrong critical."""
    planes = len(net.planes)
    tied = criticals = wrong = splat(0)
    for v in range(vectors_for(P)):
        rolled()
        at = (unit * net.capacity + v) * planes
        sign = load(net.fields, at + planes - 1)
        right = load(net.votes, (v + 1) * net.vote_planes - 1)
        # A counter is next to its threshold when every lower plane differs from the top one.
        # The others tie if that holds for the votes, and this unit is with the majority.
        ties = first_bits(P - v * BITS) & ~(right ^ sign)
        for k in range(v * net.vote_planes, (v + 1) * net.vote_planes - 1):
            rolled()
            ties = ties & (load(net.votes, k) ^ right)
        critical = ties
        for k in range(planes - 1):
            critical = critical & (load(net.fields, at + k) ^ sign)
        store(work.signs, v, sign)
        store(work.ties, v, ties)
        store(work.critical, v, critical)
        tied, criticals = tied + popcount(ties), criticals + popcount(critical)
        wrong = wrong + popcount(critical & ~sign)
    return total(tied), total(criticals), wrong


@helper
def turning_wrong(
    net: Network, work: Workspace, site: int, weight: int, first: int, last: int
) -> Vector:
    """By lane, the critical examples in these vectors that are wrong after a flip at `site`."""
    count = splat(0)
    for v in range(first, last):
        rolled()
        agrees = load(net.examples, site * net.capacity + v) ^ splat(weight)
        count = count + popcount(load(work.critical, v) & agrees)
    return count


@helper
def flip(net: Network, work: Workspace, unit: int, site: int, vectors: int) -> Vector:
    """Flip a weight, and update its unit's field and critical mask. Counts the wrong critical."""
    planes, weight = len(net.planes), word(net.weights, unit * net.N + site)
    net.weights[unit * net.N + site] = ~weight
    wrong = splat(0)
    for v in range(vectors):
        rolled()
        at = (unit * net.capacity + v) * planes
        down = load(net.examples, site * net.capacity + v) ^ splat(weight)
        plane = load(net.fields, at)
        store(net.fields, at, ~plane)
        carry, passes = plane ^ down, splat(-1)
        for k in range(1, planes - 1):
            plane = load(net.fields, at + k)
            store(net.fields, at + k, plane ^ (carry & passes))
            passes = passes & (plane ^ down)
        sign = load(net.fields, at + planes - 1)
        # Where a carry would pass all the middle planes, the field has just crossed zero or is
        # one step short of it, provided that it moves towards zero at all.
        critical = load(work.ties, v) & passes & ~(sign ^ down)
        sign = sign ^ (carry & passes)
        store(net.fields, at + planes - 1, sign)
        store(work.critical, v, critical)
        wrong = wrong + popcount(critical & ~sign)
    return wrong


@helper
def update_votes(net: Network, work: Workspace, unit: int, vectors: int) -> None:
    """Bring the votes up to date with the signs that changed since `find_critical`."""
    planes = len(net.planes)
    for v in range(vectors):
        rolled()
        before = load(work.signs, v)
        after = load(net.fields, (unit * net.capacity + v + 1) * planes - 1)
        change_votes(net, v, before ^ after, before)


@helper
def _glance(vectors: int, critical: int, wrong: int, reach: int) -> int:
    """After how many vectors to look whether a proposal is already lost; 0 if that would not pay.

    The first term of ΔE only grows, so this changes the cost and never the outcome. A flip turns
    about half of the critical examples wrong, and reach / 16 is about 3 T.
    """
    needed = 2 * (wrong + (reach >> 4) + 2) * vectors
    enough = needed // max(critical, 1) + 1
    return enough if 2 * enough <= vectors else 0
