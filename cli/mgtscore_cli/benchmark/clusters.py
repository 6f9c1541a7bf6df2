"""The cluster that is measured, and smaller ones like it."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from mgtscore import Client, ModelInfo
from mgtscore_cli.remote import connect
from mgtscore_workers.engines.devices import core_count, gpu_count

CORES, GPUS = "cores", "GPUs"


class Workers(NamedTuple):
    unit: str
    number: int

    @property
    def fewer(self) -> list[int]:
        return sorted({1, self.number // 4, self.number // 2} - {0, self.number})


@dataclass(frozen=True)
class Cluster:
    options: Mapping[str, Any]
    """The command's."""
    settings: Mapping[str, Any]
    """Those of them that a private server gets."""

    @property
    def address(self) -> str | None:
        address: str | None = self.options["server"]
        return address

    def connect(self) -> Client:
        return connect(self.options) if self.address else Client(**self.settings)

    def workers(self, model: ModelInfo) -> Workers | None:
        """None unless they are ours to choose."""
        is_joined = self.settings.get("ray_address", "local") != "local"
        if self.address or is_joined or "triton" in self.settings:
            return None
        if model.engine.endswith("cuda"):
            return Workers(GPUS, self.settings.get("encoders") or gpu_count())
        return Workers(CORES, core_count()) if sys.platform == "linux" else None

    def smaller(self, workers: Workers, model: ModelInfo) -> Client:
        settings: dict[str, Any] = {**self.settings, "precision": model.precision}
        if workers.unit == GPUS:
            settings["encoders"] = workers.number
            return Client(**settings)
        if "encoders" in settings:
            settings["encoders"] = min(settings["encoders"], workers.number)
        # The server and its Ray inherit this thread's cores, and size themselves by them.
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, sorted(cores)[: workers.number])
        try:
            return Client(**settings)
        finally:
            os.sched_setaffinity(0, cores)
