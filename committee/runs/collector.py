"""When finished samples are written: soon, in order, and in few files."""

import time

from committee.runs.folder import RunFolder
from committee.runs.tables import Tables

PAUSE = 2.0
"""The least time between two batches, in seconds, unless memory asks for one."""
GROWTH = 32
"""A batch holds at least 1/32 of the samples before it, so files grow as log(samples)."""
MAX_ROWS = 100_000
"""The most rows that wait in memory."""


class Collector:
    """Holds finished samples until they make a batch. Without a folder, it just holds them.

    A sample that waits longer than the checkpoint interval is checkpointed, so slow samples are
    safe and still need no part each.
    """

    def __init__(self, folder: RunFolder | None, checkpoint_every: float):
        self.waiting: dict[int, Tables] = {}
        self._folder, self._interval = folder, checkpoint_every
        self._unsaved: dict[int, float] = {}
        self._rows = 0
        self._last_batch = time.monotonic()

    def add(self, sample_id: int, tables: Tables) -> None:
        self.waiting[sample_id] = tables
        self._unsaved[sample_id] = time.monotonic()
        self._rows += _size(tables)

    def save_due(self, first_unfinished: float) -> None:
        """Write what is due. Samples wait for earlier ones, so that the parts read in order."""
        if self._folder is None:
            return
        now, full = time.monotonic(), self._rows > MAX_ROWS
        enough = max(1, len(self._folder.done) // GROWTH)
        if full or (now - self._last_batch > PAUSE and len(self.waiting) >= enough):
            ready = [each for each in self.waiting if each < first_unfinished]
            if len(ready) >= enough or 2 * len(ready) > len(self.waiting):
                self._write(ready)
            elif full:
                self.flush()
        while self._unsaved:
            sample_id, since = next(iter(self._unsaved.items()))
            if now - since < self._interval:
                break
            self._folder.checkpoints.save(sample_id, {"finished": self.waiting[sample_id]})
            del self._unsaved[sample_id]

    def flush(self) -> None:
        self._write(list(self.waiting))

    def _write(self, sample_ids: list[int]) -> None:
        if self._folder is not None and sample_ids:
            self._folder.add({each: self.waiting[each] for each in sample_ids})
            for each in sample_ids:
                self._rows -= _size(self.waiting.pop(each))
                self._unsaved.pop(each, None)
            self._last_batch = time.monotonic()


def _size(tables: Tables) -> int:
    """Rows, with a row of weights counted as the several that it would fill."""
    return sum(
        max(table.num_rows, table.get_total_buffer_size() // 256) for table in tables.values()
    )
