"""Loads a baseline's language model. No code from the checkpoint is ever run."""

from typing import Any

import torch

from mgtscore.errors import first_line
from mgtscore_workers.detectors.baselines.language_baseline import LanguageModel
from mgtscore_workers.engines.devices import Device
from mgtscore_workers.engines.loading import LOCAL_ONLY
from mgtscore_workers.engines.torch_engine import TYPES


def load(model: LanguageModel, auto_class: Any, device: Device, precision: str) -> Any:
    name = model.checkpoint.name
    if device.kind == "cpu":
        torch.set_num_threads(1)
    try:
        network, report = auto_class.from_pretrained(
            model.checkpoint.folder,
            dtype=TYPES[precision],
            output_loading_info=True,
            **LOCAL_ONLY,
        )
    except Exception as error:  # A damaged file raises whatever its parser does.
        raise model.unusable(
            f"{name} can't be loaded as the {model.option}: {first_line(error)}."
        ) from None
    model.checkpoint.require_unchanged()
    # transformers would fill them with random numbers, and the scores would look plausible.
    if missing := report["missing_keys"]:
        raise model.unusable(f"{name} is no whole language model: it lacks {min(missing)}.")
    return network.to(device.kind).eval().requires_grad_(False)
