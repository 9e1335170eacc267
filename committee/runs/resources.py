"""The cores and the memory that this process may use, which in a batch job is not all there is."""

import os
from pathlib import Path

import psutil

from committee.errors import InputError


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def available_memory() -> int:
    """Free bytes, or the limit of the control group (a container, a SLURM job) if that is less."""
    limits = [psutil.virtual_memory().available]
    membership = Path("/proc/self/cgroup")
    for line in membership.read_text().splitlines() if membership.exists() else []:
        group = Path(line.split(":", 2)[2].lstrip("/"))
        for level in (group, *group.parents):
            for name in (f"{level}/memory.max", f"memory/{level}/memory.limit_in_bytes"):
                path = Path("/sys/fs/cgroup", name)
                if os.access(path, os.R_OK) and (text := path.read_text().strip()).isdigit():
                    limits.append(int(text))
    return min(limits)


def require_memory(needed: int, what: str, mend: str) -> None:
    """Refuse at once what would not fit."""
    available = available_memory()
    if needed > available:
        raise InputError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB "
            f"is available. {mend}"
        )


def count_workers(asked: int | None, samples: int, memory_each: int) -> int:
    """The workers asked for, or by default as many as the cores and the memory allow."""
    require_memory(memory_each, "One sample", "Lower `N`, the load or the number of points.")
    if asked is None:
        return max(1, min(cores(), samples, available_memory() // max(memory_each, 1)))
    workers = max(1, min(asked, samples))
    require_memory(workers * memory_each, f"A run on {workers} workers", "Lower `workers`.")
    return workers
