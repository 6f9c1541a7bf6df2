"""The pool interface."""

from typing import Protocol

import pyarrow as pa

from mgtscore_gateway.jobs.workers import Workers


class Pool(Workers, Protocol):
    """Workers that also answer online calls, ahead of their shards."""

    has_cache: bool

    def score(self, documents: pa.RecordBatch) -> pa.RecordBatch: ...

    def close(self) -> None: ...
