"""What happens as the load grows: first-order transitions, instabilities and spinodals."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.optimize import brentq

from committee.errors import RunError
from committee.theory.binary.continuation import MAX_LOAD
from committee.theory.binary.one_branch import Branch, branch
from committee.theory.binary.orthants import Array

_SCAN = 200


@dataclass(frozen=True)
class Event:
    """One row of `transitions`, with the load as a drive."""

    drive: float
    kind: str
    before: Branch
    after: Branch
    stable: bool
    mode: str = ""


@lru_cache(maxsize=256)
def events(h: int, T: float, nodes: int) -> tuple[Event, ...]:
    """Every event up to `MAX_LOAD`, in order of load."""
    family = [branch(h, frozen, T, nodes=nodes) for frozen in range((h + 1) // 2 + 1)]
    found = _first_order(family)
    for one in family:
        found += [
            Event(change.drive, "instability", one, one, change.stable, change.mode)
            for change in one.stability_changes
        ]
        if one.end <= MAX_LOAD:
            found.append(Event(one.end, "spinodal", one, one, _stable(one.end, one)))
    return tuple(sorted(found, key=lambda event: event.drive))


def _stable(drive: float, *branches: Branch) -> bool:
    return all(one.stable(np.asarray(drive)) for one in branches)


def _first_order(family: list[Branch]) -> list[Event]:
    """Walk along the lowest βf, each time to the first branch that crosses it."""
    found: list[Event] = []
    current, drive = family[0], 0.0
    while current is not family[-1]:
        start, drive, after = drive, min(current.end, MAX_LOAD), None
        for rival in family[current.frozen + 1 :] + family[: current.frozen]:
            if (crossing := _crossing(current, rival, start, min(drive, rival.end))) is not None:
                drive, after = crossing, rival
        if after is None:
            raise RunError(
                f"The solver found no transition out of the state of h = {current.h} with "
                f"{current.frozen} frozen units. No result is given. Try a smaller `h`."
            )
        found.append(Event(drive, "first_order", current, after, _stable(drive, current, after)))
        current = after
    return found


def _crossing(current: Branch, rival: Branch, start: float, stop: float) -> float | None:
    """The first drive between `start` and `stop` at which `rival` falls below `current`."""

    def excess(drive: Array) -> Array:
        return rival.state(drive).beta_f - current.state(drive).beta_f

    if stop <= start:
        return None
    drives = np.expm1(np.linspace(np.log1p(start), np.log1p(stop), _SCAN))
    below = np.flatnonzero(excess(drives[1:]) < 0)
    return brentq(excess, *drives[below[0] : below[0] + 2]) if below.size else None
