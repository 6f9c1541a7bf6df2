import random

import pytest
import torch

from mgtscore.errors import ModelError
from mgtscore_workers.attacks.options import AttackOptions
from mgtscore_workers.attacks.paraphrase import is_paraphrase, load

PLACES = ["river", "lake", "house", "home"]
LINES = [f"the {a} stood near the {b} {c}." for a in PLACES for b in PLACES for c in PLACES]
TEXT = "\n\n".join(LINES)


@pytest.fixture(params=["seq2seq_model", "chat_model"])
def paraphrase(request):
    paraphraser = load(AttackOptions(paraphrase_model=request.getfixturevalue(request.param)))
    return lambda text, seed=0: paraphraser(text, random.Random(seed))


def test_every_sentence_of_a_long_text_is_rewritten_or_kept(paraphrase):
    pairs = list(zip(LINES, paraphrase(TEXT).split("\n\n"), strict=True))
    changed = [(old, new) for old, new in pairs if old != new]
    assert len(changed) > 5
    assert all(is_paraphrase(old, new) for old, new in changed)


def test_only_the_seed_decides_and_torchs_own_is_left_alone(paraphrase):
    first = paraphrase(TEXT)
    state = torch.manual_seed(99).get_state()
    assert paraphrase(TEXT, seed=1) != first == paraphrase(TEXT)
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize("text", ["", " \n", "the lake.", TEXT.replace("stood", "\u4e2d")])
def test_what_the_model_cannot_rewrite_stays(paraphrase, text):
    assert paraphrase(text) == text


@pytest.mark.parametrize(
    ("draft", "accepted"),
    [
        ("Last spring, Anna sold off 12 of her old books.", False),
        ("anna sold 12 of her old books to Ben last spring", False),
        ("Last spring, Ben got 12 old books from Anna.", True),
        ("Last spring, Ben got 13 old books from Anna.", False),
        ("Last spring, did Ben get 12 old books from Anna?", False),
        ("Sure!\nLast spring, Ben got 12 old books from Anna.", False),
        ("Ben got 12 books.", False),
    ],
)
def test_a_draft_must_differ_and_keep_the_facts(draft, accepted):
    assert is_paraphrase("Anna sold 12 of her old books to Ben last spring.", draft) == accepted


def test_a_model_that_cannot_chat_is_refused(base_model):
    with pytest.raises(ModelError, match=r"no chat template.*--paraphrase-model"):
        load(AttackOptions(paraphrase_model=base_model))
