"""Reads the parts of a job's files into shards, a few at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from threading import Lock
from typing import NamedTuple

import pyarrow as pa

from mgtscore.corpus import ReadOptions, cut_into_shards
from mgtscore.corpus.parts import Part
from mgtscore.corpus.reading import Reading
from mgtscore_workers.shards import Note, ShardId, Shards
from mgtscore_workers.stalls import step

SHARDS_PER_READ = 4

# One that the gateway has moved to another worker is never asked for again.
_MOST_OPEN = 256


@dataclass(frozen=True)
class ReadTask:
    shards: Shards
    start: ShardId
    part: Part
    options: ReadOptions
    job_bytes: int
    """With the part, this decides where its shards end."""


class Read(NamedTuple):
    notes: list[Note]
    """Of the shards that were stored, from the task's `start` on."""
    bytes_read: int
    """Of the part, so far."""
    rows_by_file: list[int] | None
    """Once the part has ended."""


class _Cursor(NamedTuple):
    reading: Reading
    batches: Iterator[pa.RecordBatch]


class Readers:
    """Keeps each part open for its next read. One that isn't open is read again from its start."""

    def __init__(self) -> None:
        self._open: dict[tuple[str | None, ShardId], _Cursor] = {}
        self._lock = Lock()

    def read(self, run_id: str | None, task: ReadTask) -> Read:
        with self._lock:
            cursor = self._open.pop((run_id, task.start), None)
        cursor = cursor or _opened(task)
        part, first = task.start
        notes: list[Note] = []
        for number in range(first, first + SHARDS_PER_READ):
            with step():
                if (batch := next(cursor.batches, None)) is None:
                    return Read(notes, task.part.size, cursor.reading.rows_by_file)
                notes.append(Note(batch.num_rows))
                with task.shards.visible():
                    task.shards.write("input", ShardId(part, number), batch, notes[-1])
        with self._lock:
            self._open[run_id, ShardId(part, first + len(notes))] = cursor
            if len(self._open) > _MOST_OPEN:
                del self._open[next(iter(self._open))]
        return Read(notes, min(cursor.reading.bytes_read, task.part.size), None)

    def end(self, run_id: str) -> None:
        with self._lock:
            self._open = {key: cursor for key, cursor in self._open.items() if key[0] != run_id}


def _opened(task: ReadTask) -> _Cursor:
    reading = Reading(task.part.files, task.options, task.part.span)
    batches = cut_into_shards(reading, task.job_bytes)
    for _ in range(task.start.number):
        with step():
            next(batches, None)
    return _Cursor(reading, batches)
