"""Scores in the order of the ids that a task asked for, and files that appear whole."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from mgtscore.corpus import check_writable
from mgtscore.corpus.cells import as_typed
from mgtscore.corpus.chunks import Chunk, column_of
from mgtscore.corpus.locations import Source, is_uri
from mgtscore.corpus.output import replacing
from mgtscore.corpus.tables import TableReader
from mgtscore.errors import InputError, naming_full_disk
from mgtscore.metrics.frames import Frame, read_frame
from mgtscore.metrics.sources import Tabular, batches_of, paths_among
from mgtscore.metrics.truth import aligned, match, unmatched


@dataclass(frozen=True)
class Written:
    rows: dict[str, int]
    """For each file."""
    notes: list[str] = field(default_factory=list)


class _AsWritten(TableReader):
    """The organisers' evaluators don't take "7" for 7."""

    def _column(self, chunk: Chunk, name: str) -> pa.Array:
        return as_typed(column_of(chunk, name))


def asked_batches(asked: Tabular, columns: list[str], encoding: str) -> Iterator[pa.RecordBatch]:
    return (batch for batch in batches_of(asked, columns, encoding, _AsWritten) if len(batch))


def asked_ids(asked: Tabular, encoding: str) -> Iterator[Any]:
    for batch in asked_batches(asked, ["id"], encoding):
        yield from batch["id"].to_pylist()


def read_scores(scores: Tabular, encoding: str, *names: str) -> Frame:
    """With a `score`, or else one of the named columns."""
    frame = read_frame(scores, ["score"], ["part", *names], encoding=encoding)
    if not any(name in frame for name in ("score", *names)):
        raise InputError(
            "The scores have no `score` column.", "Give the output of `mgtscore score` first."
        )
    return frame


def answers_to(asked: Frame, scores: Frame, notes: list[str]) -> Frame:
    """A row for each one asked, which is empty if the scores lack it."""
    found = match(scores, asked, "task's file")
    if surplus := unmatched(scores, found):
        notes.append(f"Left out the scores of {surplus}, which the task didn't ask for.")
    return aligned(scores, found)


def make_folder(folder: Source) -> str:
    name = os.fspath(folder)
    try:
        if not is_uri(name):
            Path(name).expanduser().mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Can't make the folder {name}: {error.strerror}.", "Choose another output."
        ) from None
    return name


def write_file(path: Source, pieces: Iterable[bytes], *inputs: Tabular) -> str:
    if (name := os.fspath(path)) == "-":
        raise InputError("A submission can't go to standard output.", "Give -o a file.")
    check_writable(name, paths_among(*inputs))
    with naming_full_disk(name), replacing(name) as draft, draft.open("wb") as file:
        file.writelines(pieces)
    return name


def json_array(elements: Iterable[bytes]) -> Iterator[bytes]:
    yield b"["
    for index, element in enumerate(elements):
        yield (b",\n" if index else b"\n") + element
    yield b"\n]\n"
