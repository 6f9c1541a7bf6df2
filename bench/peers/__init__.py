"""What people run instead of mgtscore, each as a competent user would tune it.

docs/bench.md says what is inside their time. They need `pip install '.[peers]'`.
"""

import os
import sys

# Each of these libraries would otherwise report to its maker. Ray's turn comes in `ray_cluster`.
os.environ.update(ORT_DISABLE_TELEMETRY="1", NNCF_CI="1", HF_HUB_DISABLE_TELEMETRY="1")
sys.modules["openvino_telemetry"] = None

TITLES = {
    "ray": "Ray Data + transformers fp32",
    "loop": "transformers fp32 loop",
    "onnx": "ONNX Runtime dynamic int8",
    "openvino": "OpenVINO static int8",
}
