"""From scores to verdicts."""

import numpy as np
import numpy.typing as npt
import pyarrow as pa

THRESHOLD = 0.5
"""A checkpoint's own decision boundary. It promises no false-positive rate."""

MIN_TOKENS = 32


def verdict_columns(
    scores: npt.NDArray[np.float64], tokens: npt.NDArray[np.int64]
) -> dict[str, pa.Array]:
    too_short = tokens < MIN_TOKENS
    verdicts = np.select([too_short, scores > THRESHOLD], ["undecided", "machine"], "human")
    reasons = np.where(too_short, f"too short to judge: under {MIN_TOKENS} tokens", "")
    return {"verdict": pa.array(verdicts), "reason": pa.array(reasons, mask=~too_short)}
