"""The client for ordinary programs."""

import json
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, Self

import grpc
import pyarrow as pa

from mgtscore import wire
from mgtscore.client import outgoing
from mgtscore.client.endpoint import CHANNEL_OPTIONS, Endpoint
from mgtscore.client.failures import explained
from mgtscore.client.private_server import ServerOption
from mgtscore.corpus import ReadOptions, write_batches
from mgtscore.corpus.files import Source
from mgtscore.corpus.layout import DEFAULT_OPTIONS
from mgtscore.handover import Handover
from mgtscore.rates import checked_fpr
from mgtscore.records import JobStatus, Result, ServerInfo
from mgtscore.v1 import jobs_pb2, jobs_pb2_grpc, scoring_pb2, scoring_pb2_grpc


class Client:
    """Talks to the server at `address`.

    Without an address it starts a private server, and stops it on `close`. That server takes
    the options of `mgtscore serve` as keywords: `Client(model="...", no_cache=True)`.

    Wherever a method takes `data`, that is a list or iterator of strings or dicts, a path or a
    list of `Path`s, an Arrow table or a pandas frame. `fpr` is the share of human texts that may
    be called machine, in place of the server's default.
    """

    def __init__(self, address: str | None = None, **server_options: ServerOption) -> None:
        self._endpoint = Endpoint(address, server_options)
        self.address = self._endpoint.address
        self._channel = grpc.insecure_channel(self.address, CHANNEL_OPTIONS)
        self._scoring = scoring_pb2_grpc.ScoringServiceStub(self._channel)
        self._jobs = jobs_pb2_grpc.JobServiceStub(self._channel)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel.close()
        self._endpoint.close()

    def info(self, *, timeout: float | None = None) -> ServerInfo:
        with explained(self.address):
            return wire.info_from(self._scoring.Info(scoring_pb2.InfoRequest(), timeout))

    def score(
        self,
        data: object,
        options: ReadOptions = DEFAULT_OPTIONS,
        *,
        fpr: float | None = None,
        timeout: float | None = None,
    ) -> list[Result]:
        """One result for each document, in order. `timeout` is in seconds, for the whole call."""
        fpr, seconds_left = checked_fpr(fpr), outgoing.countdown(timeout)
        by = self._threshold_by(data, timeout)
        results: list[Result] = []
        calls: deque[tuple[Any, pa.RecordBatch]] = deque()

        def collect_down_to(most: int) -> None:
            while len(calls) > most:
                call, batch = calls[0]
                results.extend(wire.results_from(call.result().results, batch))
                calls.popleft()

        try:
            with explained(self.address):
                for batch in outgoing.batches(data, outgoing.keeping(data, options, by)):
                    messages = wire.document_messages(batch, by)
                    request = scoring_pb2.ScoreRequest(documents=messages, fpr=fpr)
                    calls.append((self._scoring.Score.future(request, seconds_left()), batch))
                    collect_down_to(outgoing.BATCHES_IN_FLIGHT - 1)
                collect_down_to(0)
        finally:
            for call, _ in calls:
                call.cancel()
        return results

    def stream(
        self,
        data: object,
        options: ReadOptions = DEFAULT_OPTIONS,
        *,
        fpr: float | None = None,
        timeout: float | None = None,
    ) -> Iterator[Result]:
        """Results in order, as they come, in bounded memory.

        An iterator is read in another thread, and may be endless or pause between items.
        """
        fpr, seconds_left = checked_fpr(fpr), outgoing.countdown(timeout)
        by = self._threshold_by(data, timeout)
        feed = outgoing.Feed(data, outgoing.keeping(data, options, by))
        exchange = outgoing.Exchange(fpr, by)

        def requests() -> Iterator[scoring_pb2.ScoreStreamRequest]:
            with exchange.keeping_errors():
                yield from map(exchange.request, feed.batches)

        call = self._scoring.ScoreStream(requests(), seconds_left())
        try:
            with explained(self.address):
                for response in call:
                    yield from exchange.results(response)
            exchange.raise_kept_error()
        finally:
            call.cancel()
            feed.close()

    def submit(
        self,
        data: object,
        options: ReadOptions = DEFAULT_OPTIONS,
        *,
        fpr: float | None = None,
        request_id: str = "",
    ) -> "Job":
        """Upload documents as a job. The same `request_id` never makes a second one."""
        upload = outgoing.Upload(data, request_id, checked_fpr(fpr))
        options = outgoing.keeping(data, options, self._threshold_by(data))
        # The data is read in this thread: a database cursor may not be used in any other.
        requests = Handover[jobs_pb2.UploadJobRequest](outgoing.BATCHES_IN_FLIGHT)
        call = self._jobs.UploadJob.future(iter(requests))
        call.add_done_callback(lambda _: requests.close())
        try:
            batches = chain(outgoing.batches(data, options), [None])
            requests.fill(chain.from_iterable(map(upload.requests, batches)))
            with explained(self.address):
                return self.job(call.result().job.id)
        finally:
            call.cancel()

    def submit_uri(
        self,
        uris: str | Sequence[str],
        options: ReadOptions = DEFAULT_OPTIONS,
        *,
        fpr: float | None = None,
        request_id: str = "",
    ) -> "Job":
        """Make a job of files that the server reads itself, under one of its data roots."""
        with explained(self.address):
            return self.job(
                self._jobs.SubmitJob(outgoing.submission(uris, request_id, options, fpr)).job.id
            )

    def job(self, job_id: str) -> "Job":
        return Job(job_id, self._jobs, self.address)

    def jobs(self) -> Iterator[JobStatus]:
        """All the server's jobs, newest first."""
        request = jobs_pb2.ListJobsRequest()
        while True:
            with explained(self.address):
                page = self._jobs.ListJobs(request)
            yield from map(wire.status_from, page.jobs)
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def _threshold_by(self, data: object, timeout: float | None = None) -> str:
        if not outgoing.may_have_labels(data):
            return ""
        return self.info(timeout=timeout).model.threshold_by


class Job:
    """A job on a server. It goes on whether or not anybody watches."""

    def __init__(self, job_id: str, stub: jobs_pb2_grpc.JobServiceStub, address: str) -> None:
        self.id = job_id
        self._stub = stub
        self._address = address

    def status(self) -> JobStatus:
        with explained(self._address):
            return wire.status_from(self._stub.GetJob(jobs_pb2.GetJobRequest(id=self.id)).job)

    def watch(self, *, timeout: float | None = None) -> Iterator[JobStatus]:
        """The status now and at every change, until the job has ended."""
        with explained(self._address):
            for response in self._stub.WatchJob(jobs_pb2.WatchJobRequest(id=self.id), timeout):
                yield wire.status_from(response.job)

    def wait(self, *, timeout: float | None = None) -> JobStatus:
        """Return once the job has succeeded; raise a JobError if it ends otherwise."""
        (status,) = deque(self.watch(timeout=timeout), maxlen=1)
        status.require_success()
        return status

    def batches(self) -> Iterator[pa.RecordBatch]:
        """The rows in input order, in bounded memory. There is at least one batch."""
        with explained(self._address):
            for response in self._stub.GetJobResults(jobs_pb2.GetJobResultsRequest(id=self.id)):
                yield from wire.batches_from(response.results)

    def results(self) -> pa.Table:
        return pa.Table.from_batches(self.batches())

    def save(self, path: Source) -> int:
        """Write the rows as Parquet, CSV or JSON Lines, by the suffix, and return their number."""
        return write_batches(path, self.batches())

    def metrics(self) -> dict[str, Any]:
        with explained(self._address):
            response = self._stub.GetJobMetrics(jobs_pb2.GetJobMetricsRequest(id=self.id))
        return dict(json.loads(response.metrics_json))

    def cancel(self) -> JobStatus:
        with explained(self._address):
            return wire.status_from(self._stub.CancelJob(jobs_pb2.CancelJobRequest(id=self.id)).job)

    def delete(self) -> None:
        with explained(self._address):
            self._stub.DeleteJob(jobs_pb2.DeleteJobRequest(id=self.id))
