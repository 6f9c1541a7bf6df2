import sys

from commands import Shell
from scoring import scores


def test_a_compiled_model_runs_without_torch_or_telemetry(model):
    script = f"""
import os, sys
from mgtscore_workers.detectors import load_detector
from mgtscore_workers.encoder import Encoder
from mgtscore_workers.engines.devices import Device
from mgtscore_workers.options import ModelOptions

Encoder(load_detector(ModelOptions({str(model)!r})), Device("cpu", 1), "int8").warm_up()
print(sorted({{"onnx", "onnxruntime", "torch", "transformers"}} & set(sys.modules)))
print(os.environ["ORT_DISABLE_TELEMETRY"])
"""
    scores(model, ["This compiles it."], precision="int8")
    assert Shell().run("-c", script, program=sys.executable).stdout == "['onnxruntime']\n1\n"
