"""Detectors: all that lies between a raw text and its score, except running the engine."""

from pathlib import Path

from mgtscore.folders import state_folder
from mgtscore_workers.detectors.classifier import Classifier
from mgtscore_workers.detectors.detector import Detector
from mgtscore_workers.detectors.trained import TrainedClassifier, is_trained
from mgtscore_workers.engines.checkpoint import Checkpoint, find_checkpoint
from mgtscore_workers.options import SHIPPED_MODEL, ModelOptions

__all__ = ["Detector", "load_detector"]

_SHIPPED = {SHIPPED_MODEL: Path(__file__).with_name("english")}


def load_detector(options: ModelOptions) -> Detector:
    builds = state_folder("models")
    if folder := _SHIPPED.get(options.model):
        checkpoint = Checkpoint(options.model, folder, builds)
    else:
        checkpoint = find_checkpoint(options.model, builds)
    return (TrainedClassifier if is_trained(checkpoint) else Classifier)(checkpoint, options)
