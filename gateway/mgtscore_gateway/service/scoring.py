"""ScoringService: online calls."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from threading import Semaphore

import grpc
import pyarrow as pa

from mgtscore import __version__, limits, wire
from mgtscore.corpus import checked, cut_by_bytes
from mgtscore.errors import LimitError
from mgtscore.handover import Handover
from mgtscore.records import ServerInfo
from mgtscore.v1 import scoring_pb2 as messages
from mgtscore.v1.scoring_pb2_grpc import ScoringServiceServicer
from mgtscore_gateway.pool import Pool
from mgtscore_gateway.service.failures import reported

# A batch is spread over the workers in pieces of this size.
_PIECE_BYTES = 64 * 2**10
_BATCHES_READ_AHEAD = 2
_SMALL_CALLS_PER_SHARD = 4


class ScoringService(ScoringServiceServicer):
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._executor = ThreadPoolExecutor(pool.capacity, "online")
        self._small_calls = Semaphore(_SMALL_CALLS_PER_SHARD * pool.capacity)

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)

    def Score(
        self, request: messages.ScoreRequest, context: grpc.ServicerContext
    ) -> messages.ScoreResponse:
        with reported(context):
            pieces, fpr = self._pieces(request), wire.fpr_of(request)
            if len(pieces) == 1:
                # A small call doesn't queue behind the pieces of large ones.
                with self._small_calls:
                    results = wire.result_messages(self._pool.score(pieces[0], fpr))
            else:
                results = _results(self._start(pieces, fpr, context))
            return messages.ScoreResponse(results=list(results))

    def ScoreStream(
        self, requests: Iterator[messages.ScoreStreamRequest], context: grpc.ServicerContext
    ) -> Iterator[messages.ScoreStreamResponse]:
        # Read in another thread, as a client may send no more until it has had an answer.
        started = Handover[list[Future[pa.RecordBatch]]](_BATCHES_READ_AHEAD)
        started.fill_in_background(
            self._start(self._pieces(r), wire.fpr_of(r), context) for r in requests
        )
        with reported(context), closing(started):
            for futures in started:
                yield messages.ScoreStreamResponse(results=list(_results(futures)))

    def Info(
        self, request: messages.InfoRequest, context: grpc.ServicerContext
    ) -> messages.InfoResponse:
        with reported(context):
            info = ServerInfo(
                version=__version__,
                model=self._pool.model(),
                cache=self._pool.has_cache,
                max_document_bytes=limits.MAX_DOCUMENT_BYTES,
                max_message_bytes=limits.MAX_MESSAGE_BYTES,
                max_batch_documents=limits.MAX_BATCH_DOCUMENTS,
            )
            return wire.info_message(info)

    def _start(
        self, pieces: list[pa.RecordBatch], fpr: float | None, context: grpc.ServicerContext
    ) -> list[Future[pa.RecordBatch]]:
        def score(piece: pa.RecordBatch) -> pa.RecordBatch:
            if not context.is_active():
                raise grpc.RpcError("The caller has gone.")
            return self._pool.score(piece, fpr)

        return [self._executor.submit(score, piece) for piece in pieces]

    def _pieces(
        self, request: messages.ScoreRequest | messages.ScoreStreamRequest
    ) -> list[pa.RecordBatch]:
        if len(request.documents) > limits.MAX_BATCH_DOCUMENTS:
            raise LimitError(
                f"The batch has {len(request.documents)} documents.",
                f"Send at most {limits.MAX_BATCH_DOCUMENTS} at once.",
            )
        model = self._pool.model(wire.fpr_of(request))
        documents = wire.documents_from(request.documents, model.threshold_by)
        return list(cut_by_bytes([checked(documents)], _PIECE_BYTES))


def _results(futures: list[Future[pa.RecordBatch]]) -> Iterator[messages.Result]:
    for future in futures:
        yield from wire.result_messages(future.result())
