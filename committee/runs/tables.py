"""A sample's rows, as Arrow tables."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

Tables: TypeAlias = dict[str, pa.Table]


def make_table(schema: pa.Schema, rows: int, /, **columns: Any) -> pa.Table:
    """A table from one entry for each column: `rows` values, or one value to repeat."""
    arrays = [make_column(field, rows, columns[field.name]) for field in schema]
    return pa.Table.from_arrays(arrays, schema=schema)


def make_column(field: pa.Field, rows: int, values: Any) -> pa.Array:
    """One column of `make_table`. It can be kept and passed again, where samples share it."""
    if isinstance(values, pa.Array):
        return values
    if isinstance(values, np.ndarray | list | tuple):
        return pa.array(values, field.type)
    return pa.repeat(pa.scalar(values, field.type), rows)


def join(parts: Iterable[Tables]) -> Tables:
    """The rows of several results, table by table and in order."""
    pieces: dict[str, list[pa.Table]] = {}
    for tables in parts:
        for name, table in tables.items():
            pieces.setdefault(name, []).append(table)
    return {name: pa.concat_tables(tables) for name, tables in pieces.items()}
