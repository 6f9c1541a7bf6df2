"""Built-in texts, written or sampled by models. The probe shares none with the calibration."""

import json
from importlib.resources import files
from typing import Literal


def sample_texts(purpose: Literal["calibration", "probe"]) -> list[str]:
    lines = files(__name__).joinpath(f"{purpose}.jsonl").read_bytes().splitlines()
    return [json.loads(line)["text"] for line in lines]
