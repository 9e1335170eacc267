"""The long version of the suite's kill test: `python tests/benchmarks/kills.py`.

Each mode is run in child processes that get SIGKILL at random moments, until the run is done. After
every kill pandas must read each table, with no row twice; at the end the rows must be exactly those
of an undisturbed run.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.runs import assert_same_rows, run_mode, run_under_fire

KILLS = 20
SIZES = {
    "learning": {"sweeps": 60_000},
    "hysteresis": {"sweeps": 40_000},
    "anneal": {"sweeps": 30_000},
    "tempering": {"sweeps": 6000},
    "free-energy": {"sweeps": 15_000},
    "exact": {"N": 9, "alpha": [1, 2]},
    "pca": {"N": 200},
}


def main():
    rng, total = np.random.default_rng(0), 0
    for mode, size in SIZES.items():
        size = {**size, "samples": 6 if mode == "exact" else 24}
        expected, kills = run_mode(mode, **size), 0
        while kills < KILLS:
            with tempfile.TemporaryDirectory() as folder:
                out = Path(folder)
                kills += run_under_fire(mode, rng, KILLS - kills, 0.4, out=out, **size)
                assert_same_rows(run_mode(mode, out=out, **size), expected)
        total += kills
        print(f"{mode}: the same rows after {kills} kills", flush=True)
    print(f"{total} kills in all")


if __name__ == "__main__":
    main()
