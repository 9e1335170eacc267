"""What it takes to redraw one figure."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import pandas as pd
from matplotlib.figure import Figure

from committee.runs import Run

Tables: TypeAlias = dict[str, pd.DataFrame]

_PRINTED_DIGITS = 3


@dataclass(frozen=True)
class Simulation:
    """A call of `simulate`: its keywords in the paper, and those that a quick run replaces."""

    simulate: Callable[..., Run]
    paper: Mapping[str, Any]
    reduced: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Recipe:
    """`tabulate` takes the run, if there is a `simulation`; `plot` takes its tables by name."""

    source: str
    tabulate: Callable[..., Tables]
    plot: Callable[..., Figure]
    simulation: Simulation | None = None


def beside_published(rows: pd.DataFrame, computed: str) -> pd.DataFrame:
    """Rows of `committee.published` with the column `computed`, and whether it rounds to theirs."""
    table = rows.rename(columns={"value": "published", computed: "computed"})
    rounded = [float(f"{value:.{_PRINTED_DIGITS}g}") for value in table["computed"]]
    table["agrees"] = table["published"] == rounded
    return table
