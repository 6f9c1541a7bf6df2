"""The hardware that one encoder has to itself."""

import ctypes
import os
import platform
import sys
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from mgtscore.errors import InputError

if TYPE_CHECKING:
    from mgtscore_workers.engines.engine import Remote

# A second batch is copied in while the first one computes.
_GPU_LANES = 2


@dataclass(frozen=True)
class Device:
    kind: Literal["cpu", "cuda", "remote"]
    lanes: int = _GPU_LANES
    """How many batches run at once: on a CPU, one for each core."""
    remote: "Remote | None" = None

    def describe(self) -> tuple[str, list[str]]:
        """What the processor is, and the precisions below fp32 that it has instructions for."""
        if self.kind == "cuda":
            cuda = _torch().cuda
            has_bf16 = cuda.is_bf16_supported(including_emulation=False)
            return cuda.get_device_name(), ["fp16", *["bf16"] * has_bf16]
        facts = _processor_facts()
        features = facts.get("flags", facts.get("Features", ""))
        name = facts.get("model name", platform.machine())
        return f"{name} ({features})", ["int8-static", "int8", *["bf16"] * ("bf16" in features)]


def local_device(kind: str = "auto") -> Device:
    device = Device("cuda") if kind != "cpu" and gpu_count() else Device("cpu", core_count())
    if kind not in ("auto", device.kind):
        raise InputError("This machine has no GPU that torch can use.", "Drop --device.")
    return device


def core_count() -> int:
    """The cores that this process may use, within its container's quota."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # No control group, or "max" for no quota.
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, max(1, quota // period))
    return cores


def _processor_facts() -> dict[str, str]:
    lines = Path("/proc/cpuinfo").read_text().splitlines() if sys.platform == "linux" else []
    return {key.strip(): value.strip() for key, _, value in (s.partition(":") for s in lines)}


def gpu_count() -> int:
    """The GPUs that torch can use."""
    try:
        # Without a driver there are none, and asking torch would take a second.
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return 0
    cuda = _torch().cuda
    return int(cuda.device_count()) if cuda.is_available() else 0


def _torch() -> Any:
    return import_module("torch")
