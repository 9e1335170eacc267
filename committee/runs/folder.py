"""Filling a run folder. Any number of processes may do so at once, and any may be killed."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock

from committee.errors import InputError, RunError
from committee.runs import manifest, parts
from committee.runs.checkpoints import Checkpoints
from committee.runs.files import make_folder, write_bytes, write_failure
from committee.runs.job import Job
from committee.runs.tables import Tables, join


class RunFolder:
    """A run folder, opened for writing: created or checked, and cleared of a crash's remains.

    Tables change only under a file lock. So whatever is half-written when the lock is taken was
    left by a dead process, and a sample that two processes finish is written by the first alone.

    Attributes:
        done: the ids of the samples that are in the tables.
    """

    def __init__(self, path: Path, job: Job, samples: int):
        self.path = make_folder(path)
        self.checkpoints = Checkpoints(self.path, job.run_id)
        self.done: set[int] = set()
        self._schemas = job.schemas()
        self._batches: set[str] = set()
        with self._locked():
            self._claim(manifest.describe(job, samples))
        sound, damaged = parts.survey(self.path, list(self._schemas))
        for batch, ids in sound.items():
            self._record(batch, ids)
        with self._locked():
            if damaged:  # look again: another process may have mended them since
                self._set_aside(parts.survey(self.path, list(self._schemas))[1])
            self._catch_up()
            self.checkpoints.clear(self.done)

    def add(self, results: dict[int, Tables]) -> None:
        """Write finished samples as one batch, leaving out those that are already there."""
        with self._locked():
            self._catch_up()
            ids = sorted(results.keys() - self.done)
            if ids:
                batch = f"part-{ids[0]:07d}"
                tables = join(results[sample_id] for sample_id in ids)
                for name in reversed(self._schemas):
                    parts.write_part(self.path, name, batch, parts.encode(tables[name]))
                self._record(batch, ids)
            self.checkpoints.clear(self.done)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            with FileLock(self.path / ".lock"):
                yield
        except OSError as error:
            raise write_failure(self.path, error) from error

    def _claim(self, asked: dict[str, Any]) -> None:
        """Make the folder this run's, unless it is another's."""
        try:
            there = manifest.read(self.path) if (self.path / manifest.NAME).exists() else None
        except RunError:
            if not self._holds_tables_of(asked["run_id"]):
                raise
            there = None
        if there is not None:
            manifest.require_same_run(self.path, there, asked)
        elif any(self.path.glob("*.parquet")) and not self._holds_tables_of(asked["run_id"]):
            raise InputError(f"{self.path} already holds other tables; choose another `out`.")
        if (updated := manifest.merge(there, asked) if there else asked) != there:
            manifest.write(self.path, updated)
        for name, schema in self._schemas.items():
            folder = parts.table_folder(self.path, name)
            if parts.owner(folder) != asked["run_id"]:
                # A new table appears with its schema in it, since pandas cannot read a bare folder.
                home = folder if folder.exists() else folder.with_name(f".{folder.name}")
                home.mkdir(exist_ok=True)
                empty = schema.with_metadata({"run_id": asked["run_id"]}).empty_table()
                write_bytes(home / parts.EMPTY, parts.encode(empty))
                home.rename(folder)

    def _holds_tables_of(self, run_id: str) -> bool:
        return any(
            parts.owner(parts.table_folder(self.path, name)) == run_id for name in self._schemas
        )

    def _catch_up(self) -> None:
        """Learn what other processes have added, and delete the batches that none completed."""
        main, *others = self._schemas
        whole = parts.list_parts(self.path, main)
        for batch in whole.keys() - self._batches:
            self._record(batch, parts.sample_ids(whole[batch]))
        for name in others:
            for batch, path in parts.list_parts(self.path, name).items():
                if batch not in whole:
                    path.unlink()
        for path in self.path.glob("*.parquet/.*.tmp"):
            path.unlink()

    def _record(self, batch: str, ids: list[int]) -> None:
        self._batches.add(batch)
        self.done.update(ids)

    def _set_aside(self, batches: list[str]) -> None:
        for batch in batches:
            home = self.path / "_damaged" / f"{batch}-{uuid4().hex[:4]}"
            home.mkdir(parents=True)
            for name in self._schemas:
                if path := parts.list_parts(self.path, name).get(batch):
                    path.rename(home / f"{name}.parquet")
            warnings.warn(
                f"{batch} was damaged or incomplete. What is left of it is in {home}, and its "
                "samples count as missing again.",
                stacklevel=1,
            )
