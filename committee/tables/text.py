"""The rows of a CSV or TSV file as pandas splits them, each under its line in the file."""

import codecs
import csv
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from committee import checks
from committee.checks import counted
from committee.errors import InputError

HEADER_MENDS = (
    "If the header is further down, give the lines above it with `skip_rows`; if it was split "
    "wrongly, as that of a single column is, give `separator`; if it is garbled, `encoding`."
)

_BLOCK_CELLS = 100_000
_TEXT_AFTER_QUOTE = re.compile(r'(^|[,;\t]) *"[^",;\t]*"[^",;\t\n]')


@dataclass(frozen=True, kw_only=True)
class TextFormat:
    """How a CSV or TSV file is written, where pandas cannot tell. None is the default.

    Attributes:
        separator: one character, or "tab"; by default pandas detects it from the header.
        decimal: "." (the default) or ",".
        skip_rows: the lines above the header.
        encoding: by default UTF-8, with or without a BOM.
    """

    separator: str | None = None
    decimal: str | None = None
    skip_rows: int | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.separator in ("tab", "\\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError(
                f"`separator` must be one character, such as ';', or tab; not {self.separator!r}."
            )
        if self.decimal not in (None, ".", ","):
            raise InputError(f"`decimal` must be '.' or ','; not {self.decimal!r}.")
        if self.skip_rows is not None:
            checks.integer("skip_rows", self.skip_rows)
        try:
            "".encode("utf-8" if self.encoding is None else self.encoding)
        except (LookupError, UnicodeError):
            raise InputError(
                f"`encoding` {self.encoding!r} is unknown. Try cp1252 or utf-16."
            ) from None

    @property
    def codec(self) -> str:
        """Python's name for the encoding. Its plain utf-8 would keep a BOM as text."""
        name = codecs.lookup(self.encoding or "utf-8").name
        return "utf-8-sig" if name == "utf-8" else name


class _TooLong(str):
    """Stands in for a row with more cells than the header, and holds their count."""


def table_lines(path: Path, file: TextIO, skip_rows: int) -> range:
    """The lines from the header, which is the first one to hold anything, to the file's end."""
    for line, text in enumerate(file, 1):
        if line > skip_rows and text.strip(' \t\n,;"'):
            return range(line, line + 1 + sum(1 for _ in file))
    below = " below the lines that `skip_rows` leaves out" if skip_rows else ""
    raise InputError(f"{path} is empty{below}.")


def split(path: Path, file: TextIO, lines: range, separator: str | None) -> Iterator[pd.DataFrame]:
    """The header, and then blocks of rows. None pads a short row, and the index holds the lines."""
    line, width = lines.start, 0

    def long_row(cells: list[str]) -> list[str]:
        return cells[:width] if _is_empty(cells[width:]) else [_TooLong(len(cells))]

    _rewind(file, line)
    try:
        reader = pd.read_csv(
            file,
            sep=separator,
            engine="python",
            header=None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            on_bad_lines=long_row,
            iterator=True,
        )
        with suppress(StopIteration):
            while True:
                block = reader.get_chunk(max(_BLOCK_CELLS // width, 200) if width else 1)
                heights = [1 + "".join(filter(None, row)).count("\n") for row in block.values]
                block.index = line + np.cumsum([0, *heights])[:-1]
                line, width = line + sum(heights), block.shape[1]
                yield block
        if line != lines.stop:
            raise csv.Error("pandas passes over some rows with stray quotes")
    except (csv.Error, ValueError, StopIteration) as error:
        _rewind(file, lines.start)
        for line, text in enumerate(file, lines.start):
            if text.count('"') % 2 or _TEXT_AFTER_QUOTE.search(text):
                raise InputError(
                    f"{path}, line {line}: a quote is not closed, or closes inside a cell."
                ) from error
        raise InputError(f"{path} cannot be split into cells. {HEADER_MENDS}") from error


def whole_rows(
    path: Path, header: list[str], blocks: Iterable[pd.DataFrame], advice: str
) -> Iterator[pd.DataFrame]:
    """The blocks without their empty rows. A row that does not match the header is refused."""
    named = max(position for position, name in enumerate(header) if name)
    gaps, last = [], 0
    for block in blocks:
        full = np.array([not _is_empty(row) for row in block.to_numpy()], bool)
        gaps += block.index[~full].tolist()
        for line, row in zip(block.index[full], block.to_numpy()[full], strict=True):
            if (long := isinstance(row[0], _TooLong)) or row[named] is None:
                count = int(row[0]) if long else sum(cell is not None for cell in row)
                quote = "Put cells that hold the separator, such as decimal commas, in quotes."
                raise InputError(
                    f"{path}, line {line}: {counted(count, 'cell')}, but the header has "
                    f"{len(header)}. {quote if long else 'Mend that line.'}"
                    + ("" if last else f" {advice}")
                )
            last = line
        if full.any():
            yield block[full]
    if inner := [line for line in gaps if line < last]:
        warnings.warn(
            f"{path}: left out {counted(len(inner), 'empty row')} among the data, "
            f"the first on line {inner[0]}.",
            stacklevel=2,
        )


def _rewind(file: TextIO, line: int) -> None:
    file.seek(0)
    for _ in islice(file, line - 1):
        pass


def _is_empty(cells: Iterable[str | None]) -> bool:
    return not any(cell and not cell.isspace() for cell in cells)
