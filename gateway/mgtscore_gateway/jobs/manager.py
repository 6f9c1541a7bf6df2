"""All the jobs of one store."""

import hashlib
import logging
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from threading import Thread

import pyarrow as pa
from filelock import BaseFileLock

from mgtscore.errors import JobError, MgtscoreError, NotFoundError
from mgtscore.records import JobState, JobStatus
from mgtscore_gateway.jobs.folder import JOB_ID, JobFolder
from mgtscore_gateway.jobs.run import Run, is_resumable
from mgtscore_gateway.jobs.workers import Workers
from mgtscore_workers.store import Store

log = logging.getLogger(__name__)

_WATCH_SECONDS = 0.05
_LONGEST_SOURCE = 200


class Jobs:
    def __init__(self, store: Store, workers: Workers) -> None:
        store.make_folder("")
        self._store = store
        self._workers = workers
        # One thread for each shard in flight: this bounds the bytes in flight, over all jobs.
        self._executor = ThreadPoolExecutor(workers.capacity, "shard")
        self._runs: dict[str, Run] = {}

    def close(self) -> None:
        for run in list(self._runs.values()):
            run.stop()
        self._executor.shutdown(wait=False, cancel_futures=True)

    def submit(
        self,
        documents: Iterable[pa.RecordBatch],
        source: str,
        request_id: str = "",
        *,
        fpr: float | None = None,
        in_background: bool = False,
    ) -> JobStatus:
        """Make a job, unless the request has made one. Returns when the input has been read."""
        if fpr is not None:
            self._workers.model(fpr)  # A rate that can't be kept makes no job.
        name = (
            hashlib.sha256(request_id.encode()).hexdigest() if request_id else secrets.token_hex()
        )
        folder = self.folder(name[:16])
        claim = folder.claim()
        try:
            earlier = self.get(folder.id)
        except NotFoundError:
            earlier = None
        if earlier and (earlier.input_complete or earlier.state is JobState.CANCELLED):
            return self._take_over(folder, claim) if claim else earlier
        if claim is None:
            if earlier and in_background:
                return earlier
            raise JobError(f"Job {folder.id} is still being uploaded.", "Try again shortly.")
        # There is no such job, or only an attempt that lost its input.
        status = JobStatus(folder.id, source[:_LONGEST_SOURCE], datetime.now(UTC), fpr=fpr)
        folder.start_afresh(status)
        run = self._run(folder, status, claim)
        if in_background:
            Thread(target=_read_quietly, args=(run, documents), daemon=True).start()
        else:
            run.read(documents)
        return run.status

    def resume(self) -> None:
        """Take over the jobs that a gateway left running, and retry those that failed."""
        for status in self.list():
            folder = self.folder(status.id)
            if _is_unfinished(status) and (claim := folder.claim()):
                self._take_over(folder, claim)

    def folder(self, job_id: str) -> JobFolder:
        return JobFolder(self._store, job_id)

    def get(self, job_id: str) -> JobStatus:
        stored = self.folder(job_id).status()
        run = self._runs.get(job_id)
        return run.status if run and run.status.state is JobState.FAILED else stored

    def raise_failure(self, job_id: str) -> None:
        """Raise the very error that failed a job here, if one did."""
        if (run := self._runs.get(job_id)) and run.failure:
            raise run.failure

    def list(self) -> list[JobStatus]:
        """Newest first."""
        found = []
        for job_id in filter(JOB_ID.fullmatch, self._store.names()):
            try:
                found.append(self.get(job_id))
            except NotFoundError:
                continue  # It is being made or deleted.
            except JobError as error:
                unknown = datetime.fromtimestamp(0, UTC)
                found.append(JobStatus(job_id, "", unknown, JobState.FAILED, error=str(error)))
        return sorted(found, key=position, reverse=True)

    def watch(self, job_id: str, wanted: Callable[[], bool] = lambda: True) -> Iterator[JobStatus]:
        previous = None
        while wanted():
            if (status := self.get(job_id)) != previous:
                yield status
            if status.state is not JobState.RUNNING:
                return
            previous = status
            time.sleep(_WATCH_SECONDS)

    def cancel(self, job_id: str) -> JobStatus:
        if self.get(job_id).state is JobState.RUNNING:
            self.folder(job_id).cancel()
            self._stop(job_id)
        return self.get(job_id)

    def delete(self, job_id: str) -> None:
        self._stop(job_id)
        self._runs.pop(job_id, None)
        self.folder(job_id).delete()

    def _take_over(self, folder: JobFolder, claim: BaseFileLock) -> JobStatus:
        status = folder.status()
        if not _is_unfinished(status):
            claim.release()
            return status
        log.info("Resuming job %s.", status.id)
        run = self._run(folder, status, claim)
        run.resume()
        return run.status

    def _stop(self, job_id: str) -> None:
        if run := self._runs.get(job_id):
            run.stop(JobState.CANCELLED)

    def _run(self, folder: JobFolder, status: JobStatus, claim: BaseFileLock) -> Run:
        def on_end() -> None:
            # A failed run is kept: on a full disk, it alone knows that it failed and why.
            if run.status.state is not JobState.FAILED:
                self._runs.pop(folder.id, None)
            claim.release()

        run = self._runs[folder.id] = Run(folder, status, self._workers, self._executor, on_end)
        return run


def position(status: JobStatus) -> str:
    """Sorts jobs by age, and marks where a page of them ended."""
    return f"{status.create_time:%Y%m%d%H%M%S%f}-{status.id}"


def _is_unfinished(status: JobStatus) -> bool:
    return status.state is JobState.RUNNING or is_resumable(status)


def _read_quietly(run: Run, documents: Iterable[pa.RecordBatch]) -> None:
    with suppress(MgtscoreError):  # The job's status tells of it.
        run.read(documents)
