"""Printing. Nothing here reads markup, so users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def plain(text: object) -> str:
    """Text with its control characters spelled out, so that none can drive the terminal."""
    return _CONTROL.sub(lambda match: repr(match.group())[1:-1], str(text))


def say(text: object = "", *, error: bool = False) -> None:
    """Print a line, unwrapped, so that paths and commands can be copied."""
    Console(stderr=error, soft_wrap=True).print(Text(plain(text)))


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table at its full width; no cell is ever cut short."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header:
        table.add_column(Text(plain(name)), justify="right")
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    Console(width=1000).print(table)
