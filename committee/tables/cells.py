"""From a source's raw cells to numbers and labels. A cell that is neither is refused by name."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from committee.checks import counted
from committee.errors import InputError
from committee.tables.names import quoted, tidy
from committee.tables.sources import Source

_COMMA_NUMBER = re.compile(r"[+-]?[\d.]*,\d+([eE][+-]?\d+)?")
_SWAP_MARKS = str.maketrans(",.", ".,")


@dataclass(frozen=True)
class Cells:
    """The `inputs` (rows, columns) as numbers, the `target` as written, and each row's line."""

    inputs: np.ndarray
    target: pd.Series | None
    lines: np.ndarray


class Reader:
    """Reads the columns of a `source`, whose numbers may have a `decimal` comma."""

    def __init__(self, source: Source, decimal: str | None):
        self.source, self._comma = source, decimal == ","

    def read(self, inputs: Sequence[int], target: int | None = None) -> Cells:
        """The columns at these positions. A target among them means that columns can be dropped."""
        header = self.source.header
        nameless = [position for position, name in enumerate(header) if position and not name]
        numbers, targets = [], []
        lines: list[np.ndarray] = []
        for block in self.source.blocks:
            places = block.index.to_numpy()
            for position in nameless:
                self._require_empty(block.iloc[:, position], position)
            values = self.numbers(block.iloc[:, list(inputs)])
            if not np.isfinite(values).all():
                row, column = np.argwhere(~np.isfinite(values))[0]
                cell, name = block.iat[row, inputs[column]], header[inputs[column]]
                mend = "Inputs must be numbers: mend the cell"
                if not lines and row == 0 and np.isnan(values[0]).all():
                    mend += ", or remove the row if it holds units or a second header"
                mend += "." if target is None else ", or leave the column out with `drop`."
                raise self.fault(cell, name, places[row], mend)
            numbers.append(values)
            lines.append(places)
            if target is not None:
                column = block.iloc[:, target]
                targets.append(column.astype("string[pyarrow]") if _is_text(column) else column)
        if not sum(map(len, lines)):
            raise InputError(f"{self.source.path} has a header but no rows.")
        return Cells(
            numbers[0] if len(numbers) == 1 else np.concatenate(numbers),
            pd.concat(targets, ignore_index=True) if targets else None,
            np.concatenate(lines),
        )

    def numbers(self, cells: pd.DataFrame) -> np.ndarray:
        """Cells as float64, with NaN for each that is not a number."""
        values = np.empty(cells.shape)
        for position, (_, column) in enumerate(cells.items()):
            if column.dtype.kind in "biuf":
                values[:, position] = column.to_numpy(float, na_value=np.nan)
            else:
                values[:, position] = np.fromiter(map(self._number, column.tolist()), float)
        return values

    def fault(self, cell: Any, name: str, line: int, mend: str) -> InputError:
        """The error for a `cell` that should have been a finite number."""
        if is_blank(cell):
            what, mend = "is empty", "Fill it in, or remove the row; none is left out silently."
        elif math.isinf(self._number(cell)):
            what, mend = f"is {quoted(cell)}, which is infinite", "Mend it, or remove the row."
        else:
            what = f"is {quoted(cell)}, which is not a number"
            if self._comma and "." in str(cell) and _COMMA_NUMBER.match(f"{cell},0".strip()):
                mend = "With `decimal` ',' a number may hold no point."
            elif self.source.place == "line" and _COMMA_NUMBER.fullmatch(str(cell).strip()):
                mend = "For decimal commas give `decimal` ','; remove any thousands separators."
        return InputError(f"{self.where(line)}, column {quoted(name)}: the cell {what}. {mend}")

    def where(self, line: int) -> str:
        return f"{self.source.path}, {self.source.place} {line}"

    def _number(self, cell: Any) -> float:
        if isinstance(cell, str):
            if "_" in cell:  # Python reads 2024_01 as a number
                return math.nan
            cell = (cell.translate(_SWAP_MARKS) if self._comma else cell).replace("−", "-")
        try:
            return float(cell)
        except (TypeError, ValueError):
            return math.nan

    def _require_empty(self, column: pd.Series, position: int) -> None:
        for line, cell in column.items():
            if not is_blank(cell):
                raise InputError(
                    f"{self.where(line)}: column {position + 1} holds {quoted(cell)}, but has no "
                    "name. Name it, or mend the line if its cells are shifted. If the header is "
                    "further down, give the lines above it with `skip_rows`."
                )


def target_values(
    reader: Reader, cells: Cells, name: str, task: str | None
) -> tuple[np.ndarray, str]:
    """The target as numbers or as two labels, and the task: classification if it has two values."""
    assert cells.target is not None
    try:
        codes, uniques = pd.factorize(cells.target, use_na_sentinel=False)
    except TypeError:
        raise InputError(
            f"The target {quoted(name)} must hold a number or a label a row."
        ) from None
    spellings = np.array(uniques.tolist(), object)
    first_lines = cells.lines[np.unique(codes, return_index=True)[1]]
    numbers = reader.numbers(pd.DataFrame({name: uniques}))[:, 0]
    numeric = np.isfinite(numbers)
    for index in np.flatnonzero(~numeric):
        if is_blank(spellings[index]):
            raise reader.fault(None, name, first_lines[index], "")

    # 1 and 1.0 are one value, unless nothing else tells two classes apart.
    by_number = numeric.all() and len(spellings) > 2
    kinds, _ = pd.factorize(numbers if by_number else np.array([tidy(str(s)) for s in spellings]))
    leaders = np.unique(kinds, return_index=True)[1]
    if len(leaders) == 1:
        raise InputError(
            f"The target {quoted(name)} has one class only: it is {quoted(spellings[0])} from "
            f"{reader.source.place} {first_lines[0]} to the end. There is nothing to learn."
        )
    if task is None:
        commas = any(_COMMA_NUMBER.fullmatch(str(s).strip()) for s in spellings[~numeric][:10])
        measured = commas or numeric.sum() > 2 or numeric[codes].mean() > 0.5
        task = "regression" if measured and len(leaders) > 2 else "classification"
    if task == "regression":
        if not numeric.all():
            index = np.argmin(numeric)
            mend = "The target must hold numbers, or labels of two classes."
            raise reader.fault(spellings[index], name, first_lines[index], mend)
        return numbers[codes], task

    counts = np.bincount(kinds[codes])
    if len(leaders) > 2 or counts.min() < 2:
        shown = "; ".join(
            f"{quoted(spellings[index])} in {counted(count, 'row')}, from "
            f"{reader.source.place} {first_lines[index]}"
            for index, count in zip(leaders[:5], counts, strict=False)
        )
        raise InputError(
            f"The target {quoted(name)} has {len(leaders):,} classes: {shown}"
            f"{'; …' if len(leaders) > 5 else '.'} A classifier takes two, each spelled one way "
            "and in two rows or more."
        )
    return _labels(spellings[leaders].tolist(), reader.source.place == "line")[kinds[codes]], task


def is_blank(cell: Any) -> bool:
    return not cell.strip() if isinstance(cell, str) else pd.isna(cell) is True


def _is_text(column: pd.Series) -> bool:
    return column.dtype == object and pd.api.types.infer_dtype(column) == "string"


def _labels(pair: list[Any], from_text: bool) -> np.ndarray:
    """Two labels, such that writing them gives what was read: 1 becomes a number, but not 01."""
    if not any(isinstance(label, int | float) for label in pair):
        pair = [str(label).strip() if from_text else str(label) for label in pair]
        if not (from_text and all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", text) for text in pair)):
            return np.array(pair, object)
        pair = [int(text) for text in pair]
    return np.array(pair)
