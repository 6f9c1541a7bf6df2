"""Any sequence classifier as a detector."""

import hashlib
from collections.abc import Sequence

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from mgtscore.errors import ModelError
from mgtscore_workers.detectors.base import BaseDetector, Records
from mgtscore_workers.detectors.detector import Encoding, Measures
from mgtscore_workers.detectors.labels import chosen_polarity, odds_of
from mgtscore_workers.detectors.manifest import read_manifest
from mgtscore_workers.engines import engine
from mgtscore_workers.engines.checkpoint import Checkpoint
from mgtscore_workers.engines.tokenizer import Tokenized, WindowTokenizer
from mgtscore_workers.options import ModelOptions

_ENCODING_VERSION = 1
"""Raise it with any change to how windows are cut or combined, or to an encoding's layout."""


class Classifier(BaseDetector):
    def __init__(
        self, checkpoint: Checkpoint, options: ModelOptions, extra_logits: int = 0
    ) -> None:
        manifest, labels = read_manifest(checkpoint.folder), checkpoint.labels
        multi_label = checkpoint.config.get("problem_type") == "multi_label_classification"
        self._polarity = chosen_polarity(labels, options, manifest, multi_label=multi_label)
        super().__init__(
            checkpoint.name,
            options,
            manifest,
            version=[checkpoint.digest, _ENCODING_VERSION],
            row=np.dtype(("<f4", (len(labels) + extra_logits,))),
            machine_label=self._polarity.name,
            labels=() if multi_label else labels,
        )
        self.checkpoint, self.folder = checkpoint, checkpoint.folder
        self.runner = engine.CheckpointRunner(checkpoint)
        self.score_version = hashlib.sha256(repr(self._polarity).encode()).hexdigest()[:16]
        self._tokenizer = WindowTokenizer(checkpoint)
        self.window_tokens = self._tokenizer.window_tokens

    def tokenize(self, inputs: Sequence[str]) -> Tokenized:
        return self.with_views(self._tokenizer(inputs, self._max_windows))

    def with_views(self, documents: Tokenized) -> Tokenized:
        return documents

    def encode(self, documents: Tokenized, run: engine.RunWindows) -> list[Encoding]:
        logits = np.column_stack([self._read(documents, run), documents.views])
        if not np.isfinite(logits).all():
            raise ModelError(
                f"{self.checkpoint.name} gave a logit that is not a number.",
                "Try --precision fp32; if it stays, the weights are damaged.",
            )
        # The mean: a maximum or a sum would grow with the number of windows.
        return self._encodings(documents, documents.means(logits))

    def _conclusions(self, records: Records, features: Measures) -> dict[str, pa.Array]:
        columns = {"score": self._scores(records, features)}
        if self.classes:
            odds = odds_of(records["logits"])
            columns |= self._class_columns(odds / odds.sum(1, keepdims=True))
        return columns

    def _read(self, documents: Tokenized, run: engine.RunWindows) -> engine.Logits:
        return run(documents.windows)

    def _scores(self, records: Records, features: Measures) -> npt.NDArray[np.float64]:
        return self._polarity.scores(records["logits"])
