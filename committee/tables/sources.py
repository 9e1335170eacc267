"""A table's file, text or Parquet, as a header and blocks of raw cells."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TextIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from committee.errors import InputError
from committee.runs.resources import require_memory
from committee.tables.names import Names, listed
from committee.tables.text import HEADER_MENDS, TextFormat, split, table_lines, whole_rows

MAX_ROWS, MAX_TABLE_COLUMNS = 10_000_000, 10_000
PARQUET = (".parquet", ".pq")


@dataclass(frozen=True)
class Source:
    """An open table.

    Attributes:
        header: its names without outer spaces, "" where there is none.
        blocks: the rows that are not empty, a block at a time, indexed by their number in the file.
        place: what messages call that number: "line" or "row".
        advice: what to tell a user who looked for a column in vain.
        index: the positions of the columns that pandas saved as a named index.
    """

    path: Path
    header: list[str]
    blocks: Iterator[pd.DataFrame]
    place: str
    advice: str
    index: frozenset[int] = frozenset()

    @cached_property
    def names(self) -> Names:
        return Names(self.header)


@contextmanager
def opened(path: str | Path, form: TextFormat) -> Iterator[Source]:
    """The table at `path`: Parquet by its ending, otherwise text. Failures name their mend."""
    path = Path(path).expanduser()
    try:
        if not path.exists():
            raise InputError(f"There is no file {path}.")
        if path.suffix.lower() in PARQUET:
            yield _parquet(path, form)
        elif path.is_file():
            with path.open(encoding=form.codec) as file:
                yield _text(path, file, form)
        else:
            raise InputError(f"{path} is not a file. Give a CSV, TSV or Parquet table.")
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {form.encoding or 'UTF-8'} text. Give its `encoding`, such as cp1252 "
            "(Excel's CSV in western Europe) or utf-16 (its Unicode text). Save a spreadsheet as "
            "CSV UTF-8 first, and unpack an archive."
        ) from error
    except pa.ArrowException as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{path} cannot be read as Parquet: {cause}") from error
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror or error}).") from error


def _text(path: Path, file: TextIO, form: TextFormat) -> Source:
    lines = table_lines(path, file, form.skip_rows or 0)
    blocks = split(path, file, lines, form.separator)
    header = [(name or "").strip() for name in next(blocks).iloc[0]]
    _check_size(path, len(lines) - 1, len(header))
    names = listed(filter(None, header), 20) or "no names"
    advice = f"Line {lines.start} was read as the header: {names}. {HEADER_MENDS}"
    return Source(path, header, whole_rows(path, header, blocks, advice), "line", advice)


def _parquet(path: Path, form: TextFormat) -> Source:
    for name, value in vars(form).items():
        if value is not None:
            raise InputError(f"`{name}` applies only to text, and {path} is Parquet.")
    dataset = pq.ParquetDataset(path)
    index = (dataset.schema.pandas_metadata or {}).get("index_columns", [])
    columns = [name for name in dataset.schema.names if not name.startswith("__index_level_")]
    _check_size(path, sum(part.count_rows() for part in dataset.fragments), len(columns))

    def blocks() -> Iterator[pd.DataFrame]:
        frame = dataset.read(columns).to_pandas(ignore_metadata=True)
        frame.index = pd.RangeIndex(1, len(frame) + 1)
        yield frame

    header = [name.strip() for name in columns]
    labels = frozenset(position for position, name in enumerate(columns) if name in index)
    return Source(path, header, blocks(), "row", f"Its columns are {listed(header, 20)}.", labels)


def _check_size(path: Path, rows: int, columns: int) -> None:
    for count, most, what in (columns, MAX_TABLE_COLUMNS, "columns"), (rows, MAX_ROWS, "rows"):
        if count > most:
            raise InputError(f"A table is limited to {most:,} {what}; {path} has {count:,}.")
    require_memory(32 * rows * columns, str(path), "Use a part of its rows.")
