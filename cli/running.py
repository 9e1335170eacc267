"""What the simulating commands share: the flags that say how to run, and how a run ends."""

import os
import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from committee.errors import InputError

from .terminal import say

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from committee.runs import Run, RunOptions

INTERRUPTED, UNFINISHED = 130, 75


def _option(flag: str, metavar: str, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel="Running")


Samples = Annotated[int, _option("--samples", "COUNT", "Independent teachers and training sets.")]
Seed = Annotated[int, _option("--seed", "SEED", "With a sample's id, it fixes every row.")]
Out = Annotated[
    Path | None, _option("--out", "DIR", "The run folder; by default one under committee-runs/.")
]
Workers = Annotated[int | None, _option("--workers", "COUNT", "Threads; by default one a core.")]
Scheduler = Annotated[
    str | None, _option("--scheduler", "ADDRESS", "Run the samples on this Dask cluster.")
]
Shard = Annotated[
    str | None, _option("--shard", "I/N", "Run only the samples whose id is I modulo N.")
]
SampleId = Annotated[int | None, _option("--sample-id", "ID", "Run only this sample.")]
MaxTime = Annotated[
    str | None,
    _option("--max-time", "TIME", "Stop cleanly after 90s, 30m, 12h or 11:50:00; exit status 75."),
]
CheckpointEvery = Annotated[
    str | None, _option("--checkpoint-every", "TIME", "Time between checkpoints; by default 60s.")
]


def run_options(
    workers: int | None,
    scheduler: str | None,
    shard: str | None,
    sample_id: int | None,
    max_time: str | None,
    checkpoint_every: str | None,
) -> "RunOptions":
    """The flags above, as the library's keywords."""
    return {
        "workers": workers,
        "scheduler": scheduler,
        "shard": None if shard is None else _shard(shard),
        "sample_id": sample_id,
        "max_time": _seconds("max_time", max_time),
        "checkpoint_every": _seconds("checkpoint_every", checkpoint_every),
        "progress": True,
    }


def _shard(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d{1,18})/(\d{1,18})", text)):
        raise InputError(f"`shard` is written i/n, such as 0/10; not {text!r}.")
    return int(match[1]), int(match[2])


def _seconds(name: str, text: str | None) -> float | None:
    if text is None:
        return None
    if match := re.fullmatch(r"(\d+\.?\d*|\.\d+)([smhd]?)", text):
        return float(match[1]) * {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}[match[2]]
    if match := re.fullmatch(r"(?:(\d+)-)?(\d+):([0-5]\d):([0-5]\d)", text):  # as SLURM's
        days, hours, minutes, seconds = map(float, match.groups("0"))
        return ((24 * days + hours) * 60 + minutes) * 60 + seconds
    raise InputError(f"`{name}` is a time such as 90s, 30m, 12h or 11:50:00; not {text!r}.")


@contextmanager
def interruptible() -> Iterator[None]:
    """End promptly and in plain words on Ctrl-C or SIGTERM.

    While samples run, the library takes these signals over in order to save first. At any other
    time there is nothing to save, and an exception could be swallowed inside the compiler.
    """
    note = "Stopped. What was done is saved; the same command carries on."

    def leave(number: int, _: object) -> None:
        os.write(2, f"{note}\n".encode())
        os._exit(INTERRUPTED if number == signal.SIGINT else UNFINISHED)

    previous = {number: signal.signal(number, leave) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    except (KeyboardInterrupt, SystemExit) as stop:
        say(note, error=True)
        raise typer.Exit(
            INTERRUPTED if isinstance(stop, KeyboardInterrupt) else UNFINISHED
        ) from None
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def results_to_show(run: "Run") -> "Run":
    """The whole folder's run, once this command has done its share; otherwise exit.

    A shard that is not the last to finish ends here too, so the figure is of the whole run.
    """
    from committee.runs import load

    assert run.folder is not None
    if not run.complete:
        say(f"Out of time, with {len(run.done):,} of {len(run.sample_ids):,} samples finished.")
        say(f"The same command carries on from {run.folder}")
        raise typer.Exit(UNFINISHED)
    whole = load(run.folder)
    if whole.complete:
        return whole
    if (run.sample_ids.start, run.sample_ids.step) == (0, 1):
        say(f"These are the first {len(run.done):,} samples of a larger, unfinished run.")
        return run
    say(f"This share is finished: {len(run.done):,} of {len(whole.sample_ids):,} samples.")
    say(f"{len(whole.done):,} in all are now in {run.folder}")
    say("The command that finishes the run also draws its figure; 'committee status' shows it.")
    raise typer.Exit


def show_files(run: "Run", figure: "Figure", name: str) -> None:
    """Save the run's figure, and say where everything is."""
    from committee.plots.style import save

    assert run.folder is not None
    say(f"Tables: {', '.join(f'{table}.parquet' for table in run.tables)} in {run.folder}")
    say(f"Figure: {save(figure, run.folder / name)}")
