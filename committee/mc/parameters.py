"""A Monte Carlo request, checked once and with its defaults filled in."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from committee import checks
from committee.errors import InputError
from committee.mc import limits, points

SWAP_EVERY = 1
"""The interval that gives most round trips for a second of CPU; see tests/benchmarks."""

# What each protocol takes, besides the model, the load, `pin` and `seed`.
_TAKES = {
    "learning": {"sweeps", "snapshots", "start"},
    "hysteresis": {"sweeps", "snapshots", "start"},
    "anneal": {"sweeps", "snapshots", "start"},
    "tempering": {"sweeps", "start", "ladder", "swap_every"},
    "free-energy": {"sweeps"},
    "exact": set(),
}
PROTOCOLS = tuple(_TAKES)
_SWEEPS = {"learning": 1000, "hysteresis": 1000, "anneal": 1000, "tempering": 20_000}


@dataclass(frozen=True)
class Parameters:
    """All that fixes a run's rows. What does not apply to the protocol is None."""

    protocol: str
    h: tuple[int, ...]
    N: tuple[int, ...]
    T: tuple[float, ...]
    alpha: tuple[float, ...] | None
    alpha_tilde: tuple[float, ...] | None
    ladder: str | None
    sweeps: tuple[int, ...] | None
    snapshots: int | None
    swap_every: int | None
    start: str | None
    pin: tuple[int, ...] | None
    """None for the free energy's default: every branch of each h."""
    seed: int

    @property
    def loads(self) -> tuple[float, ...]:
        return self.alpha or self.alpha_tilde or ()

    def sweeps_for(self, h: int, N: int) -> tuple[int, ...]:
        """An integration's default is longer for small networks, which hop between phases."""
        if self.sweeps is None and self.protocol == "free-energy":
            return (max(300, round(200_000 // (h * N), -2)),)
        return self.sweeps or (0,)

    @property
    def along_temperature(self) -> bool:
        """Whether a protocol's list runs through the temperatures, and not through the loads."""
        return self.protocol == "anneal" or self.ladder == "temperature"


def check_parameters(protocol: str, h: Any, N: Any, T: Any, seed: Any, **given: Any) -> Parameters:
    """Check a request, in which None stands for the default."""
    checks.choice("protocol", protocol, PROTOCOLS)
    given = {name: value for name, value in given.items() if value is not None}
    for name in sorted(given.keys() - _TAKES[protocol] - {"alpha", "alpha_tilde", "pin"}):
        mode = "a learning curve" if protocol == "learning" else f"`{protocol.replace('-', '_')}`"
        raise InputError(f"`{name}` has no effect on {mode}; leave it out.")

    h = checks.grid("h", h, checks.odd, most=limits.MAX_H)
    N = checks.grid("N", N, checks.odd, most=limits.MAX_N)
    T = checks.grid("T", T, checks.number, infinite=True, repeats=protocol == "anneal")
    _check_temperatures(protocol, T)
    loads: dict[str, tuple[float, ...]] = {
        name: checks.grid(name, given[name], checks.number)
        for name in ("alpha", "alpha_tilde")
        if name in given
    }
    ladder = _choose_ladder(given.get("ladder"), T, loads) if protocol == "tempering" else None
    loads = _check_loads(protocol, ladder, max(h), max(N), T, loads)

    takes = _TAKES[protocol]
    sweeps = snapshots = swap_every = start = pin = None
    if "sweeps" in given or protocol in _SWEEPS:
        asked = given.get("sweeps", _SWEEPS.get(protocol))
        sweeps = checks.grid("sweeps", asked, checks.integer, least=1, most=limits.MAX_SWEEPS)
        if "snapshots" in takes:
            snapshots = _share_of_sweeps("snapshots", given, 1, sweeps, limits.MAX_SNAPSHOTS)
        if "swap_every" in takes:
            swap_every = _share_of_sweeps(
                "swap_every", given, SWAP_EVERY, sweeps, limits.MAX_SWAP_EVERY
            )
    if "start" in takes:
        starts = ("both", "random", "teacher") if ladder else ("random", "teacher")
        start = checks.choice("start", given.get("start", starts[0]), starts)
    if "pin" in given or protocol != "free-energy":
        pin = checks.grid("pin", given.get("pin", 0), checks.integer)
        limits.check_pin(max(pin), min(h))

    alpha, alpha_tilde = loads.get("alpha"), loads.get("alpha_tilde")
    seed = checks.integer("seed", seed)
    return Parameters(
        protocol,
        h,
        N,
        T,
        alpha,
        alpha_tilde,
        ladder,
        sweeps,
        snapshots,
        swap_every,
        start,
        pin,
        seed,
    )


def _share_of_sweeps(
    name: str, given: dict[str, Any], default: int, sweeps: tuple[int, ...], most: int
) -> int:
    value = checks.integer(name, given.get(name, min(default, *sweeps)), least=1, most=most)
    if value > min(sweeps):
        raise InputError(f"`{name}` {value} is more than `sweeps` {min(sweeps)}; lower it.")
    return value


def _check_temperatures(protocol: str, T: tuple[float, ...]) -> None:
    if protocol == "free-energy" and min(T) < 0.001:
        raise InputError(
            f"`free_energy` integrates up to 1/T, so `T` must be at least 0.001, not {min(T):g}. "
            "`tempering` and `exact` reach T = 0."
        )
    if protocol == "anneal" and T in ((0,), (math.inf,)):
        raise InputError(
            f"`anneal` cannot go from T = inf to `T` {T[0]:g} in even steps of 1/T. "
            "Give the temperatures to walk, such as 2:0:-0.1."
        )


def _choose_ladder(ladder: Any, T: tuple[float, ...], loads: dict[str, tuple[float, ...]]) -> str:
    if ladder is not None:
        return checks.choice("ladder", ladder, ("temperature", "examples"))
    several_loads = any(len(values) > 1 for values in loads.values())
    if len(T) > 1 and several_loads:
        raise InputError(
            "Both `T` and the load have several values. Say which is the ladder: "
            "`ladder` temperature or `ladder` examples. The other is scanned."
        )
    if len(T) == 1 and loads and not several_loads:
        raise InputError(
            "One temperature and one load make a ladder with one rung. Give several values of `T` "
            "or of the load, or name a `ladder` to have it built up to this point."
        )
    return "temperature" if len(T) > 1 else "examples"


def _check_loads(
    protocol: str,
    ladder: str | None,
    h: int,
    N: int,
    T: tuple[float, ...],
    loads: dict[str, tuple[float, ...]],
) -> dict[str, tuple[float, ...]]:
    """The load grid under its name, `alpha` or `alpha_tilde`."""
    fixed_examples = protocol == "anneal" or ladder == "temperature"
    if len(loads) == 2:
        raise InputError("Give the load as `alpha` or as `alpha_tilde`, not as both.")
    if "alpha_tilde" in loads and fixed_examples:
        what = "`anneal`" if protocol == "anneal" else "A ladder in temperature"
        raise InputError(
            f"{what} keeps the examples fixed while T changes, so `alpha_tilde` = α/T cannot be "
            "set. Give `alpha`."
        )
    if "alpha_tilde" in loads and not 0 < min(T) <= max(T) < math.inf:
        raise InputError("`alpha_tilde` = α/T needs `T` above 0 and finite. Give `alpha` instead.")
    loads = loads or _default_loads(protocol, fixed_examples, h, N, T)

    [(name, values)] = loads.items()
    if protocol == "hysteresis" and len(values) < 2:
        raise InputError(f"`hysteresis` needs several loads, such as `{name}` 0.5:8:0.5.")
    if protocol in ("learning", "hysteresis") and len({a < b for a, b in pairwise(values)}) > 1:
        raise InputError(f"`{name}` is walked in its order, so it must only rise or only fall.")
    if ladder and (min(T) == math.inf if ladder == "temperature" else max(values) == 0):
        raise InputError(
            "This ladder would have one rung, since T = inf or a load of 0 is where every ladder "
            "begins. Ask for a finite `T` and a load above 0."
        )
    return loads


def _default_loads(
    protocol: str, fixed_examples: bool, h: int, N: int, T: tuple[float, ...]
) -> dict[str, tuple[float, ...]]:
    """Loads that reach past the transitions: a grid, or one load for the coldest temperature."""
    walked = "snapshots" in _TAKES[protocol]
    top = points.top_load(h, N, walked)
    alpha = max(points.top_alpha(top, each) for each in ([min(T)] if fixed_examples else T))
    if alpha * N > limits.MAX_EXAMPLES:
        raise InputError(
            f"At this `T` and `N` the transitions lie past the limit of {limits.MAX_EXAMPLES:,} "
            "examples, so there is no default load. Give `alpha`."
        )
    if fixed_examples:
        return {"alpha": (float(math.ceil(alpha - 1e-9)),)}
    name, values = points.default_loads(top, T, 0.25 if walked else 0.5)
    return {name: tuple(values)}
