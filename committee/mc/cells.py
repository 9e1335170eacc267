"""A scan is a list of cells: each is one network and the points that it visits."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import product

from committee.errors import InputError
from committee.mc import limits
from committee.mc.engine import Engine, block_nanoseconds
from committee.mc.parameters import Parameters
from committee.mc.points import COOLING_STEPS, Point, cooling, legs, make_point
from committee.runs.monitor import Monitor


@dataclass(frozen=True, eq=False)
class Cell:
    """One combination of the scanned values. It gives the rows that it would give if run alone."""

    run: Parameters
    run_id: str
    h: int
    N: int
    pinned: int
    sweeps: int
    points: tuple[Point, ...]
    legs: tuple[str, ...]

    @property
    def examples(self) -> int:
        """The most examples at any point."""
        return max(point.examples for point in self.points)

    @property
    def always_right(self) -> bool:
        """Whether the pinned units are a majority, so that E = 0 whatever the others do."""
        return 2 * self.pinned > self.h

    @property
    def cost(self) -> float:
        """In rough proportion to the time that a sample takes."""
        blocks = (0.1 if self.always_right else self.h - self.pinned) * max(self.sweeps, 1)
        return blocks * len(self.points) * block_nanoseconds(self.N, self.examples // 2)

    def start_engine(self, sample_id: int, start: str, monitor: Monitor, *key: float) -> Engine:
        """A chain on the sample's teacher and examples. Its own streams also depend on `key`."""
        seed = self.run.seed
        key = (self.N, sample_id, self.h, self.pinned, self.sweeps, start == "teacher", *key)
        engine = Engine(self.h, self.N, self.examples, self.pinned, seed, *key)
        engine.draw_problem(seed, sample_id, lambda: monitor.tick(0.0, lambda: monitor.saved))
        if start == "random":
            engine.randomise(seed, *key)
        return engine


def make_cells(run: Parameters, run_id: str) -> list[Cell]:
    """Every combination of h, N, pinned units, sweeps and whichever of T and load is not walked."""
    networks = [(h, pinned) for h in run.h for pinned in run.pin or range(h // 2 + 2)]
    cooled = run.protocol == "anneal" and len(run.T) == 1
    sizes = len(networks), len(run.N), len(run.sweeps or [0]), len(run.loads)
    count = math.prod(sizes) * (COOLING_STEPS + 1 if cooled else len(run.T))
    if count > limits.MAX_POINTS:
        raise InputError(
            f"This scan has {count:,} points for each sample, and the limit is "
            f"{limits.MAX_POINTS:,}. Split it into several runs."
        )

    @cache
    def routes(N: int) -> list[tuple[tuple[Point, ...], tuple[str, ...]]]:
        if run.along_temperature:
            T = cooling(run.T[0]) if cooled else run.T
            names = tuple(legs([-each for each in T], "cooling", "heating"))
            return [(tuple(make_point(N, each, load) for each in T), names) for load in run.loads]
        loads = run.loads + (run.loads[-2::-1] if run.protocol == "hysteresis" else ())
        names = tuple(legs(loads, "up", "down"))
        lists = [tuple(make_point(N, T, load, not run.alpha) for load in loads) for T in run.T]
        if run.protocol == "exact":  # one enumeration serves every temperature
            lists = [tuple(point for points in lists for point in points)]
        return [(points, names) for points in lists]

    return [
        Cell(run, run_id, h, N, pinned, count, points, names)
        for (h, pinned), N in product(networks, run.N)
        for count in run.sweeps_for(h, N)
        for points, names in routes(N)
    ]
