"""The detector interface."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import pyarrow as pa

from mgtscore.records import ModelInfo
from mgtscore_workers.engines.checkpoint import Checkpoint
from mgtscore_workers.engines.engine import RunWindows
from mgtscore_workers.engines.tokenizer import Tokenized
from mgtscore_workers.text import Factors

Encoding = bytes
"""What a model made of one input, before any calibration. This is what the cache holds."""


class Prepared(NamedTuple):
    input: str
    """All that the model sees of a text, and so the cache's key."""
    factors: Factors
    repaired: str
    """The text with its attacks undone, whatever the profile."""
    features: tuple[float, ...] = ()
    """What the detector weighs beside the encoding, after the cache."""


class Detector(Protocol):
    """Three steps: prepare, encode and finish.

    The middle one is skipped on a cache hit. Its first half, `tokenize`, stands apart so that it
    runs on the many CPU workers and not beside the GPU.
    """

    checkpoint: Checkpoint
    window_tokens: int
    score_version: str
    """A hash of all that turns an encoding into a score, which the fingerprint leaves out."""

    def describe(self, engine_name: str, precision: str) -> ModelInfo: ...

    def prepare(self, texts: Sequence[str]) -> list[Prepared]: ...

    def tokenize(self, inputs: Sequence[str]) -> list[Tokenized]:
        """An input in which the model can read nothing has no windows."""

    def encode(self, documents: Sequence[Tokenized], run: RunWindows) -> list[Encoding]: ...

    def finish(self, prepared: Sequence[Prepared], encodings: Sequence[Encoding]) -> pa.RecordBatch:
        """The result columns, all but `id`, `error` and the verdict's."""
