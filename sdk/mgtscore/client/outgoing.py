"""What both clients send."""

import os
import secrets
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pyarrow as pa

from mgtscore import wire
from mgtscore.client.connection import Connection
from mgtscore.client.scope import Scope
from mgtscore.corpus import Corpus, ReadOptions, documents
from mgtscore.corpus.locations import is_uri
from mgtscore.corpus.objects import Gather
from mgtscore.errors import InputError
from mgtscore.handover import Handover
from mgtscore.rates import checked_fpr
from mgtscore.v1 import jobs_pb2, scoring_pb2

BATCHES_IN_FLIGHT = 4
BATCHES_AHEAD = 2
"""Of a stream, beside those whose answers it is waiting for."""

LIVE_ITEMS = 1024
"""How far a stream reads ahead of what it has sent."""


def batches(
    data: object, options: ReadOptions, gather: Gather | None = None
) -> Iterator[pa.RecordBatch]:
    return documents(opened(data, options), options, gather)


def opened(data: object, options: ReadOptions) -> object:
    """Paths as a Corpus, and all else as it is."""
    if isinstance(data, str) and not _may_be_path(data):
        raise InputError(
            f"There is no file {data[:80]!r}.", "Check the path. To score a text, put it in a list."
        )
    if isinstance(data, str | os.PathLike):
        return Corpus([data], options)
    if isinstance(data, list | tuple) and data and isinstance(data[0], os.PathLike):
        return Corpus(data, options)
    return data


def _may_be_path(name: str) -> bool:
    is_pattern = "*" in name and "\n" not in name
    # Unlike Path.exists, this takes a text that is too long to be a path.
    return is_pattern or is_uri(name) or os.path.exists(os.path.expanduser(name))  # noqa: PTH110, PTH111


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


def start_scoring(
    connection: Connection, scope: Scope, batch: pa.RecordBatch, by: str, fpr: float | None
) -> Future[Any]:
    request = scoring_pb2.ScoreRequest(documents=wire.document_messages(batch, by), fpr=fpr)
    return connection.start("Score", request, scope)


def submission(
    uris: str | Sequence[str], request_id: str, options: ReadOptions, fpr: float | None
) -> jobs_pb2.SubmitJobRequest:
    names = [uris] if isinstance(uris, str | Path) else uris
    return jobs_pb2.SubmitJobRequest(
        request_id=request_id or secrets.token_hex(),  # So that the call can be tried again.
        uris=map(str, names),
        fpr=checked_fpr(fpr),
        **asdict(options),
    )
