"""What a job needs of whoever reads and scores its shards."""

from dataclasses import dataclass
from typing import Protocol

from mgtscore.errors import MgtscoreError
from mgtscore.records import ModelInfo
from mgtscore_workers.errands import ONLINE, Errand
from mgtscore_workers.readers import Read, ReadTask
from mgtscore_workers.shards import Note, ScoreTask


@dataclass(frozen=True)
class WorkersState:
    capacity: int = 4
    """How many shards in flight keep all the workers busy."""
    waiting: str = ""
    """Why nothing can be scored just now. Empty if a model answers."""
    is_stuck: bool = False
    """Whether that takes more than patience."""
    failure: MgtscoreError | None = None
    """Why the workers can't use the model, which fails every call."""


STARTING = WorkersState(waiting="The workers are starting.")
SILENT = WorkersState(waiting="The workers don't answer.")


class Workers(Protocol):
    """Any thread may call these. All but `state` and `end` wait until there are workers."""

    def state(self) -> WorkersState: ...

    def model(self, fpr: float | None = None, errand: Errand = ONLINE) -> ModelInfo:
        """The model at a rate. Refuses one that it can't keep."""

    def read(self, task: ReadTask, errand: Errand) -> Read: ...

    def score_shard(self, task: ScoreTask, errand: Errand) -> Note: ...

    def end(self, run_id: str) -> None:
        """Drop what is queued and remembered for a run."""
