"""The client for asyncio programs: the twin of `blocking`, which documents the methods."""

import asyncio
import json
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

import grpc
import pyarrow as pa

from mgtscore import wire
from mgtscore.client import async_input, outgoing
from mgtscore.client.endpoint import CHANNEL_OPTIONS, Endpoint
from mgtscore.client.failures import explained
from mgtscore.client.private_server import ServerOption
from mgtscore.corpus import ReadOptions, write_batches
from mgtscore.corpus.files import Source
from mgtscore.corpus.layout import DEFAULT_OPTIONS
from mgtscore.rates import checked_fpr
from mgtscore.records import JobStatus, Result, ServerInfo
from mgtscore.v1 import jobs_pb2, jobs_pb2_grpc, scoring_pb2, scoring_pb2_grpc


class AsyncClient:
    """Like `Client`, for use in `async with`. Its `data` may also be an asynchronous iterator."""

    def __init__(self, address: str | None = None, **server_options: ServerOption) -> None:
        self._endpoint = Endpoint(address, server_options)

    async def __aenter__(self) -> Self:
        await asyncio.to_thread(lambda: self.address)
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    @property
    def address(self) -> str:
        return self._endpoint.address

    @cached_property
    def _channel(self) -> grpc.aio.Channel:
        # Made on first use, as a channel belongs to the event loop that is running.
        return grpc.aio.insecure_channel(self.address, CHANNEL_OPTIONS)

    @cached_property
    def _scoring(self) -> "scoring_pb2_grpc.ScoringServiceAsyncStub":
        return scoring_pb2_grpc.ScoringServiceStub(self._channel)

    @cached_property
    def _jobs(self) -> "jobs_pb2_grpc.JobServiceAsyncStub":
        return jobs_pb2_grpc.JobServiceStub(self._channel)

    async def close(self) -> None:
        if "_channel" in vars(self):
            await self._channel.close()
        await asyncio.to_thread(self._endpoint.close)

    async def info(self, *, timeout: float | None = None) -> ServerInfo:
        with explained(self.address):
            return wire.info_from(
                await self._scoring.Info(scoring_pb2.InfoRequest(), timeout=timeout)
            )

    async def score(
        self,
        data: object,
        options: ReadOptions = DEFAULT_OPTIONS,
        *,
        fpr: float | None = None,
        timeout: float | None = None,
    ) -> list[Result]:
        return [result async for result in self.stream(data, options, fpr=fpr, timeout=timeout)]

    async def stream(
        self,
        data: object,
        options: ReadOptions = DEFAULT_OPTIONS,
        *,
        fpr: float | None = None,
        timeout: float | None = None,
    ) -> AsyncIterator[Result]:
        fpr, seconds_left = checked_fpr(fpr), outgoing.countdown(timeout)
        by = await self._threshold_by(data, timeout)
        options = outgoing.keeping(data, options, by)
        exchange = outgoing.Exchange(fpr, by)

        async def requests() -> AsyncIterator[scoring_pb2.ScoreStreamRequest]:
            with exchange.keeping_errors():
                async for batch in async_input.batches(data, options):
                    yield exchange.request(batch)

        call = self._scoring.ScoreStream(requests(), timeout=seconds_left())
        try:
            with explained(self.address):
                async for response in call:
                    for result in exchange.results(response):
                        yield result
            exchange.raise_kept_error()
        finally:
            call.cancel()

    async def submit(
        self,
        data: object,
        options: ReadOptions = DEFAULT_OPTIONS,
        *,
        fpr: float | None = None,
        request_id: str = "",
    ) -> "AsyncJob":
        upload = outgoing.Upload(data, request_id, checked_fpr(fpr))
        options = outgoing.keeping(data, options, await self._threshold_by(data))
        call = self._jobs.UploadJob()
        try:
            with explained(self.address):
                # The server answers early if it refuses, or already has the job.
                with suppress(grpc.RpcError, asyncio.InvalidStateError):
                    async for batch in async_input.batches(data, options):
                        for request in upload.requests(batch):
                            await call.write(request)
                    for request in upload.requests(None):
                        await call.write(request)
                    await call.done_writing()
                return self.job((await call).job.id)
        finally:
            call.cancel()

    async def submit_uri(
        self,
        uris: str | Sequence[str],
        options: ReadOptions = DEFAULT_OPTIONS,
        *,
        fpr: float | None = None,
        request_id: str = "",
    ) -> "AsyncJob":
        with explained(self.address):
            response = await self._jobs.SubmitJob(
                outgoing.submission(uris, request_id, options, fpr)
            )
        return self.job(response.job.id)

    def job(self, job_id: str) -> "AsyncJob":
        return AsyncJob(job_id, self._jobs, self.address)

    async def jobs(self) -> AsyncIterator[JobStatus]:
        request = jobs_pb2.ListJobsRequest()
        while True:
            with explained(self.address):
                page = await self._jobs.ListJobs(request)
            for job in page.jobs:
                yield wire.status_from(job)
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    async def _threshold_by(self, data: object, timeout: float | None = None) -> str:
        if not outgoing.may_have_labels(data):
            return ""
        return (await self.info(timeout=timeout)).model.threshold_by


class AsyncJob:
    """Like `Job`."""

    def __init__(
        self, job_id: str, stub: "jobs_pb2_grpc.JobServiceAsyncStub", address: str
    ) -> None:
        self.id = job_id
        self._stub = stub
        self._address = address

    async def status(self) -> JobStatus:
        with explained(self._address):
            response = await self._stub.GetJob(jobs_pb2.GetJobRequest(id=self.id))
        return wire.status_from(response.job)

    async def watch(self, *, timeout: float | None = None) -> AsyncIterator[JobStatus]:
        request = jobs_pb2.WatchJobRequest(id=self.id)
        with explained(self._address):
            async for response in self._stub.WatchJob(request, timeout=timeout):
                yield wire.status_from(response.job)

    async def wait(self, *, timeout: float | None = None) -> JobStatus:
        async for status in self.watch(timeout=timeout):  # noqa: B007
            pass
        status.require_success()
        return status

    async def batches(self) -> AsyncIterator[pa.RecordBatch]:
        request = jobs_pb2.GetJobResultsRequest(id=self.id)
        with explained(self._address):
            async for response in self._stub.GetJobResults(request):
                for batch in wire.batches_from(response.results):
                    yield batch

    async def results(self) -> pa.Table:
        return pa.Table.from_batches([batch async for batch in self.batches()])

    async def save(self, path: Source) -> int:
        batches = async_input.blocking(self.batches(), asyncio.get_running_loop())
        return await asyncio.to_thread(write_batches, path, batches)

    async def metrics(self) -> dict[str, Any]:
        with explained(self._address):
            response = await self._stub.GetJobMetrics(jobs_pb2.GetJobMetricsRequest(id=self.id))
        return dict(json.loads(response.metrics_json))

    async def cancel(self) -> JobStatus:
        with explained(self._address):
            response = await self._stub.CancelJob(jobs_pb2.CancelJobRequest(id=self.id))
        return wire.status_from(response.job)

    async def delete(self) -> None:
        with explained(self._address):
            await self._stub.DeleteJob(jobs_pb2.DeleteJobRequest(id=self.id))
