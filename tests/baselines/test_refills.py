import re

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mgtscore_workers.detectors.baselines.language_baseline import LanguageModel
from mgtscore_workers.detectors.baselines.refills import Refiller, kept_parts
from mgtscore_workers.engines.devices import Device

TEXT = "w0 w1  w2\nw3 " + " ".join(f"w{number}" for number in range(4, 20))


@pytest.fixture(scope="module")
def filler(lm):
    return LanguageModel("filler", lm["t5"], 128)


@pytest.fixture(scope="module")
def refill(filler):
    return Refiller(filler, 20, 0.3, Device("cpu"), "fp32")


@given(st.integers(2, 60), st.floats(0.01, 0.5), st.integers(0, 99))
def test_spans_have_two_words_and_never_touch(count, share, seed):
    text = " ".join(f"w{number}" for number in range(count))
    parts = kept_parts(text, share, 99, np.random.default_rng(seed))
    assert re.fullmatch(r"w\d+ w\d+".join(parts), text)
    assert all(part.strip() for part in parts[1:-1])
    assert len(parts) - 1 == max(1, round(share * count / 2))


def test_copies_keep_the_other_words_and_follow_from_the_text(refill):
    copies = refill(TEXT)
    assert len(set(copies)) == 20
    for copy in copies:
        assert len(set(re.findall(r"w\d+", copy)) & set(TEXT.split())) >= 14
        assert len(set(copy.split()) & set(TEXT.split())) <= 14
        assert "<extra_id" not in copy
        assert "</s>" not in copy
    assert any("w1  w2\nw3" in copy for copy in copies)
    torch.manual_seed(1)
    refill("Another text, in between.")
    assert refill(TEXT) == copies


@pytest.mark.parametrize("text", ["<extra_id_0> </s> " * 10, ("=" * 500 + " ") * 20])
def test_no_text_adds_a_sentinel_or_overfills_the_prompt(refill, filler, text):
    prompt = refill._prompt(kept_parts(text, 0.3, 99, np.random.default_rng(0)))
    assert len(prompt) <= 128
    special = filler.text([token for token in prompt if token in filler.special_ids()])
    assert special == "<extra_id_0><extra_id_1><extra_id_2></s>"
