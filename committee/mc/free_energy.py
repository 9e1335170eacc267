"""The quenched free energy of one branch, by integrating the energy from β = 0 with units pinned.

    log Z(β) = (h − c) N ln 2 − ∫ <E> dβ'

Nodes follow the thermodynamic length: each step is a fixed fraction of 1/σ, where σ² = Var E.
Since d<E>/dβ = −σ², each node gives a slope as well, and an interval contributes

    Δ (E₀ + E₁)/2 + Δ² (σ₁² − σ₀²)/12

which is exact for cubics. At that spacing its error is far below the statistical one.
"""

import math
from functools import partial
from typing import ClassVar

import numpy as np

from committee.mc import model
from committee.mc.engine import Engine, Snapshots
from committee.mc.network import network_bytes
from committee.mc.points import Point
from committee.mc.protocol import Protocol
from committee.mc.rows import thermal_table
from committee.mc.series import effective_size, mean_error
from committee.mc.teacher import TEST_VECTORS
from committee.runs import schemas
from committee.runs.monitor import Monitor, State
from committee.runs.tables import Tables

STEP = 0.5
"""Δβ · σ between nodes."""
MAX_NODES = 400
SNAPSHOTS = 2560
"""The most that a node takes. The first fifth is warm-up."""
LAST_NODE = 4
"""The node at the requested temperature runs this many times longer, for the thermal means."""
MIN_ESS = 15
"""Independent draws at a typical node, below which its error cannot be trusted."""

_RESULTS = ("energy", "energy_error", "eps_g", "eps_g_error", "log_z", "log_z_error", "ess", "left")


class FreeEnergy(Protocol):
    schemas: ClassVar = {"thermal": schemas.THERMAL}

    def working_bytes(self) -> int:
        cell = self.cell
        return 2 * network_bytes(cell.h, cell.N, cell.examples) + 16 * SNAPSHOTS * (cell.h + 3) ** 2

    def sample(self, sample_id: int, monitor: Monitor) -> Tables:
        points = self.cell.points
        results = monitor.saved.get("results", np.zeros((len(points), len(_RESULTS))))
        first = monitor.saved.get("point", 0)
        for index in range(first, len(points)):
            point = points[index]
            inner = monitor.within(
                "integral",
                index / len(points),
                1 / len(points),
                partial(dict, point=index, results=results),
                resumed=index == first,
            )
            key = point.temperature, point.examples
            engine = self.cell.start_engine(sample_id, "random", inner, *key)
            results[index] = self._integrate(engine, point, inner)
        columns = dict(zip(_RESULTS, results.T.copy(), strict=True))
        left = columns.pop("left") > 0
        converged = ~left & (columns["ess"] >= MIN_ESS)
        return {
            "thermal": thermal_table(
                self.cell, sample_id, **columns, left_branch=left, converged=converged
            )
        }

    def _integrate(self, engine: Engine, point: Point, monitor: Monitor) -> list[float]:
        """Cool from β = 0 to the point's, and return the values of `_RESULTS`."""
        cell, target = self.cell, 1 / point.temperature
        fresh = dict.fromkeys(("beta", "behind", "integral", "variance", "spread", "left"), 0.0)
        sums: State = monitor.saved.get("sums", fresh)
        resumed = True
        while True:
            beta, behind = sums["beta"], sums["behind"]
            last = beta == target
            node = monitor.within(
                "node", beta / (target or 1), 0.0, partial(dict, sums=sums), resumed
            )
            resumed = False
            seen = self._measure(engine, point.examples, beta, last, node)
            energy = seen.energy[len(seen.energy) // 5 :].astype(float)
            following = beta if last else _next_node(beta, target, float(energy.std()))
            ahead = following - beta
            terms = (behind + ahead) / 2 * energy
            terms += (behind**2 - ahead**2) / 12 * (energy - energy.mean()) ** 2
            sums = {
                "beta": following,
                "behind": ahead,
                "integral": sums["integral"] + terms.mean(),
                "variance": sums["variance"] + mean_error(terms[None]) ** 2,
                "spread": sums["spread"] + terms.var(),
                "left": sums["left"] + self._strays(seen, beta),
            }
            if last:
                break
        eps = seen.eps_g[-len(energy) :]
        error = np.sqrt(sums["variance"])
        # A series that shows no excitation bounds its mean only to about one count.
        unseen = 0.0 if cell.always_right else 1 / len(energy)
        return [
            energy.mean(),
            math.hypot(mean_error(energy[None]), unseen * bool(point.examples)),
            eps.mean(),
            math.hypot(mean_error(eps[None]), unseen / cell.N),
            (cell.h - cell.pinned) * cell.N * math.log(2) - sums["integral"],
            error,
            float(effective_size(sums["spread"], error, len(energy))),
            sums["left"],
        ]

    def _measure(
        self, engine: Engine, examples: int, beta: float, last: bool, monitor: Monitor
    ) -> Snapshots:
        """Run one node. Only the last measures ε."""
        sweeps = self.cell.sweeps * (LAST_NODE if last else 1)
        snapshots = min(sweeps, SNAPSHOTS)
        vectors = math.ceil(TEST_VECTORS / (0.8 * snapshots)) if last else 0
        route = [(examples, 1 / beta if beta else math.inf)]
        return engine.walk(route, sweeps, monitor, snapshots, vectors)

    def _strays(self, seen: Snapshots, beta: float) -> bool:
        """Whether a further unit froze or a pair cancelled, unless most units are pinned."""
        cell = self.cell
        if beta == 0 or cell.always_right:
            return False
        frozen, cancelled = model.count_frozen(seen.R), model.count_cancelled(seen.q, cell.h)
        return bool((frozen > cell.pinned).any() or cancelled.any())


def _next_node(beta: float, target: float, sigma: float) -> float:
    """The next β. Where E hardly varies, it still decays as e^(−β), which bounds the step."""
    step = min(max(STEP / max(sigma, 1e-9), min(target, 1 + beta) / MAX_NODES), max(0.5, beta / 3))
    return min(target, beta + step)
