"""Detectors: all that lies between a raw text and its score, except running the engine."""

from pathlib import Path
from pkgutil import resolve_name

from mgtscore.errors import ModelError
from mgtscore.folders import state_folder
from mgtscore_workers.detectors.classifier import Classifier
from mgtscore_workers.detectors.detector import Detector
from mgtscore_workers.detectors.function import FunctionDetector
from mgtscore_workers.detectors.manifest import read_manifest
from mgtscore_workers.detectors.trained import TrainedClassifier, is_trained
from mgtscore_workers.engines.checkpoint import Checkpoint, find_checkpoint
from mgtscore_workers.options import SHIPPED_MODEL, ModelOptions

__all__ = ["Detector", "load_detector"]

_KINDS: dict[str, str] = {
    "ngram-stylometry": "stylometry.detector:Stylometry",
}
"""The `kind` in a folder's manifest, and the `module:Class` here that takes (folder, options)."""

_NAMED: dict[str, str] = {
    "mgtscore:binoculars": "baselines.binoculars:Binoculars",
    "mgtscore:fast-detectgpt": "baselines.fast_detectgpt:FastDetectGpt",
    "mgtscore:detectgpt": "baselines.detectgpt:DetectGpt",
    "mgtscore:ppmd": "baselines.ppmd:Ppmd",
    "mgtscore:unmasking": "baselines.unmasking:Unmasking",
}
"""A name such as `mgtscore:binoculars`, and the `module:Class` here that takes (options)."""


def load_detector(options: ModelOptions) -> Detector:
    if options.detector is not None:
        return FunctionDetector(options.detector, options)
    if options.detector_version:
        raise ModelError("--detector-version was given without --detector.", "Drop it.")
    name, builds = options.model, state_folder("models")
    folder = Path(name).expanduser()
    if name == SHIPPED_MODEL:
        checkpoint = Checkpoint(name, Path(__file__).with_name("english"), builds)
    elif name.startswith("mgtscore:"):
        return _built(_NAMED, name, [SHIPPED_MODEL], options)
    elif kind := read_manifest(folder).kind:
        return _built(_KINDS, kind, [], folder, options)
    else:
        checkpoint = find_checkpoint(name, builds)
    return (TrainedClassifier if is_trained(checkpoint) else Classifier)(checkpoint, options)


def _built(table: dict[str, str], key: str, others: list[str], *arguments: object) -> Detector:
    """Imported only now, so that no detector pays for another's libraries."""
    if key not in table:
        raise ModelError(
            f"This version has no detector {key!r}.", f"It has {', '.join([*others, *table])}."
        )
    detector: Detector = resolve_name(f"{__name__}.{table[key]}")(*arguments)
    return detector
