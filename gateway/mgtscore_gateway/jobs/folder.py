"""One job's files. docs/cluster.md describes the format."""

import re
from collections.abc import Iterator
from dataclasses import replace

import msgspec
import pyarrow as pa
from filelock import BaseFileLock

from mgtscore.corpus import conform, merge_schemas
from mgtscore.errors import JobError, NotFoundError
from mgtscore.records import JobState, JobStatus, Tally
from mgtscore.results import RESULT_SCHEMA
from mgtscore_workers.shards import Shard, tally_of
from mgtscore_workers.store import Store

FORMAT = 1

JOB_ID = re.compile(r"[0-9a-f]{16}")


class _Record(msgspec.Struct):
    format: int
    job: msgspec.Raw


class Manifest(msgspec.Struct):
    """Written when the input has ended."""

    shards: int
    rows: int


class JobFolder:
    def __init__(self, store: Store, job_id: str) -> None:
        self.id = job_id
        self._store = store
        if not JOB_ID.fullmatch(job_id):
            raise self._missing()

    def claim(self) -> BaseFileLock | None:
        """The right to run the job, unless another run has it."""
        return self._store.try_lock(f"{self.id}/run.lock")

    def start_afresh(self, status: JobStatus) -> None:
        for part in ("input", "results"):
            self._store.delete_folder(f"{self.id}/{part}")
            self._store.make_folder(f"{self.id}/{part}")
        self.save(status)

    def save(self, status: JobStatus) -> None:
        record = {"format": FORMAT, "job": status}
        self._store.write(f"{self.id}/job.json", msgspec.json.encode(record))

    def status(self) -> JobStatus:
        try:
            record = msgspec.json.decode(self._store.read(f"{self.id}/job.json"), type=_Record)
            if record.format != FORMAT:
                raise JobError(
                    f"Job {self.id} has the format {record.format}.", "Upgrade mgtscore."
                )
            status = msgspec.json.decode(record.job, type=JobStatus)
        except FileNotFoundError:
            raise self._missing() from None
        except msgspec.DecodeError as error:
            raise JobError(f"Job {self.id} is damaged: {error}.", "Delete it.") from None
        if status.state is JobState.RUNNING and self.is_cancelled():
            return replace(status, state=JobState.CANCELLED)
        return status

    def cancel(self) -> None:
        # A file of its own, as the gateway that runs the job keeps rewriting job.json.
        self._store.write(f"{self.id}/cancelled", b"")

    def is_cancelled(self) -> bool:
        return "cancelled" in self._store.names(self.id)

    def write_input(self, index: int, documents: pa.RecordBatch) -> None:
        self._store.write_batch(self._shard_name("input", index), documents)

    def end_input(self, manifest: Manifest) -> None:
        self._store.write(f"{self.id}/input.json", msgspec.json.encode(manifest))

    def manifest(self) -> Manifest | None:
        try:
            return msgspec.json.decode(self._store.read(f"{self.id}/input.json"), type=Manifest)
        except FileNotFoundError:
            return None

    def shard(self, index: int, run_id: str, fpr: float | None) -> Shard:
        texts, results = (self._shard_name(part, index) for part in ("input", "results"))
        return Shard(run_id, self._store.location, texts, results, fpr)

    def finished_shards(self) -> dict[int, Tally]:
        indices = [int(name.split(".")[0]) for name in self._store.names(f"{self.id}/results")]
        return {index: tally_of(self._result_schema(index)) for index in indices}

    def result_schema(self) -> pa.Schema:
        return merge_schemas([RESULT_SCHEMA, *map(self._result_schema, self._all_shards())])

    def results(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """The rows in input order, with the columns of `schema`."""
        for index in self._all_shards():
            yield conform(self._store.read_batch(self._shard_name("results", index)), schema)

    def delete_texts(self) -> None:
        self._store.delete_folder(f"{self.id}/input")

    def exists(self) -> bool:
        return bool(self._store.names(self.id))

    def delete(self) -> None:
        if not self.exists():
            raise self._missing()
        self._store.delete_folder(self.id)

    def _all_shards(self) -> range:
        if (manifest := self.manifest()) is None:
            raise self._missing()
        return range(manifest.shards)

    def _result_schema(self, index: int) -> pa.Schema:
        return self._store.read_schema(self._shard_name("results", index))

    def _shard_name(self, part: str, index: int) -> str:
        return f"{self.id}/{part}/{index:08d}.parquet"

    def _missing(self) -> NotFoundError:
        return NotFoundError(f"There is no job {self.id[:40]!r}.", "See `mgtscore jobs list`.")
