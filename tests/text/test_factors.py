# ruff: noqa: RUF001
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from mgtscore_workers.text import PROFILES, UNTAMPERED, analyze, compare, preprocess
from mgtscore_workers.text.factors import EXACT_DISTANCE_LENGTH
from mgtscore_workers.text.repair import repair
from text import attacks
from text.samples import ESSAY


def test_the_formulas():
    _, (factors,) = analyze(["the cаt and the dog"], "repair")
    assert factors.cosine_similarity == pytest.approx(6 / 7)
    assert factors.edit_distance == 1
    assert factors.hybrid_similarity == pytest.approx(0.5 * 6 / 7 + 0.5 * 18 / 19)
    assert factors.word_overlap == pytest.approx(3 / 5)
    assert factors.homoglyph_count == 1


def test_untampered_text_is_exactly_neutral():
    assert analyze([ESSAY], "canonical")[1] == [UNTAMPERED] == [(1.0, 0, 1.0, 1.0, 0)]


def test_a_text_of_which_nothing_is_left():
    assert analyze(["\u200b\u200b"], "repair") == ([""], [(0.0, 2, 0.0, 0.0, 0)])


def test_the_factors_do_not_depend_on_the_profile():
    texts = [ESSAY, attacks.homoglyph(ESSAY), attacks.whitespace(ESSAY)]
    for profile in PROFILES:
        outputs, factors = analyze(texts, profile)
        assert outputs == [preprocess(text, profile) for text in texts]
        assert factors == analyze(texts, "repair")[1]


@given(st.text("aeоlІ .\t\r\n\u200b\u200d\u00a0\u2003\u3000\u0647好\ufeff\x92", max_size=30))
def test_counted_edits_give_the_exact_distance(raw):
    repaired = repair(raw)
    _, (factors,) = analyze([raw], "repair")
    assert factors.edit_distance == Levenshtein.distance(repaired.original, repaired.text)


@given(st.text(), st.text())
def test_any_two_texts_compare_symmetrically_and_within_range(left, right):
    factors = compare(left, right)
    assert factors == pytest.approx(compare(right, left))
    assert all(0 <= factors[i] <= 1 for i in (0, 2, 3))


def test_long_texts_get_a_close_upper_bound():
    text = ESSAY * (EXACT_DISTANCE_LENGTH // len(ESSAY) + 2)
    other = preprocess(text, "paper")
    exact = Levenshtein.distance(text, other)
    assert exact <= compare(text, other).edit_distance <= 1.1 * exact


def test_a_long_text_with_every_character_attacked():
    clean = " ".join([ESSAY] * 500)
    (text,), (factors,) = analyze([attacks.zero_width(attacks.homoglyph(clean))], "repair")
    assert text == clean
    assert factors.edit_distance == len(clean) + factors.homoglyph_count
