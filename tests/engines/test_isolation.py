import sys

from commands import Shell


def test_openvino_is_imported_without_its_telemetry():
    script = """
from mgtscore_workers.engines.openvino_runtime import ov
from openvino.tools.ovc import telemetry_utils
print(telemetry_utils.tm.__name__)
"""
    assert Shell().run("-c", script, program=sys.executable).stdout.endswith("telemetry_stub\n")
