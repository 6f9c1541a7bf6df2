import random

import pytest

from mgtscore.errors import ModelError
from mgtscore_workers.attacks.grammar import can_replace
from mgtscore_workers.attacks.masked_model import MaskedModel
from mgtscore_workers.attacks.synonym import Synonyms


@pytest.fixture
def swap(masked_model):
    model = MaskedModel(masked_model)
    model.opposites = lambda word: {"tiny"}
    return lambda text: Synonyms(model)(text, random.Random(0))


def test_swaps_keep_inflection_case_and_spacing_and_avoid_opposites(swap):
    text = "Huge  is what it was.\n\n- It is\tthe car, as it stood by us. "
    assert swap(text) == "Vast  is what it was.\n\n- It is\tthe vehicle, as it sat by us. "


def test_names_addresses_and_compounds_stay(swap):
    text = "It is the Red Car, at car.example/huge or in a huge-car's HUGE one."
    assert swap(text) == text


def test_at_most_half_of_the_words_change(swap):
    assert swap("huge " * 41).split().count("vast") == 20


def test_a_long_text_is_attacked_to_its_end(swap):
    assert swap("It is so huge. " * 300) == "It is so vast. " * 300


def test_a_mask_in_the_text_shifts_no_guess(swap):
    assert swap("A huge [MASK] it is. It is huge.") == "A huge [MASK] it is. It is vast."


def test_guesses_and_opposites_are_whole_words(masked_model):
    model = MaskedModel(masked_model)
    (guesses,) = model.guesses(["the [MASK] car"])
    assert guesses[:3] == ["tiny", "cars", "vehicles"]
    assert "tiny" in model.opposites("huge")


@pytest.mark.parametrize(
    ("word", "other", "after_a_or_an", "allowed"),
    [
        ("bought", "purchased", False, True),
        ("bought", "purchase", False, False),
        ("mice", "mouse", False, False),
        ("happy", "unhappy", False, False),
        ("million", "billion", False, False),
        ("often", "never", False, False),
        ("huge", "enormous", False, True),
        ("huge", "enormous", True, False),
    ],
)
def test_grammar_limits_the_swaps(word, other, after_a_or_an, allowed):
    assert can_replace(word, other, after_a_or_an) == allowed


def test_a_classifier_is_no_masked_model(model):
    with pytest.raises(ModelError, match=r"lacks .*--synonym-model"):
        MaskedModel(str(model))


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(ModelError, match="no model folder"):
        MaskedModel(str(tmp_path / "gone"))
