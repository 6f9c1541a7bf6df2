import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mgtscore_workers.engines.batching import Batcher


@given(st.lists(st.integers(1, 100), max_size=60), st.integers(1, 400), st.sampled_from([1, 8, 64]))
def test_every_window_is_batched_once_within_the_budget(lengths, budget, step):
    windows = [np.arange(length, dtype=np.int32) + row for row, length in enumerate(lengths)]
    batches = list(Batcher(budget, step, window_tokens=100, pad_id=-1).cut(windows))

    assert sorted(row for batch in batches for row in batch.rows) == list(range(len(windows)))
    widths = [batch.ids.shape[1] for batch in batches]
    assert widths == sorted(widths, reverse=True)
    for rows, ids, mask in batches:
        assert ids.size <= budget or len(rows) == 1
        assert ((ids == -1) == (mask == 0)).all()
        for row, padded in zip(rows, ids, strict=True):
            assert padded[: lengths[row]].tolist() == windows[row].tolist()
            assert len(padded) == min(100, -(-lengths[row] // step) * step)
