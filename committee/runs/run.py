"""A run's results, whether in memory or in a folder."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from committee.errors import InputError
from committee.runs import manifest, parts
from committee.runs.tables import Tables


class Run:
    """The tables of a run, as DataFrames: `run.steps` or `run["steps"]`, in order of sample.

    A run with a folder reads each table when it is first asked for.

    Attributes:
        kind: "mc" or "pca".
        run_id: a hash of the parameters.
        parameters: all that fixes the rows, as `run.json` has it.
        command: the command that gives these rows, or None if only Python can.
        tables: the names of the tables; the main one comes first.
        sample_ids: the samples that were asked for.
        folder: where the files are, or None.
    """

    def __init__(
        self, description: dict[str, Any], source: Path | Tables, sample_ids: range | None = None
    ):
        self.kind: str = description["kind"]
        self.run_id: str = description["run_id"]
        self.parameters: dict[str, Any] = description["parameters"]
        self.command: str | None = description["command"]
        self.tables: tuple[str, ...] = tuple(description["tables"])
        self.sample_ids = range(description["samples"]) if sample_ids is None else sample_ids
        self.folder = source if isinstance(source, Path) else None
        self._source = source
        self._frames: dict[str, pd.DataFrame] = {}

    @cached_property
    def done(self) -> list[int]:
        """The ids of the finished samples, among those asked for."""
        pieces = self._pieces(self.tables[0], ["sample_id"])
        return sorted({each for piece in pieces for each in piece.column(0).unique().to_pylist()})

    @property
    def missing(self) -> list[int]:
        """The ids of the samples that were asked for and are not finished."""
        done = set(self.done)
        return [sample_id for sample_id in self.sample_ids if sample_id not in done]

    @property
    def complete(self) -> bool:
        return len(self.done) == len(self.sample_ids)

    def read(self, table: str, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """A fresh copy of a table, or of some of its columns."""
        pieces = list(self._pieces(table, columns)) or [self._empty(table)]
        whole = pa.concat_tables(pieces)
        ids = whole["sample_id"].to_numpy()
        if (ids[1:] < ids[:-1]).any():
            whole = whole.take(ids.argsort(kind="stable"))
        return whole.select(whole.column_names if columns is None else list(columns)).to_pandas()

    def chunks(self, table: str, columns: Sequence[str] | None = None) -> Iterator[pd.DataFrame]:
        """A table in pieces of whole samples, each with `sample_id`: for runs too big to load."""
        return (piece.to_pandas() for piece in self._pieces(table, columns))

    def __getitem__(self, table: str) -> pd.DataFrame:
        if table not in self._frames:
            self._frames[table] = self.read(table)
        return self._frames[table]

    def __getattr__(self, table: str) -> pd.DataFrame:
        tables = vars(self).get("tables", ())
        if table not in tables:
            raise AttributeError(f"This run has no {table!r}; its tables are {', '.join(tables)}.")
        return self[table]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        where = self.folder or "memory"
        return f"<Run {self.kind} {self.run_id} in {where}, with {', '.join(self.tables)}>"

    @cached_property
    def _batches(self) -> list[str]:
        """Listed once, so that all tables hold the same samples even while the run goes on."""
        return list(parts.list_parts(self.folder, self.tables[0])) if self.folder else []

    def _pieces(self, table: str, columns: Sequence[str] | None) -> Iterator[pa.Table]:
        if table not in self.tables:
            raise InputError(f"This run has no {table!r}; its tables are {', '.join(self.tables)}.")
        wanted = None if columns is None else list(dict.fromkeys(["sample_id", *columns]))
        if not isinstance(self._source, Path):
            yield self._source[table].select(wanted) if wanted else self._source[table]
            return
        batches = self._batches
        paths = parts.list_parts(self._source, table)
        for batch in batches:
            if batch not in paths:
                raise parts.DamagedPart(f"{batch} of {parts.table_folder(self._source, table)}")
            piece = parts.read_part(paths[batch], wanted)
            present = pc.unique(piece["sample_id"]).to_pylist()
            asked = [each for each in present if each in self.sample_ids]
            if len(asked) < len(present):
                piece = piece.filter(pc.is_in(piece["sample_id"], pa.array(asked, pa.int64())))
            if asked:
                yield piece

    def _empty(self, table: str) -> pa.Table:
        assert self.folder is not None
        path = parts.table_folder(self.folder, table) / parts.EMPTY
        try:
            return pq.read_table(path)
        except (OSError, pa.ArrowException) as error:
            raise parts.DamagedPart(path) from error


def load(folder: str | Path) -> Run:
    """Open a run folder, finished or not."""
    path = Path(folder).expanduser()
    return Run(manifest.read(path), path)
