"""What `mgtscore train` writes: a calibrated encoder, perhaps with n-grams and factors."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import numpy.typing as npt

from mgtscore.errors import ModelError
from mgtscore_workers.detectors.base import Records
from mgtscore_workers.detectors.classifier import Classifier
from mgtscore_workers.detectors.detector import Measures, Prepared
from mgtscore_workers.detectors.fusion import FACTOR_NAMES, Fusion, factor_features
from mgtscore_workers.detectors.manifest import MANIFEST_FILE, read_manifest
from mgtscore_workers.detectors.ngrams import NGRAMS_FILE, NgramModel
from mgtscore_workers.engines.checkpoint import OWN_ARCHITECTURE, Checkpoint
from mgtscore_workers.engines.engine import Logits, RunWindows
from mgtscore_workers.engines.tokenizer import Tokenized
from mgtscore_workers.options import ModelOptions
from mgtscore_workers.text import Factors, profile_version

log = logging.getLogger(__name__)


def is_trained(checkpoint: Checkpoint) -> bool:
    return checkpoint.config.get("architectures") == [OWN_ARCHITECTURE]


class TrainedClassifier(Classifier):
    def __init__(self, checkpoint: Checkpoint, options: ModelOptions) -> None:
        manifest = read_manifest(checkpoint.folder)
        path = checkpoint.folder / NGRAMS_FILE
        self._ngrams = NgramModel.read(path) if path.exists() else None
        views = 2 if self._ngrams else 1
        if manifest.fusion is None or len(manifest.fusion.weights) != len(
            Fusion.blank(views).weights
        ):
            raise ModelError(
                f"{checkpoint.name} lacks its {NGRAMS_FILE} or its {MANIFEST_FILE}.",
                "Copy the whole model folder.",
            )
        if options.human_label is not None:
            raise ModelError(
                f"{checkpoint.name} has one output, which means machine.", "Drop --human-label."
            )
        super().__init__(checkpoint, options, extra_logits=views - 1)
        self._fusion = manifest.fusion
        self.measure_count += len(self._fusion.factor_weights)
        self.score_version = hashlib.sha256(repr(self._fusion).encode()).hexdigest()[:16]
        self._shortcut = None if options.exact else manifest.shortcut
        if self._shortcut:
            if not self._ngrams or self._fusion.factor_weights:
                raise ModelError(
                    f"{checkpoint.name} has a shortcut, which needs n-grams and no factors.",
                    f"Remove it from its {MANIFEST_FILE}.",
                )
            self._shortcut_version = f"{self._shortcut} {self.score_version}"
        trained_on, now = manifest.preprocess_version, profile_version(manifest.preprocess)
        if trained_on and trained_on.split("+")[0] != now.split("+")[0]:
            log.warning(
                "%s was trained on another revision of `%s`. Check it with `mgtscore calibrate`.",
                checkpoint.name,
                manifest.preprocess,
            )

    def prepare(self, texts: Sequence[str]) -> Prepared:
        prepared = super().prepare(texts)
        if not self._fusion.factor_weights:
            return prepared
        homoglyphs = prepared.measures[:, Factors._fields.index("homoglyph_count")]
        features = np.reshape(
            list(map(factor_features, texts, prepared.inputs, homoglyphs)), (-1, len(FACTOR_NAMES))
        )
        return prepared._replace(measures=np.hstack([prepared.measures, features]))

    def with_views(self, documents: Tokenized) -> Tokenized:
        if not self._ngrams:
            return documents
        return replace(documents, views=self._ngrams.logits(documents.windows)[:, None])

    def _read(self, documents: Tokenized, run: RunWindows) -> Logits:
        if not self._shortcut:
            return super()._read(documents, run)
        windows = documents.windows
        logits = self._shortcut.read(
            documents, self._fusion, lambda rows: run([windows[row] for row in rows])[:, 0]
        )
        return logits.astype(np.float32)

    def _scores(self, records: Records, features: Measures) -> npt.NDArray[np.float64]:
        return self._fusion.scores(records["logits"], features, records["tokens"])
