"""A first look at a run: means over samples. It reads part by part, so any size of run will do."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from committee.runs import Run

_POINT = ["h", "N", "pinned", "sweeps", "step", "temperature", "alpha", "alpha_tilde"]


def summarise(run: Run) -> pd.DataFrame:
    """For each point: `samples`, and the means of the measurements with their `_error`.

    Errors come from the scatter between samples. Runs with a `thermal` table also give `beta_f`,
    −log Z / N, and count the `unconverged` samples, which are in the means, and those that
    `left_branch`, which are not.
    """
    if "steps" in run.tables:
        keys, values = [*_POINT, "leg"], ["eps_g", "e_train"]
        chunks = run.chunks("steps", keys + values)
        return _means(
            (each.groupby([*keys, "sample_id"]).mean() for each in chunks), keys, values, []
        )

    def prepare(chunk: pd.DataFrame) -> pd.DataFrame:
        chunk["beta_f"] = -chunk.log_z / chunk.N
        chunk["unconverged"] = ~chunk.converged & ~chunk.left_branch
        chunk.loc[chunk.left_branch, values] = np.nan
        return chunk

    values = ["eps_g", "e_train", "beta_f"]
    chunks = run.chunks(
        "thermal", [*_POINT, "eps_g", "e_train", "log_z", "converged", "left_branch"]
    )
    return _means(map(prepare, chunks), _POINT, values, ["unconverged", "left_branch"])


def count_states(run: Run, step: int) -> pd.DataFrame:
    """How many `samples` of a walk end a step with so many `frozen` units and `cancelled` pairs."""
    last, keys = run.parameters["snapshots"] - 1, ["frozen", "cancelled"]
    counts = [
        chunk[(chunk.step == step) & (chunk.snapshot == last)].value_counts(keys)
        for chunk in run.chunks("steps", ["step", "snapshot", *keys])
    ]
    return pd.concat(counts).groupby(keys).sum().rename("samples").reset_index()


def count_failures(run: Run) -> Counter[str]:
    """How many samples failed each test of convergence somewhere, while on their branch."""
    counts: Counter[str] = Counter()
    for chunk in run.chunks("thermal", ["converged", "left_branch", "failed"]):
        rows = chunk[~chunk.converged & ~chunk.left_branch]
        tests = rows.assign(test=[names.split(",") for names in rows.failed]).explode("test")
        counts.update(tests.drop_duplicates(["sample_id", "test"]).test)
    return counts


def _means(
    chunks: Iterable[pd.DataFrame], keys: list[str], values: list[str], counts: list[str]
) -> pd.DataFrame:
    total: pd.DataFrame | None = None
    for chunk in chunks:
        squares = {f"{name}_square": chunk[name] ** 2 for name in values}
        known = {f"{name}_count": chunk[name].notna() for name in values}
        extended = chunk.assign(**squares, **known)
        sums = extended.groupby(keys)[[*values, *squares, *known, *counts]].sum()
        total = sums if total is None else total + sums
    if total is None:
        return pd.DataFrame(columns=[*keys, "samples", *values, *counts])
    result = total[["eps_g_count", *counts]].rename(columns={"eps_g_count": "samples"})
    for name in values:
        n = total[f"{name}_count"]
        result[name] = total[name] / n
        variance = (total[f"{name}_square"] / n - result[name] ** 2).clip(lower=0)
        result[f"{name}_error"] = np.sqrt(variance / (n - 1).where(n > 1))
    return result.reset_index()
