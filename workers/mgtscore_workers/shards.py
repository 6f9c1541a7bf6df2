"""A job's shards in the store, and the scoring of one by the worker itself."""

import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

import msgspec
import pyarrow as pa

from mgtscore.errors import ModelError, UnavailableError
from mgtscore.records import ModelInfo, Tally
from mgtscore_workers.stopwatch import Stopwatch
from mgtscore_workers.store import Store

Stage = Literal["input", "results"]

_NOTE_KEY = b"mgtscore.shard"

_open_store = lru_cache(Store)


class ShardId(NamedTuple):
    part: int
    number: int


class Note(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a shard's file says of itself."""

    rows: int
    uploaded_bytes: int = 0
    checksum: bytes = b""
    """Of an uploaded shard."""
    model: str = ""
    """The `scorer_name` of what scored it."""
    tally: Tally = Tally()


@dataclass(frozen=True)
class Shards:
    """Those of one job."""

    location: str
    folder: str

    @property
    def store(self) -> Store:
        return _open_store(self.location)

    def listed(self, stage: Stage) -> list[ShardId]:
        stems = (name.split(".")[0] for name in self.store.names(f"{self.folder}/{stage}"))
        return [ShardId(*map(int, stem.split("-"))) for stem in stems]

    def schema(self, stage: Stage, shard: ShardId) -> pa.Schema:
        return self.store.read_schema(self._name(stage, shard))

    def read(self, stage: Stage, shard: ShardId) -> pa.RecordBatch:
        return self.store.read_batch(self._name(stage, shard))

    def write(self, stage: Stage, shard: ShardId, batch: pa.RecordBatch, note: Note) -> None:
        metadata = {_NOTE_KEY: msgspec.json.encode(note)}
        self.store.write_batch(self._name(stage, shard), batch.replace_schema_metadata(metadata))

    def delete_input(self, shard: ShardId) -> None:
        self.store.delete(self._name("input", shard))

    @contextmanager
    def visible(self) -> Iterator[None]:
        """For a worker: a file that it misses is one that it can't see, or of a deleted job."""
        try:
            yield
        except FileNotFoundError:
            raise UnavailableError(
                f"The worker on {socket.gethostname()} can't see the job store {self.store.name}.",
                "Give --job-store a bucket, or a folder that every node mounts at the same path.",
            ) from None

    def _name(self, stage: Stage, shard: ShardId) -> str:
        return f"{self.folder}/{stage}/{shard.part:08d}-{shard.number:08d}.parquet"


def scorer_name(model: ModelInfo) -> str:
    return f"{model.version} {model.fpr}"


def note_of(schema: pa.Schema) -> Note:
    return msgspec.json.decode(schema.metadata[_NOTE_KEY], type=Note)


@dataclass(frozen=True)
class ScoreTask:
    shards: Shards
    shard: ShardId
    model: ModelInfo
    """The job's, at the job's rate."""


Score = Callable[[pa.RecordBatch, float | None], tuple[pa.RecordBatch, Tally]]


def score_shard(task: ScoreTask, own: ModelInfo, score: Score) -> Note:
    """Safe to repeat. The texts are deleted once their results are stored."""
    require_model(own, task.model)
    shards, shard = task.shards, task.shard
    reading, writing = Stopwatch(), Stopwatch()
    with shards.visible():
        with reading.stage("store"):
            documents = None
            # In this order, as another worker may turn the one into the other meanwhile.
            with suppress(FileNotFoundError):
                documents = shards.read("input", shard)
            with suppress(FileNotFoundError):
                note = note_of(shards.schema("results", shard))
                shards.delete_input(shard)
                return note
        if documents is None:
            raise FileNotFoundError
        results, tally = score(documents, task.model.fpr)
        tally += Tally(seconds=reading.seconds)
        note = msgspec.structs.replace(
            note_of(documents.schema), model=scorer_name(task.model), tally=tally
        )
        with writing.stage("store"):
            shards.write("results", shard, results, note)
            shards.delete_input(shard)
    return msgspec.structs.replace(note, tally=tally + Tally(seconds=writing.seconds))


def require_model(own: ModelInfo, pinned: ModelInfo) -> None:
    if own.version != pinned.version:
        raise ModelError(
            "The model, its thresholds or its settings have changed since the job began.",
            "Restore them, or submit it again: two models' scores and verdicts are never mixed.",
        )
