"""The pool interface."""

from typing import Protocol

import pyarrow as pa

from mgtscore_gateway.jobs.workers import Workers


class Pool(Workers, Protocol):
    """Workers that also answer online calls, ahead of their shards."""

    has_cache: bool

    def score(self, documents: pa.RecordBatch, fpr: float | None = None) -> pa.RecordBatch: ...

    def has_nodes(self) -> bool:
        """Whether any machine is left for its workers to run on."""

    def close(self) -> None: ...
