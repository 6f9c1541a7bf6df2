"""Any sequence classifier as a detector."""

import hashlib
import json
from collections.abc import Sequence
from itertools import chain

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from mgtscore.errors import ModelError
from mgtscore.records import ModelInfo
from mgtscore.results import FACTOR_SCHEMA
from mgtscore_workers.detectors.detector import Encoding, Measures, Prepared
from mgtscore_workers.detectors.labels import find_polarity
from mgtscore_workers.detectors.manifest import read_manifest
from mgtscore_workers.engines import engine
from mgtscore_workers.engines.checkpoint import Checkpoint
from mgtscore_workers.engines.tokenizer import Tokenized, WindowTokenizer
from mgtscore_workers.options import ModelOptions
from mgtscore_workers.text import Factors, analyses, profile_version

_ENCODING_VERSION = 1
"""Raise it with any change to how windows are cut or combined, or to an encoding's layout."""

Records = npt.NDArray[np.void]
"""Encodings as an array, with the fields `logits`, `tokens` and `truncated`."""


class Classifier:
    _shortcut_version = ""

    def __init__(
        self, checkpoint: Checkpoint, options: ModelOptions, extra_logits: int = 0
    ) -> None:
        manifest = read_manifest(checkpoint)
        named = (
            options if (options.machine_label, options.human_label) != (None, None) else manifest
        )
        self.checkpoint = checkpoint
        self._polarity = find_polarity(
            checkpoint.labels,
            named.machine_label,
            named.human_label,
            multi_label=checkpoint.config.get("problem_type") == "multi_label_classification",
        )
        self.score_version = hashlib.sha256(repr(self._polarity).encode()).hexdigest()[:16]
        self._profile = options.preprocess or manifest.preprocess
        self._max_windows = options.max_windows
        self._tokenizer = WindowTokenizer(checkpoint)
        self.window_tokens = self._tokenizer.window_tokens
        self.measure_count = len(Factors._fields)
        logits = len(checkpoint.labels) + extra_logits
        self._layout = np.dtype(
            [("logits", "<f4", (logits,)), ("tokens", "<u4"), ("truncated", "?")]
        )

    def describe(self, engine_name: str, precision: str) -> ModelInfo:
        inputs = [
            [self.checkpoint.digest, _ENCODING_VERSION, self.window_tokens, self._max_windows],
            [self._profile, profile_version(self._profile)],
            [engine_name, engine.VERSION, precision, self._shortcut_version],
        ]
        return ModelInfo(
            name=self.checkpoint.name,
            machine_label=self._polarity.name,
            preprocess=self._profile,
            engine=engine_name,
            precision=precision,
            window_tokens=self.window_tokens,
            max_windows=self._max_windows,
            fingerprint=hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:32],
        )

    def prepare(self, texts: Sequence[str]) -> Prepared:
        inputs, factors, repaired = analyses(texts, self._profile)
        measures = np.fromiter(chain.from_iterable(factors), np.float64)
        return Prepared(inputs, repaired, measures.reshape(-1, len(Factors._fields)))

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
        records = np.empty(len(documents), self._layout)
        # The mean: a maximum or a sum would grow with the number of windows.
        records["logits"] = documents.sums(logits) / documents.counts[:, None]
        records["tokens"] = documents.sums(documents.lengths)
        records["truncated"] = documents.truncated
        encodings: list[Encoding] = records.view(f"V{records.itemsize}").tolist()
        return encodings

    def finish(self, measures: Measures, encodings: Sequence[Encoding]) -> pa.RecordBatch:
        records = self.decode(encodings)
        factors = dict(zip(Factors._fields, measures.T, strict=False))
        return pa.record_batch(
            {
                "score": self._scores(records, measures[:, len(factors) :]),
                "tokens": records["tokens"].astype(np.int64),
                "truncated": records["truncated"],
                **{
                    field.name: pa.array(factors[field.name], field.type) for field in FACTOR_SCHEMA
                },
            }
        )

    def decode(self, encodings: Sequence[Encoding]) -> Records:
        return np.frombuffer(b"".join(encodings), self._layout)

    def _read(self, documents: Tokenized, run: engine.RunWindows) -> engine.Logits:
        return run(documents.windows)

    def _scores(self, records: Records, features: Measures) -> npt.NDArray[np.float64]:
        return self._polarity.scores(records["logits"])
