"""The numbers printed in the two papers, to be shown beside ours. No calculation uses them."""

import math
from importlib.resources import files

import pandas as pd

_TRANSITION = ["h", "kind", "frozen_from", "frozen_to"]


def published() -> pd.DataFrame:
    """One row a value: `paper, quantity, value`, what it refers to, and a `description`.

    A transition of the binary committee is named by `h, kind, frozen_from, frozen_to`, and a
    threshold of weighted PCA by `machine, lam, weight`. The other columns of a row are empty.
    """
    with (files("committee_data") / "published.csv").open("rb") as file:
        return pd.read_csv(file, dtype=dict.fromkeys(["h", "frozen_from", "frozen_to"], "Int64"))


def published_transitions(transitions: pd.DataFrame) -> pd.Series:
    """The paper's α̃ for each row of a `transitions` table; NaN where it gives none."""
    values = published().dropna(subset=_TRANSITION).set_index(_TRANSITION)["value"]
    found = transitions[_TRANSITION].join(values, on=_TRANSITION)["value"]
    return found.where(transitions["temperature"] == math.inf).rename("published")
