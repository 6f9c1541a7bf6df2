"""OpenVINO without its telemetry. Import it from here and nowhere else."""

import sys

# Importing OpenVINO reports to Google Analytics, unless this package is missing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino as ov
import openvino.opset13 as ops
from openvino import passes

__all__ = ["ops", "ov", "passes"]
