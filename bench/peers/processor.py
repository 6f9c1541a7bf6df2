"""What int8 may use on this processor."""

import platform
from pathlib import Path


def weight_bits():
    """Without VNNI, x86 sums pairs of products in 16 bits, which 8-bit weights overflow."""
    is_x86 = platform.machine() == "x86_64"
    return 7 if is_x86 and "vnni" not in Path("/proc/cpuinfo").read_text() else 8
