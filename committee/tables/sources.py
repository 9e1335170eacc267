"""A table's file as a header and blocks of raw cells, each row with its true line."""

import codecs
import csv
import re
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from committee import checks
from committee.errors import InputError
from committee.runs.resources import require_memory
from committee.tables.names import Names, counted, folded, listed, quoted

MAX_ROWS, MAX_TABLE_COLUMNS = 10_000_000, 10_000
PARQUET = (".parquet", ".pq")

_SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")
_ARCHIVES = (".gz", ".zip", ".bz2", ".xz", ".zst")
_BLOCK_CELLS = 100_000
_TEXT_AFTER_QUOTE = re.compile(r'(^|[,;\t]) *"[^",;\t]*"[^",;\t\n]')
_HEADER_MENDS = (
    "If the header is further down, give the lines above it with `skip_rows`; "
    "if it was split wrongly, as that of a single column is, give `separator`."
)


@dataclass(frozen=True, kw_only=True)
class TextFormat:
    """How a CSV or TSV file is written, where pandas cannot tell. None is the default.

    Attributes:
        separator: one character, or "tab"; by default pandas detects it from the header.
        decimal: "." (the default) or ",".
        skip_rows: the lines above the header.
        encoding: by default UTF-8.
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
            checks.integer("skip_rows", self.skip_rows, most=MAX_ROWS)
        try:
            "".encode("utf-8" if self.encoding is None else self.encoding)
        except (LookupError, UnicodeError):
            raise InputError(
                f"`encoding` {self.encoding!r} is unknown. Try utf-8, cp1252 or utf-16."
            ) from None


class Source(ABC):
    """An open table. `header` holds its names without outer spaces, "" where there is none."""

    place: str
    """What messages call a row's number."""

    def __init__(self, path: Path, header: list[str], rows: int):
        if len(header) > MAX_TABLE_COLUMNS:
            raise InputError(
                f"A table is limited to {MAX_TABLE_COLUMNS:,} columns; {path} has {len(header):,}."
            )
        if rows > MAX_ROWS:
            raise InputError(f"A table is limited to {MAX_ROWS:,} rows; {path} has {rows:,}.")
        require_memory(32 * rows * len(header), str(path), "Use a part of its rows.")
        self.path, self.header = path, [name.strip() for name in header]
        self.names = Names(self.header)

    @abstractmethod
    def blocks(self) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
        """The rows that are not empty, a block at a time, and the number of each."""

    def listing(self) -> str:
        return f"Its columns are {listed(filter(None, self.header), 20)}."

    def advice(self, name: str) -> str:
        """What to tell a user who looked for the column `name` in vain."""
        return self.listing()


class _Parquet(Source):
    place = "row"

    def __init__(self, path: Path):
        dataset = pq.ParquetDataset(path)
        index = (dataset.schema.pandas_metadata or {}).get("index_columns", [])
        self._columns = [name for name in dataset.schema.names if name not in index]
        super().__init__(path, self._columns, sum(part.count_rows() for part in dataset.fragments))

    def blocks(self) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
        frame = pd.read_parquet(self.path, columns=self._columns)
        yield frame, np.arange(1, len(frame) + 1)


class _TooLong(str):
    """Stands in for a row with more cells than the header, and holds their count."""


class _Text(Source):
    place = "line"

    def __init__(self, path: Path, file: TextIO, form: TextFormat):
        self.path, self._file = path, file
        self._last_line = _count_lines(file)
        self._line, start = 1, file.tell()
        while (text := file.readline()) and (self._line <= (form.skip_rows or 0) or text.isspace()):
            self._line, start = self._line + 1, file.tell()
        if not text:
            below = " below the lines that `skip_rows` leaves out" if form.skip_rows else ""
            raise InputError(f"{path} is empty{below}.")
        if "\0" in text:
            raise InputError(
                f"{path} is not plain text. If it is UTF-16, give `encoding` utf-16-le."
            )
        file.seek(start)
        self._width = 0
        with self._parsing():
            self._reader = pd.read_csv(
                file,
                sep=form.separator,
                engine="python",
                header=None,
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                on_bad_lines=self._long_row,
                iterator=True,
            )
        while (block := self._next(1)) is not None and _is_empty(block[0][0]):
            pass
        if block is None:
            raise InputError(f"{path} is empty.")
        self._width, self._header_line = block[0].shape[1], int(block[1][0])
        super().__init__(
            path, [name or "" for name in block[0][0]], self._last_line - self._header_line
        )

    def blocks(self) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
        named = max(position for position, name in enumerate(self.header) if name)
        gaps: list[int] = []
        last = 0
        while (block := self._next(max(_BLOCK_CELLS // self._width, 200))) is not None:
            cells, lines = block
            full = np.array([not _is_empty(row) for row in cells], bool)
            gaps += lines[~full].tolist()
            cells, lines = cells[full], lines[full]
            for row, line in zip(cells, lines, strict=True):
                if isinstance(row[0], _TooLong) or row[named] is None:
                    raise self._ragged(row, line, first=not last)
                last = line
            if len(cells):
                yield pd.DataFrame(cells, dtype=object), lines
        if self._line <= self._last_line:  # pandas passes over some rows with stray quotes
            raise self._unsplittable(self._header_line)
        if inner := [line for line in gaps if line < last]:
            warnings.warn(
                f"{self.path}: left out {counted(len(inner), 'empty row')} among the data, "
                f"the first on line {inner[0]}.",
                stacklevel=2,
            )

    def advice(self, name: str) -> str:
        word = re.compile(rf"(?<!\w){re.escape(folded(name))}(?!\w)")
        self._file.seek(0)
        for above, text in enumerate(islice(self._file, self._header_line + 30)):
            if above >= self._header_line and name.strip() and word.search(folded(text)):
                return (
                    f"{self._as_read()} Line {above + 1} holds {quoted(name)}: "
                    f"if that is the header, give `skip_rows` {above}."
                )
        return f"{self._as_read()} {_HEADER_MENDS}"

    def _as_read(self) -> str:
        names = listed(filter(None, self.header), 20)
        return f"Line {self._header_line} was read as the header: {names}."

    def _ragged(self, row: np.ndarray, line: int, first: bool) -> InputError:
        count = int(row[0]) if isinstance(row[0], _TooLong) else sum(c is not None for c in row)
        mend = "Mend that line."
        if count > self._width:
            mend = "Put cells that hold the separator, such as decimal commas, in quotes."
        return InputError(
            f"{self.path}, line {line}: {counted(count, 'cell')}, but the header has "
            f"{self._width}. {mend}" + (f" {self._as_read()} {_HEADER_MENDS}" if first else "")
        )

    def _long_row(self, cells: list[str]) -> list[str]:
        if self._width and _is_empty(cells[self._width :]):
            return cells[: self._width]
        return [_TooLong(len(cells))]

    def _next(self, count: int) -> tuple[np.ndarray, np.ndarray] | None:
        """The next rows, in which None pads a short one, and the line on which each starts."""
        try:
            with self._parsing():
                cells = self._reader.get_chunk(count).to_numpy(object)
        except StopIteration:
            return None
        heights = np.array([1 + "".join(filter(None, row)).count("\n") for row in cells], int)
        lines = self._line + np.cumsum(heights) - heights
        self._line += int(heights.sum())
        return (cells, lines) if len(cells) else None

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise
        except (csv.Error, ValueError) as error:
            raise self._unsplittable(self._line) from error

    def _unsplittable(self, start: int) -> InputError:
        self._file.seek(0)
        for line, text in islice(enumerate(self._file, 1), start - 1, None):
            if text.count('"') % 2 or _TEXT_AFTER_QUOTE.search(text):
                return InputError(
                    f"{self.path}, line {line}: a quote is not closed, or closes inside a cell."
                )
        return InputError(
            f"{self.path} cannot be split into cells from line {start} on. {_HEADER_MENDS}"
        )


@contextmanager
def opened(path: str | Path, form: TextFormat) -> Iterator[Source]:
    """The table at `path`: Parquet by its ending, otherwise text. Failures name their mend."""
    path = Path(path).expanduser()
    ending = path.suffix.lower()
    if ending in _SPREADSHEETS:
        raise InputError(f"{path} is a spreadsheet. Save the sheet as CSV UTF-8, and give that.")
    if ending in _ARCHIVES:
        raise InputError(f"{path} is compressed. Unpack it, and give the table inside.")
    try:
        if not path.exists():
            raise InputError(f"There is no file {path}.")
        if ending in PARQUET:
            for name, value in vars(form).items():
                if value is not None:
                    raise InputError(f"`{name}` applies only to text, and {path} is Parquet.")
            yield _Parquet(path)
        elif path.is_file():
            encoding = form.encoding or "utf-8"
            plain = codecs.lookup(encoding).name == "utf-8"
            with path.open(encoding="utf-8-sig" if plain else encoding) as file:
                yield _Text(path, file, form)
        else:
            raise InputError(f"{path} is not a file. Give a CSV, TSV or Parquet table.")
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {form.encoding or 'UTF-8'} text. Give its `encoding`, such as cp1252 "
            "(Excel's CSV in western Europe) or utf-16 (its Unicode text), or save it as CSV UTF-8."
        ) from error
    except pa.ArrowException as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{path} cannot be read as Parquet: {cause}") from error
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror or error}).") from error


def _is_empty(cells: Any) -> bool:
    return not any(cell and not cell.isspace() for cell in cells)


def _count_lines(file: TextIO) -> int:
    count, last = 0, "\n"
    while part := file.read(2**20):
        count, last = count + part.count("\n"), part[-1]
    file.seek(0)
    return count + (last != "\n")
