"""How far a run folder has come, with every part checked. Nothing is changed."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from committee.runs import manifest, parts
from committee.runs.checkpoints import Checkpoints


@dataclass(frozen=True)
class Status:
    """Sample ids by their state, and what is left to do.

    Attributes:
        done: the samples that are whole in every table.
        missing: all the others.
        started: the missing ones that have a checkpoint.
        damaged: the batches that fail their checksum, and any unreadable schema.
        command: the command that finishes the run, or None if only Python can.
    """

    done: list[int]
    missing: list[int]
    started: list[int]
    damaged: list[str]
    command: str | None


def status(folder: str | Path) -> Status:
    """Check a run folder."""
    path = Path(folder).expanduser()
    run = manifest.read(path)
    sound, damaged = parts.survey(path, run["tables"])
    for table in run["tables"]:
        if parts.owner(parts.table_folder(path, table)) is None:
            damaged.append(f"{table}.parquet/{parts.EMPTY}")
    done = {sample_id for ids in sound.values() for sample_id in ids}
    where = shlex.join(["--samples", str(run["samples"]), "--out", str(path)])
    return Status(
        done=sorted(done),
        missing=[sample_id for sample_id in range(run["samples"]) if sample_id not in done],
        started=sorted(Checkpoints(path, run["run_id"]).sample_ids() - done),
        damaged=damaged,
        command=run["command"] and f"{run['command']} {where}",
    )
