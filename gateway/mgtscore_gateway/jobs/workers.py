"""What a job needs of whoever scores its shards."""

from typing import Protocol

from mgtscore.records import ModelInfo, Tally
from mgtscore_workers.shards import Shard


class Workers(Protocol):
    """Every method blocks, and may be called from many threads."""

    capacity: int
    """How many shards in flight keep all the workers busy."""

    def model(self, fpr: float | None = None) -> ModelInfo:
        """Load the model if need be, and describe it at a rate. Refuses one that it can't keep."""

    def score_shard(self, shard: Shard) -> Tally: ...

    def end(self, run_id: str) -> None:
        """Drop what is queued and remembered for a run."""
