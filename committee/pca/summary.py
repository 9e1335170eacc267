"""A run's means over samples, and the theory to hold them against."""

import numpy as np
import pandas as pd

from committee.runs import Run
from committee.theory.pca import WEIGHTS, curves
from committee.theory.pca.finite_k import MAX_ALPHA
from committee.theory.pca.tables import MIN_ALPHA

THEORY_KEYS = ["K", "machine", "lam", "weight", "hebb"]
CURVE_KEYS = [*THEORY_KEYS, "N", "method"]
_MEASURED = ["r", "rho", "eps_g"]
_MOST_THEORIES, _THEORY_POINTS = 8, 40


def summarise(run: Run) -> pd.DataFrame:
    """One row for each curve and α.

    Besides the keys: `samples`, the means `r`, `rho` and `eps_g` with their standard errors
    (`rho_error` and so on; NaN for one sample), and `K_found`, the samples that estimated K rightly
    (NaN for plain descent).
    """
    rows = run.read("curves", [*CURVE_KEYS, "alpha", *_MEASURED, "K_estimate"])
    rows["K_found"] = (rows["K_estimate"] == rows["K"]).astype(float)
    rows["K_found"] = rows["K_found"].where(rows["K_estimate"].notna())
    groups = rows.groupby([*CURVE_KEYS, "alpha"], sort=False)
    parts = [
        groups.size().rename("samples"),
        groups[_MEASURED].mean(),
        groups[_MEASURED].sem().add_suffix("_error"),
        groups["K_found"].sum(min_count=1),
    ]
    return pd.concat(parts, axis=1).reset_index()


def theory_for(means: pd.DataFrame, also: list[float] | None = None) -> pd.DataFrame | None:
    """The theory of weighted PCA over the range of `means`, and at the α in `also`.

    It covers the first eight combinations with a named weight; None if there is none.
    """
    named = means.loc[means["weight"].isin(WEIGHTS), THEORY_KEYS].drop_duplicates()
    low, high = means["alpha"].min(), min(means["alpha"].max(), MAX_ALPHA)
    if named.empty or low > high:
        return None
    grid = (
        np.linspace(np.sqrt(max(low / 2, 1.5 * MIN_ALPHA)), np.sqrt(high), _THEORY_POINTS)[:-1] ** 2
    )
    alphas = sorted({*grid, high, *(alpha for alpha in also or () if alpha <= high)})
    rows = named.head(_MOST_THEORIES).to_dict("records")
    return pd.concat([curves(**keys, alpha=alphas) for keys in rows], ignore_index=True)
