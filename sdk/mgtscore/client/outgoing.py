"""What both clients send."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import pyarrow as pa

from mgtscore import wire
from mgtscore.corpus import Corpus, ReadOptions, documents
from mgtscore.corpus.files import is_uri
from mgtscore.corpus.objects import Gather
from mgtscore.errors import InputError
from mgtscore.handover import Handover
from mgtscore.rates import checked_fpr
from mgtscore.records import Result
from mgtscore.v1 import jobs_pb2, scoring_pb2

BATCHES_IN_FLIGHT = 4

LIVE_ITEMS = 1024
"""How far a stream reads ahead of what it has sent."""


def batches(
    data: object, options: ReadOptions, gather: Gather | None = None
) -> Iterator[pa.RecordBatch]:
    # Unlike Path.exists, this takes a text that is too long to be a path.
    if isinstance(data, str) and not is_uri(data) and not os.path.exists(os.path.expanduser(data)):  # noqa: PTH110, PTH111
        raise InputError(
            f"There is no file {data[:80]!r}.", "Check the path. To score a text, put it in a list."
        )
    return documents(data, options, gather)


def may_have_labels(data: object) -> bool:
    """Bare texts don't, which spares their calls a question to the server."""
    return not (isinstance(data, list | tuple) and all(isinstance(item, str) for item in data))


def keeping(data: object, options: ReadOptions, column: str) -> ReadOptions:
    """Options that also read the column which picks the server's thresholds."""
    if isinstance(data, Corpus):
        data.keep(column)
    return options.keeping(column)


class Feed:
    """A stream's batches. An iterator's items go when they come, as the next may be long."""

    def __init__(self, data: object, options: ReadOptions) -> None:
        self._arrivals = Handover[object](LIVE_ITEMS)
        self.batches = self._read(data, options)

    def close(self) -> None:
        self._arrivals.close()

    def _read(self, data: object, options: ReadOptions) -> Iterator[pa.RecordBatch]:
        # A generator, so that even the first item is awaited by whoever takes the batches.
        yield from batches(data, options, self._gather)

    def _gather(self, items: Iterator[object]) -> Iterator[list[object]]:
        self._arrivals.fill_in_background(items)
        return self._arrivals.groups()


class Exchange:
    """Pairs each answer of a stream with the batch that was sent for it."""

    def __init__(self, fpr: float | None, by: str) -> None:
        self._fpr = fpr
        self._by = by
        self._unanswered: deque[pa.RecordBatch] = deque()
        self._error: Exception | None = None

    def request(self, batch: pa.RecordBatch) -> scoring_pb2.ScoreStreamRequest:
        self._unanswered.append(batch)
        messages = wire.document_messages(batch, self._by)
        return scoring_pb2.ScoreStreamRequest(documents=messages, fpr=self._fpr)

    def results(self, response: scoring_pb2.ScoreStreamResponse) -> Iterator[Result]:
        return wire.results_from(response.results, self._unanswered.popleft())

    @contextmanager
    def keeping_errors(self) -> Iterator[None]:
        """Ends the requests at an input's error: gRPC would drop it, and the answers still due."""
        try:
            yield
        except Exception as error:
            self._error = error

    def raise_kept_error(self) -> None:
        if self._error:
            raise self._error


def countdown(timeout: float | None) -> Callable[[], float | None]:
    """A function that gives the seconds left of `timeout`."""
    started = time.monotonic()
    return lambda: None if timeout is None else timeout - (time.monotonic() - started)


class Upload:
    """Frames a job's batches between the header and the count."""

    def __init__(self, data: object, request_id: str, fpr: float | None) -> None:
        if isinstance(data, Corpus):
            source = data.name
        else:
            source = Path(data).name if isinstance(data, str | Path) else type(data).__name__
        header = jobs_pb2.UploadJobRequest.Header(request_id=request_id, source=source, fpr=fpr)
        # Held back until a batch is read, so that a file which can't be read makes no job.
        self._held = [jobs_pb2.UploadJobRequest(header=header)]
        self._rows = 0

    def requests(self, batch: pa.RecordBatch | None) -> list[jobs_pb2.UploadJobRequest]:
        """What to send for the next batch or, given None, at the end."""
        held, self._held = self._held, []
        if batch is None:
            return [*held, jobs_pb2.UploadJobRequest(total_rows=self._rows)]
        self._rows += batch.num_rows
        return [*held, jobs_pb2.UploadJobRequest(documents=wire.arrow_bytes(batch))]


def submission(
    uris: str | Sequence[str], request_id: str, options: ReadOptions, fpr: float | None
) -> jobs_pb2.SubmitJobRequest:
    names = [uris] if isinstance(uris, str | Path) else uris
    return jobs_pb2.SubmitJobRequest(
        request_id=request_id, uris=map(str, names), fpr=checked_fpr(fpr), **asdict(options)
    )
