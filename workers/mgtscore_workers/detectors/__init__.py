"""Detectors: all that lies between a raw text and its score, except running the engine."""

from mgtscore.folders import state_folder
from mgtscore_workers.detectors.classifier import Classifier
from mgtscore_workers.detectors.detector import Detector
from mgtscore_workers.engines.checkpoint import find_checkpoint
from mgtscore_workers.options import ModelOptions

__all__ = ["Detector", "load_detector"]


def load_detector(options: ModelOptions) -> Detector:
    return Classifier(find_checkpoint(options.model, state_folder("models")), options)
