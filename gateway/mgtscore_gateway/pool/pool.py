"""The pool interface, and what a user chooses about a pool."""

from dataclasses import dataclass
from typing import Protocol

import pyarrow as pa

from mgtscore_gateway.jobs.workers import Workers
from mgtscore_workers.errands import ONLINE, Errand
from mgtscore_workers.options import STALL_SECONDS

PRIVATE = "local"


@dataclass(frozen=True)
class ClusterOptions:
    ray_address: str | None = None
    """None scores in one process, and PRIVATE on a Ray of its own."""
    redis_url: str | None = None
    """None starts a private Redis."""
    no_cache: bool = False
    device: str = "auto"
    triton: str | None = None
    """A server's address. It takes the place of the device."""
    triton_ca_cert: str | None = None
    encoders: int | None = None
    preparers: int | None = None
    has_online_calls: bool = False
    stall_seconds: float = STALL_SECONDS


class Pool(Workers, Protocol):
    """Workers that also answer online calls, ahead of their shards."""

    def score(
        self, documents: pa.RecordBatch, fpr: float | None = None, errand: Errand = ONLINE
    ) -> pa.RecordBatch: ...
