"""A job on a server, for ordinary programs."""

import json
import posixpath
from collections import deque
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from mgtscore import wire
from mgtscore.client.connection import Connection
from mgtscore.client.scope import Scope
from mgtscore.corpus import Corpus, ReadOptions, write_batches
from mgtscore.corpus.locations import Source, locate, shown
from mgtscore.corpus.output_folder import OutputFolder, is_folder
from mgtscore.errors import InputError
from mgtscore.records import JobState, JobStatus
from mgtscore.v1 import jobs_pb2


class Job:
    """It goes on whether or not anybody watches. Its methods outlast a restart of the server."""

    def __init__(self, job_id: str, connection: Connection) -> None:
        self.id = job_id
        self._connection = connection

    def status(self) -> JobStatus:
        response = self._connection.call("GetJob", jobs_pb2.GetJobRequest(id=self.id))
        return wire.status_from(response.job)

    def watch(self, *, timeout: float | None = None) -> Iterator[JobStatus]:
        """The status now and at every change, until the job has ended."""
        return statuses(self._connection, self.id, Scope(timeout))

    def wait(self, *, timeout: float | None = None) -> JobStatus:
        """Return once the job has succeeded; raise a JobError if it ends otherwise."""
        (status,) = deque(self.watch(timeout=timeout), maxlen=1)
        status.require_success()
        return status

    def batches(self) -> Iterator[pa.RecordBatch]:
        """The rows in input order, in bounded memory. There is at least one batch."""
        return result_batches(self._connection, self.id, Scope())

    def results(self) -> pa.Table:
        return pa.Table.from_batches(self.batches())

    def save(self, path: Source) -> int:
        """Write the rows to a file, or to a folder by input file, and return their number."""
        request = jobs_pb2.GetJobFilesRequest(id=self.id)
        files = self._connection.call("GetJobFiles", request).files
        if not is_folder(path):
            if posixpath.basename(shown(path)) in {posixpath.basename(file.path) for file in files}:
                _require_results(path)
            return write_batches(path, self.batches())
        if not files or not (model := self.status().model):
            raise InputError(f"Job {self.id} has no input files.", "Name a file as the output.")
        folder = OutputFolder(path)
        folder.claim(model, [file.path for file in files])
        return folder.write_divided([(file.path, file.rows) for file in files], self.batches())

    def metrics(self) -> dict[str, Any]:
        response = self._connection.call("GetJobMetrics", jobs_pb2.GetJobMetricsRequest(id=self.id))
        return dict(json.loads(response.metrics_json))

    def cancel(self) -> JobStatus:
        response = self._connection.call("CancelJob", jobs_pb2.CancelJobRequest(id=self.id))
        return wire.status_from(response.job)

    def delete(self) -> None:
        self._connection.call("DeleteJob", jobs_pb2.DeleteJobRequest(id=self.id))


def _require_results(path: Source) -> None:
    """A file that is named like one of the job's inputs may well be that input."""
    filesystem, name = locate(path)
    if filesystem.get_file_info(name).is_file:
        try:
            next(iter(Corpus([path], ReadOptions(text_column="verdict"))), None)
        except InputError:
            raise InputError(
                f"The output {shown(path)} seems to be the job's input.", "Choose another output."
            ) from None


def statuses(connection: Connection, job_id: str, scope: Scope) -> Iterator[JobStatus]:
    request = jobs_pb2.WatchJobRequest(id=job_id)
    for response in connection.stream("WatchJob", request, scope):
        yield (status := wire.status_from(response.job))
        if status.state is not JobState.RUNNING:
            return


def result_batches(connection: Connection, job_id: str, scope: Scope) -> Iterator[pa.RecordBatch]:
    request = jobs_pb2.GetJobResultsRequest(id=job_id)
    for response in connection.stream("GetJobResults", request, scope):
        for batch in wire.batches_from(response.results):
            request.start_row += batch.num_rows
            yield batch


def listed_jobs(connection: Connection) -> Iterator[JobStatus]:
    request = jobs_pb2.ListJobsRequest(page_size=1000)
    while True:
        page = connection.call("ListJobs", request)
        yield from map(wire.status_from, page.jobs)
        if not page.next_page_token:
            return
        request.page_token = page.next_page_token
