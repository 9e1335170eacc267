"""Which columns of a table are the inputs and the target, and their values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from committee.errors import InputError
from committee.tables.cells import Reader, target_values
from committee.tables.names import listed, quoted
from committee.tables.sources import Source, opened
from committee.tables.text import TextFormat

TASKS = ("regression", "classification")

_INDEX_NAMES = ("", "Unnamed: 0")
"""What pandas and R leave above the row numbers that they write."""


@dataclass(frozen=True)
class Table:
    """What was read: `columns` names, of which `left_out` are neither `inputs` nor the target."""

    inputs: pd.DataFrame
    columns: int
    left_out: tuple[str, ...]


@dataclass(frozen=True)
class LabelledTable(Table):
    """A table with a target. `indexed` says that a first column of row numbers was passed over."""

    target: pd.Series
    task: str
    indexed: bool


def read_labelled(
    path: str | Path,
    form: TextFormat,
    target: str,
    drop: Iterable[str],
    task: str | None,
    most_inputs: int,
) -> LabelledTable:
    """A table to learn from: its inputs are all named columns but `target` and those to `drop`."""
    with opened(path, form) as source:
        header = source.header
        if not source.names.positions(target):
            raise InputError(
                f"`target`: {source.path} has no column {quoted(target)}. {source.advice}"
            )
        goal = _only(source, target)
        dropped = _dropped(source, drop) | (source.index - {goal})
        if goal in dropped:
            raise InputError(f"`drop` names the target, {quoted(header[goal])}. Take it out.")
        indexed = header[0] in _INDEX_NAMES and goal != 0
        inputs = [
            position
            for position, name in enumerate(header)
            if name and position != goal and position not in dropped and (position or not indexed)
        ]
        if not inputs:
            raise InputError(f"{source.path} has no column left to predict the target from.")
        if len(inputs) > most_inputs:
            raise InputError(
                f"A model is limited to {most_inputs:,} input columns; {source.path} has "
                f"{len(inputs):,}. Leave some out with `drop`."
            )
        names = [header[_only(source, header[position])] for position in inputs]
        reader = Reader(source, form.decimal)
        cells = reader.read(inputs, goal)
        values, task = target_values(reader, cells, header[goal], task)
    return LabelledTable(
        inputs=pd.DataFrame(cells.inputs, columns=names, copy=False),
        columns=sum(map(bool, header)),
        left_out=tuple(header[position] for position in sorted(dropped)),
        target=pd.Series(values, name=header[goal], dtype=values.dtype),
        task=task,
        indexed=indexed,
    )


def read_inputs(path: str | Path, form: TextFormat, names: Sequence[str]) -> Table:
    """The columns with these `names`, in their order, wherever they stand in the table."""
    with opened(path, form) as source:
        missing = [name for name in names if not source.names.positions(name)]
        if missing:
            raise InputError(
                f"{source.path} lacks the model's column{'s' * (len(missing) > 1)} "
                f"{listed(missing)}. {source.advice}"
            )
        inputs = [_only(source, name) for name in names]
        positions, uses = np.unique(inputs, return_counts=True)
        if uses.max() > 1:
            shared = positions[uses.argmax()]
            rivals = [name for name, at in zip(names, inputs, strict=True) if at == shared]
            raise InputError(
                f"The model needs the columns {listed(rivals)}, which differ only in letter case, "
                f"and {source.path} has only {quoted(source.header[shared])}."
            )
        cells = Reader(source, form.decimal).read(inputs)
    used = set(inputs)
    return Table(
        inputs=pd.DataFrame(cells.inputs, columns=list(names), copy=False),
        columns=sum(map(bool, source.header)),
        left_out=tuple(name for at, name in enumerate(source.header) if name and at not in used),
    )


def holds_columns(path: Path, form: TextFormat, names: Sequence[str]) -> bool:
    """Whether the file at `path` is a table with all these columns."""
    try:
        with opened(path, form) as source:
            return all(map(source.names.positions, names))
    except InputError:
        return False


def _only(source: Source, name: str) -> int:
    """The position of the one column called `name`."""
    positions = source.names.positions(name)
    if len(positions) > 1:
        first, second = positions[:2]
        raise InputError(
            f"{source.path}: the name {quoted(name)} fits both column {first + 1}, "
            f"{quoted(source.header[first])}, and column {second + 1}, "
            f"{quoted(source.header[second])}. Give each column a name of its own."
        )
    return positions[0]


def _dropped(source: Source, drop: Iterable[str]) -> set[int]:
    """Each item of `drop` is a column's name, or failing that a list of names with commas."""
    dropped: set[int] = set()
    for item in [drop] if isinstance(drop, str) else drop:
        for name in [item] if source.names.positions(item) else filter(str.strip, item.split(",")):
            if not (positions := source.names.positions(name)):
                raise InputError(
                    f"`drop`: {source.path} has no column {quoted(name)}. "
                    f"Its columns are {listed(filter(None, source.header), 20)}."
                )
            dropped.update(positions)
    return dropped
