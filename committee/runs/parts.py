"""A table on disk: a folder of Parquet parts that never change once written.

A batch of samples has one part in every table, named `<batch>.<CRC-32 of the file>.parquet`. The
main table's part is written last, and a batch counts only once that is there. `empty.parquet`
holds the schema, so that pandas can read the folder before the first batch.
"""

import re
import zlib
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from committee.errors import RunError
from committee.runs.files import write_bytes

EMPTY = "empty.parquet"
_NAME = re.compile(r"(part-\d+)\.([0-9a-f]{8})\.parquet")


class DamagedPart(RunError):
    """A part is missing, or is not what was written."""

    def __init__(self, what: object):
        super().__init__(
            f"{what} is damaged or missing. Run the same command again, and it redoes only the "
            "samples that were lost; 'committee status' shows that command."
        )


def table_folder(run_folder: Path, table: str) -> Path:
    return run_folder / f"{table}.parquet"


def list_parts(run_folder: Path, table: str) -> dict[str, Path]:
    """A table's parts by batch, in order."""
    paths = sorted(table_folder(run_folder, table).glob("part-*"))
    return {match[1]: path for path in paths if (match := _NAME.fullmatch(path.name))}


def owner(folder: Path) -> str | None:
    """The run that a table belongs to, as its empty part records it; None if that is damaged."""
    try:
        return str(pq.read_schema(folder / EMPTY).metadata[b"run_id"].decode())
    except (OSError, pa.ArrowException, KeyError, TypeError):
        return None


def encode(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table.combine_chunks(), sink, write_statistics=["sample_id"])
    return bytes(sink.getvalue())


def write_part(run_folder: Path, table: str, batch: str, content: bytes) -> Path:
    name = f"{batch}.{zlib.crc32(content):08x}.parquet"
    return write_bytes(table_folder(run_folder, table) / name, content)


def verified(path: Path) -> bytes:
    """The content of a part, if it matches the checksum in its name."""
    try:
        content = path.read_bytes()
    except FileNotFoundError as error:
        raise DamagedPart(path) from error
    if f"{zlib.crc32(content):08x}" != path.name.split(".")[1]:
        raise DamagedPart(path)
    return content


def read_part(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(verified(path))).read(columns, use_threads=False)


def sample_ids(path: Path) -> list[int]:
    return read_part(path, ["sample_id"]).column(0).unique().to_pylist()


def survey(run_folder: Path, tables: Sequence[str]) -> tuple[dict[str, list[int]], list[str]]:
    """Check every part: the sample ids of each sound batch, and the damaged batches."""
    # The main table is listed first, so its batches are whole even while a run writes on.
    main, *others = [list_parts(run_folder, table) for table in tables]
    sound, damaged = {}, []
    for batch, path in main.items():
        try:
            for parts in others:
                verified(parts[batch])
            sound[batch] = sample_ids(path)
        except (DamagedPart, KeyError):
            damaged.append(batch)
    return sound, damaged
