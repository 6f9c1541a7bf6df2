"""One shard of a job: read, scored and written by the worker itself."""

import socket
from dataclasses import dataclass
from functools import lru_cache

import msgspec
import pyarrow as pa

from mgtscore.errors import UnavailableError
from mgtscore.records import Tally
from mgtscore_workers.pipeline import Encode, Pipeline
from mgtscore_workers.store import Store

_TALLY_KEY = b"mgtscore.tally"

_open_store = lru_cache(Store)


@dataclass(frozen=True)
class Shard:
    run_id: str
    store: str
    input: str
    output: str
    fpr: float | None


def score_shard(shard: Shard, pipeline: Pipeline, encode: Encode) -> Tally:
    """Safe to repeat: the same input gives the same file."""
    store = _open_store(shard.store)
    try:
        results, tally = pipeline.score(store.read_batch(shard.input), encode, shard.fpr)
        metadata = {_TALLY_KEY: msgspec.json.encode(tally)}
        store.write_batch(shard.output, results.replace_schema_metadata(metadata))
    except FileNotFoundError:
        raise UnavailableError(
            f"The worker on {socket.gethostname()} can't see the job store {shard.store}.",
            "Give --job-store a folder that every node mounts at the same path.",
        ) from None
    return tally


def tally_of(result_schema: pa.Schema) -> Tally:
    """The counts that a finished shard was written with."""
    return msgspec.json.decode(result_schema.metadata[_TALLY_KEY], type=Tally)
