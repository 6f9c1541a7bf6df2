"""How deep and how wide one row of JSON may be."""

import gc

import numpy as np

from mgtscore.limits import MAX_JSON_DEPTH, MAX_JSON_VALUES

TOO_DEEP = f"is nested over the limit of {MAX_JSON_DEPTH} levels"
TOO_MANY_VALUES = f"is over the limit of {MAX_JSON_VALUES:,} values"


def is_too_deep(*values: object) -> bool:
    """Whether any of these parsed values is."""
    level = [value for value in values if isinstance(value, (dict, list))]
    for _ in range(MAX_JSON_DEPTH):
        # What these lists and dicts hold, without a Python loop over every value of every row.
        if not (level := gc.get_referents(*level)):
            return False
    return any(isinstance(each, list | dict) for each in level)


def has_too_many_values(text: bytes) -> bool:
    """By the commas and opening brackets outside strings, as parsing it is what would cost."""
    if len(text) <= MAX_JSON_VALUES:
        return False
    codes = np.frombuffer(text.replace(b"\\\\", b"").replace(b'\\"', b""), np.uint8)
    outside = codes[~np.logical_xor.accumulate(codes == ord('"'))]
    return sum(int(np.count_nonzero(outside == mark)) for mark in b",[{") > MAX_JSON_VALUES
