"""The plain values that the SDK returns and the cluster passes around."""

from dataclasses import astuple, dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Literal

from mgtscore.errors import JobError

Verdict = Literal["machine", "human", "undecided"]


@dataclass(frozen=True, slots=True)
class Result:
    """What became of one document. With an `error`, it has only its id and labels."""

    id: str
    score: float | None = None
    """From 0 to 1; higher means machine."""
    verdict: Verdict | None = None
    reason: str | None = None
    """Why the verdict is undecided."""
    error: str | None = None
    tokens: int | None = None
    truncated: bool | None = None
    cosine_similarity: float | None = None
    edit_distance: int | None = None
    hybrid_similarity: float | None = None
    word_overlap: float | None = None
    homoglyph_count: int | None = None
    labels: dict[str, object] = field(default_factory=dict)
    """The input's label columns."""


@dataclass(frozen=True)
class ModelInfo:
    """A model, with every setting that decides its scores."""

    name: str
    machine_label: str
    preprocess: str
    engine: str
    precision: str
    window_tokens: int
    max_windows: int
    """0 means all."""
    fingerprint: str
    """A hash of all that can change the encoder's output."""

    def scores_like(self, other: "ModelInfo") -> bool:
        return (self.fingerprint, self.machine_label) == (other.fingerprint, other.machine_label)


@dataclass(frozen=True)
class ServerInfo:
    version: str
    model: ModelInfo
    cache: bool
    max_document_bytes: int
    max_message_bytes: int
    max_batch_documents: int


@dataclass(frozen=True)
class Tally:
    """Counts of finished rows: documents = errors + cache_hits + duplicates + encoded."""

    documents: int = 0
    errors: int = 0
    cache_hits: int = 0
    duplicates: int = 0
    """Rows that shared the encoding of an equal input in the same job."""
    encoded: int = 0
    tokens: int = 0
    """Those that went through the model."""
    machine: int = 0
    undecided: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*map(sum, zip(astuple(self), astuple(other), strict=True)))


class JobState(StrEnum):
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class JobStatus:
    id: str
    source: str
    create_time: datetime
    state: JobState = JobState.RUNNING
    rows_read: int = 0
    input_complete: bool = False
    """Whether `rows_read` is the total."""
    tally: Tally = Tally()
    model: ModelInfo | None = None
    error: str = ""

    def require_success(self) -> None:
        """Raise a JobError that says why, unless the job has succeeded."""
        match self.state:
            case JobState.RUNNING:
                raise JobError(f"Job {self.id} is still running.", "Wait for it first.")
            case JobState.FAILED:
                raise JobError(f"Job {self.id} failed. {self.error}")
            case JobState.CANCELLED:
                raise JobError(f"Job {self.id} was cancelled.", "Submit its input again.")
