"""One attempt at a job: cuts its input into shards, and keeps the workers supplied with them."""

import logging
import secrets
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import RLock
from typing import Any

import pyarrow as pa

from mgtscore.corpus import cut_by_bytes
from mgtscore.errors import JobError, MgtscoreError, ModelError, first_line
from mgtscore.records import JobState, JobStatus, ModelInfo, Tally
from mgtscore_gateway.jobs.folder import JobFolder, Manifest
from mgtscore_gateway.jobs.workers import Workers

log = logging.getLogger(__name__)

_SMALLEST_SHARD = 32 * 2**10
_LARGEST_SHARD = 2 * 2**20


def shard_bytes(bytes_so_far: int) -> int:
    """Shards grow with the input: a small job reaches every worker, a large one has few files."""
    return min(max(bytes_so_far // 64, _SMALLEST_SHARD), _LARGEST_SHARD)


def is_resumable(status: JobStatus) -> bool:
    """Whether another run could finish the job from what is stored."""
    return status.input_complete and status.state in (JobState.RUNNING, JobState.FAILED)


class Run:
    """All that it knows is in the job's folder too, so another run can take over at any time."""

    def __init__(
        self,
        folder: JobFolder,
        status: JobStatus,
        workers: Workers,
        executor: Executor,
        on_end: Callable[[], None],
    ) -> None:
        self.status = status
        self.failure: MgtscoreError | None = None
        self.is_over = False
        self._id = secrets.token_hex(8)
        self._folder = folder
        self._workers = workers
        self._executor = executor
        self._on_end = on_end
        self._waiting: deque[int] = deque()
        self._in_flight = 0
        self._lock = RLock()

    def read(self, documents: Iterable[pa.RecordBatch]) -> None:
        """Store the input, while its first shards are scored. An error fails the job too."""
        with self._failing_the_job():
            shards = rows = 0
            for batch in cut_by_bytes(documents, shard_bytes):
                with self._lock:
                    if self.is_over:
                        return
                    self._folder.write_input(shards, batch)
                    self._waiting.append(shards)
                    shards, rows = shards + 1, rows + batch.num_rows
                    self._advance(rows_read=rows)
            with self._lock:
                if not self.is_over:
                    self._folder.end_input(Manifest(shards, rows))
                    self._advance(input_complete=True)

    def resume(self) -> None:
        with suppress(MgtscoreError), self._failing_the_job(), self._lock:
            manifest = self._folder.manifest()
            if manifest is None or not self.status.input_complete:
                raise JobError("The gateway stopped while the input was read.", "Submit it again.")
            finished = self._folder.finished_shards()
            self._waiting.extend(index for index in range(manifest.shards) if index not in finished)
            tally = sum(finished.values(), Tally())
            self._advance(state=JobState.RUNNING, error="", tally=tally)

    def stop(
        self, state: JobState = JobState.RUNNING, failure: MgtscoreError | None = None
    ) -> None:
        """End the run. A job that is left running goes on when a gateway next starts."""
        with self._lock:
            if self.is_over:
                return
            self.is_over, self.failure = True, failure
            self.status = replace(self.status, state=state, error=str(failure or ""))
            try:
                self._folder.save(self.status)
                if not is_resumable(self.status):
                    self._folder.delete_texts()
            except FileNotFoundError:
                pass  # Another gateway has deleted it.
            except MgtscoreError as error:
                self.failure = failure or error
                self.status = replace(self.status, state=JobState.FAILED, error=str(self.failure))
            self._workers.end(self._id)
            self._on_end()

    def _advance(self, **changes: Any) -> None:
        """Record progress, then finish or send more shards. The caller holds the lock."""
        if self.is_over:
            return
        self.status = replace(self.status, **changes)
        if self._folder.is_cancelled():
            self.stop(JobState.CANCELLED)
        elif self.status.input_complete and not self._waiting and not self._in_flight:
            self._finish()
        else:
            self._folder.save(self.status)
            # Each job queues only so many, so jobs take turns.
            while self._waiting and self._in_flight < self._workers.capacity:
                self._in_flight += 1
                self._executor.submit(self._score, self._waiting.popleft())

    def _score(self, index: int) -> None:
        with suppress(Exception), self._failing_the_job():
            if self.is_over:
                return
            model = self._pin(self._workers.model(self.status.fpr))
            tally = self._workers.score_shard(self._folder.shard(index, self._id, model.fpr))
            with self._lock:
                self._in_flight -= 1
                self._advance(tally=self.status.tally + tally)

    def _pin(self, model: ModelInfo) -> ModelInfo:
        """The model that the job began with. Its rate stays, whatever the default has become."""
        with self._lock:
            if self.status.model is None:
                self._advance(model=model)
            elif not model.scores_like(self.status.model):
                raise ModelError(
                    "The server's model, thresholds or settings have changed since the job began.",
                    "Submit it again: two models' scores and verdicts are never mixed.",
                )
            return self.status.model or model

    def _finish(self) -> None:
        stored = sum(tally.documents for tally in self._folder.finished_shards().values())
        if stored != self.status.rows_read:
            raise JobError(
                f"The job store holds {stored} results for {self.status.rows_read} rows.",
                "Check that the gateway and the workers share one --job-store.",
            )
        self.stop(JobState.SUCCEEDED)

    @contextmanager
    def _failing_the_job(self) -> Iterator[None]:
        try:
            yield
        except MgtscoreError as error:
            self.stop(JobState.FAILED, error)
            raise
        except Exception as error:
            if not self.is_over and self._folder.exists():
                log.exception("Job %s met an unexpected error.", self.status.id)
            self.stop(
                JobState.FAILED,
                MgtscoreError(f"Unexpected {type(error).__name__}: {first_line(error)}."),
            )
            raise
