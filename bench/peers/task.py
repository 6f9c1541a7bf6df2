"""All that a peer does around its forward pass, which is the same for each of them."""

import numpy as np

from mgtscore_workers.detectors import load_detector
from mgtscore_workers.detectors.manifest import read_manifest
from mgtscore_workers.detectors.ngrams import NGRAMS_FILE, NgramModel
from mgtscore_workers.engines.tokenizer import WindowTokenizer
from mgtscore_workers.options import ModelOptions


class Task:
    """A model's windows and scores. A trained detector also has its n-grams and calibration."""

    def __init__(self, model, machine_label=None):
        self.options = {"model": model, "machine_label": machine_label}
        self.checkpoint = load_detector(ModelOptions(**self.options)).checkpoint
        manifest = read_manifest(self.checkpoint.folder)
        self.profile = manifest.preprocess
        self.tokenizer = WindowTokenizer(self.checkpoint)
        self._fusion = manifest.fusion
        if self._fusion:
            self._ngrams = NgramModel.read(self.checkpoint.folder / NGRAMS_FILE)
        else:
            self._column = self.checkpoint.labels.index(machine_label)

    def windows(self, texts):
        return self.tokenizer(texts).windows

    def score(self, texts, run_windows):
        """The columns `score` and `tokens`, for texts that are preprocessed already."""
        documents = self.tokenizer(texts)
        windows, counts = documents.windows, documents.counts
        logits = run_windows(windows)
        if self._fusion:
            logits = np.column_stack([logits, self._ngrams.logits(windows)])
        starts = counts.cumsum() - counts
        means = np.add.reduceat(logits, starts, dtype=np.float64) / counts[:, None]
        tokens = np.add.reduceat(documents.lengths, starts)
        if self._fusion:
            scores = self._fusion.scores(means, np.empty(0), tokens)
        else:
            scores = np.exp(means[:, self._column]) / np.exp(means).sum(1)
        return {"score": scores, "tokens": tokens}
