"""Sends a job's documents, leaving out the shards that an earlier try has stored."""

import secrets
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

import pyarrow as pa

from mgtscore import wire
from mgtscore.client.connection import Connection
from mgtscore.client.outgoing import BATCHES_IN_FLIGHT
from mgtscore.client.scope import Scope
from mgtscore.corpus import Corpus, cut_into_shards
from mgtscore.errors import InputError, JobError, MgtscoreError
from mgtscore.handover import in_order
from mgtscore.uploads import UploadChecksum, shard_checksum
from mgtscore.v1 import jobs_pb2

_MOST_FILES = 200_000  # More would not fit in a message.
_DELETING_SECONDS = 5


def upload(
    connection: Connection,
    scope: Scope,
    data: object,
    batches: Iterator[pa.RecordBatch],
    request: jobs_pb2.StartUploadRequest,
) -> str:
    """Returns the job's id. `batches` are those of `data`, and are read in this thread."""
    can_resume = bool(request.request_id)
    request.request_id = request.request_id or secrets.token_hex()
    request.source = data.name if isinstance(data, Corpus) else type(data).__name__
    known_bytes = data.stored_bytes if isinstance(data, Corpus) else 0
    shards = map(wire.arrow_bytes, cut_into_shards(batches, known_bytes))
    first = list(islice(shards, 1))  # A file that can't be read makes no job.
    started = connection.start("StartUpload", request, scope).result()
    job_id: str = started.job.id
    if not started.wants_shards:
        return job_id
    end, checksum = jobs_pb2.FinishUploadRequest(id=job_id), UploadChecksum()

    def counted() -> Iterator[jobs_pb2.UploadShardRequest]:
        for number, documents in enumerate(chain(first, shards)):
            checksum.add(shard_checksum(documents))
            end.shards = number + 1
            yield jobs_pb2.UploadShardRequest(id=job_id, number=number, documents=documents)

    requests = counted()
    try:
        deque(islice(requests, started.stored_shards), maxlen=0)
        if checksum.digest() != started.checksum:
            raise JobError(
                f"The request id belongs to job {job_id}, which began with other data.",
                "Give another id, or delete that job.",
            )
        sent = (connection.start("UploadShard", each, scope) for each in requests)
        deque(in_order(sent, BATCHES_IN_FLIGHT), maxlen=0)
        end.checksum = checksum.digest()
        if isinstance(data, Corpus) and len(data.inputs) <= _MOST_FILES:
            for file, rows in zip(data.inputs, data.rows_by_file, strict=True):
                end.files.add(path=file.relative, rows=rows)
        connection.start("FinishUpload", end, scope).result()
    except BaseException as error:
        # Nobody could finish it, so its texts must not stay on the server.
        if not can_resume or isinstance(error, InputError):
            with suppress(MgtscoreError):
                deletion = jobs_pb2.DeleteJobRequest(id=job_id)
                connection.call("DeleteJob", deletion, _DELETING_SECONDS)
        raise
    return job_id
