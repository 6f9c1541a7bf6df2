"""PPMd's compression-based cosine: how much a text's first half helps to compress its second."""

import math
from importlib import metadata

from mgtscore.errors import UnavailableError
from mgtscore_workers.detectors.baselines.baseline import HalvesBaseline, halves
from mgtscore_workers.detectors.own_model import ReadTexts
from mgtscore_workers.engines.devices import Device
from mgtscore_workers.options import ModelOptions


class Ppmd(HalvesBaseline):
    fewest_characters = 2
    middle, slope = 0.24, 2.0

    def __init__(self, options: ModelOptions) -> None:
        try:
            super().__init__(options, metadata.version("pyppmd"))
        except metadata.PackageNotFoundError:
            raise UnavailableError(
                f"{options.model} needs pyppmd.", "Install mgtscore with its [baselines] extra."
            ) from None

    def reader(self, device: Device) -> ReadTexts:
        return lambda texts: list(map(cosine, texts))


def cosine(text: str) -> float:
    import pyppmd

    first, second, both = (len(pyppmd.compress(part)) for part in (*halves(text), text))
    return (first + second - both) / math.sqrt(first * second)
