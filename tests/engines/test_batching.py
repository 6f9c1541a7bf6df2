from hypothesis import given
from hypothesis import strategies as st

from mgtscore_workers.engines.batching import cut_batches
from mgtscore_workers.engines.engine import PACKED


@given(
    st.lists(st.integers(1, 100), max_size=60), st.integers(1, 400), st.sampled_from([1, 8, PACKED])
)
def test_every_window_is_batched_once_within_the_budget(lengths, budget, step):
    batches = list(cut_batches(lengths, budget, step))

    rows = [row for batch in batches for row in batch]
    assert sorted(rows) == list(range(len(lengths)))
    assert [lengths[row] for row in rows] == sorted(lengths, reverse=True)
    for batch in batches:
        assert sum(lengths[row] for row in batch) <= budget or len(batch) == 1
        assert len({-(-lengths[row] // step) for row in batch}) == 1
