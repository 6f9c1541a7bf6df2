"""JobService: bulk work."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields

import grpc
import pyarrow as pa

from mgtscore import wire
from mgtscore.corpus import ReadOptions, checked
from mgtscore.errors import InputError
from mgtscore.v1 import jobs_pb2 as messages
from mgtscore.v1.jobs_pb2_grpc import JobServiceServicer
from mgtscore_gateway.jobs.manager import Jobs, position
from mgtscore_gateway.jobs.results import job_metrics, result_batches
from mgtscore_gateway.pool import Pool
from mgtscore_gateway.service.data_roots import DataRoots
from mgtscore_gateway.service.failures import reported

Context = grpc.ServicerContext

_USUAL_PAGE = 100
_LARGEST_PAGE = 1000


class JobService(JobServiceServicer):
    def __init__(self, jobs: Jobs, pool: Pool, data_roots: DataRoots) -> None:
        self._jobs = jobs
        self._pool = pool
        self._data_roots = data_roots

    def UploadJob(
        self, requests: Iterator[messages.UploadJobRequest], context: Context
    ) -> messages.UploadJobResponse:
        with reported(context):
            first = next(requests, None)
            if first is None or not first.HasField("header"):
                raise InputError("The upload has no header.", "Send one in the first message.")
            header = first.header
            status = self._jobs.submit(
                _uploaded(requests), header.source, header.request_id, fpr=wire.fpr_of(header)
            )
            return messages.UploadJobResponse(job=wire.job_message(status))

    def SubmitJob(
        self, request: messages.SubmitJobRequest, context: Context
    ) -> messages.SubmitJobResponse:
        with reported(context):
            given = {
                f.name: value for f in fields(ReadOptions) if (value := getattr(request, f.name))
            }
            corpus = self._data_roots.corpus(request.uris, ReadOptions(**given))
            corpus.keep(self._pool.model().threshold_by)
            status = self._jobs.submit(
                corpus,
                corpus.name,
                request.request_id,
                fpr=wire.fpr_of(request),
                in_background=True,
            )
            return messages.SubmitJobResponse(job=wire.job_message(status))

    def GetJob(self, request: messages.GetJobRequest, context: Context) -> messages.GetJobResponse:
        with reported(context):
            return messages.GetJobResponse(job=wire.job_message(self._jobs.get(request.id)))

    def ListJobs(
        self, request: messages.ListJobsRequest, context: Context
    ) -> messages.ListJobsResponse:
        with reported(context):
            if request.page_size < 0:
                raise InputError("page_size is negative.", "Give 0 for the usual size.")
            size, token = min(request.page_size or _USUAL_PAGE, _LARGEST_PAGE), request.page_token
            rest = [job for job in self._jobs.list() if not token or position(job) < token]
            return messages.ListJobsResponse(
                jobs=map(wire.job_message, rest[:size]),
                next_page_token=position(rest[size - 1]) if len(rest) > size else "",
            )

    def WatchJob(
        self, request: messages.WatchJobRequest, context: Context
    ) -> Iterator[messages.WatchJobResponse]:
        with reported(context):
            for status in self._jobs.watch(request.id, context.is_active):
                yield messages.WatchJobResponse(job=wire.job_message(status))

    def CancelJob(
        self, request: messages.CancelJobRequest, context: Context
    ) -> messages.CancelJobResponse:
        with reported(context):
            return messages.CancelJobResponse(job=wire.job_message(self._jobs.cancel(request.id)))

    def DeleteJob(
        self, request: messages.DeleteJobRequest, context: Context
    ) -> messages.DeleteJobResponse:
        with reported(context):
            self._jobs.delete(request.id)
            return messages.DeleteJobResponse()

    def GetJobResults(
        self, request: messages.GetJobResultsRequest, context: Context
    ) -> Iterator[messages.GetJobResultsResponse]:
        with reported(context):
            for batch in result_batches(self._jobs.folder(request.id)):
                yield messages.GetJobResultsResponse(results=wire.arrow_bytes(batch))

    def GetJobMetrics(
        self, request: messages.GetJobMetricsRequest, context: Context
    ) -> messages.GetJobMetricsResponse:
        with reported(context):
            figures = job_metrics(self._jobs.folder(request.id))
            return messages.GetJobMetricsResponse(metrics_json=json.dumps(figures))


def _uploaded(requests: Iterator[messages.UploadJobRequest]) -> Iterator[pa.RecordBatch]:
    """The documents. A broken stream can look like a finished one, so the count has to match."""
    rows = 0
    with suppress(grpc.RpcError):
        for request in requests:
            if request.HasField("total_rows"):
                if request.total_rows == rows:
                    return
                break
            for batch in wire.batches_from(request.documents):
                rows += batch.num_rows
                yield checked(batch)
    raise InputError(f"The upload broke off after {rows} rows.", "Submit it again.")
