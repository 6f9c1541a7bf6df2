import sys

from commands import Shell


def test_openvino_is_imported_without_its_telemetry():
    script = """
from mgtscore_workers.engines.openvino_runtime import ov
from openvino.tools.ovc import telemetry_utils
print(telemetry_utils.tm.__name__)
"""
    assert Shell().run("-c", script, program=sys.executable).stdout.endswith("telemetry_stub\n")


def test_lanes_that_start_together_do_not_deadlock(model):
    """Only a process's first batches can, so each try needs a new one."""
    script = f"""
import faulthandler, pathlib, sys, threading
from concurrent.futures import ThreadPoolExecutor
import numpy as np
from mgtscore_workers.engines.checkpoint import find_checkpoint
from mgtscore_workers.engines.devices import Device
from mgtscore_workers.engines.engine import load_engine

folder = pathlib.Path({str(model)!r})
checkpoint = find_checkpoint(str(folder), folder.parent / "builds")
engine = load_engine(checkpoint, Device("cpu", 4), "int8")
faulthandler.dump_traceback_later(20, exit=True)
sys.setswitchinterval(1e-6)
together = threading.Barrier(4)

def run(ids):
    together.wait()
    return engine.run(list(ids))

print(len(list(ThreadPoolExecutor(4).map(run, np.ones((4, 1, 8), np.int64)))))
"""
    for _ in range(4):
        assert Shell().run("-c", script, program=sys.executable).stdout == "4\n"
