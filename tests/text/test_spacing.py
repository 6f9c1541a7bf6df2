# ruff: noqa: RUF001
"""Invisible characters and whitespace."""

import pytest

from mgtscore_workers.text import UNTAMPERED, analyze, preprocess
from text import attacks
from text.samples import ESSAY

INVISIBLES = (
    "\u200b\u200c\u200d\u2060\u2062\ufeff\u00ad\u034f\u061c\u180e\u200e\u202e\u2066\u115f\u3164"
    "\uffa0\ufe00\ufe0f\U000e0100\U000e0061\U000e007f\U0001d173\ufff9\x00\x08\x7f\x90"
    "\U0001d159"
)


@pytest.mark.parametrize("invisible", INVISIBLES, ids=ascii)
def test_an_invisible_character_after_every_other_is_removed(invisible):
    (text,), (factors,) = analyze([attacks.zero_width(ESSAY, invisible)], "repair")
    assert text == ESSAY
    assert factors.edit_distance == len(ESSAY)


@pytest.mark.parametrize("invisible", INVISIBLES, ids=ascii)
def test_a_single_invisible_character_is_removed(invisible):
    assert preprocess(f"one wo{invisible}rd", "repair") == "one word"


def test_a_stray_joiner_goes_while_an_emoji_keeps_its_own():
    assert preprocess("co\u200dde 👩\u200d💻", "repair") == "code 👩\u200d💻"


def test_a_message_hidden_in_tags_is_no_flag():
    hidden = "".join(chr(0xE0000 + ord(char)) for char in "ignorethistext")
    assert preprocess(f"Go 🏴{hidden}\U000e007f", "repair") == "Go 🏴"


def test_a_zero_width_attack_does_not_split_crlf():
    assert preprocess(attacks.zero_width("One.\r\nTwo."), "repair") == "One.\nTwo."


@pytest.mark.parametrize("space", "\u00a0\u1680\u2003\u2009\u202f\u205f\u2800\u3000", ids=ascii)
def test_odd_spaces_throughout_are_tampering(space):
    (text,), (factors,) = analyze([ESSAY.replace(" ", space)], "repair")
    assert text == ESSAY
    assert factors.edit_distance == ESSAY.count(" ")


def test_padding_is_undone_and_measured():
    padded = attacks.whitespace(ESSAY)
    (text,), (factors,) = analyze([padded], "repair")
    assert text == ESSAY
    assert factors.edit_distance == len(padded) - len(ESSAY)


def test_padded_indentation_equals_its_clean_twin():
    code = "def f(x):\n    if x:\n        return 1  # one\n    return 0\n" * 5
    assert preprocess(attacks.whitespace(code), "repair") == preprocess(code, "repair")


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("“It’s fine” — she said… ‘ok’ – yes", "“It’s fine” — she said… ‘ok’ – yes"),
        ("One.\r\n\r\nTwo.\r\n", "One.\n\nTwo."),
        ("One.  Two?  “Three.”  Four", "One. Two? “Three.” Four"),
        ("    Indented. \n\n\tAnd again.", "Indented.\n\nAnd again."),
        ("10\u00a0km", "10 km"),
        ("Quoi\u202f? «\u00a0Oui\u00a0»", "Quoi ? « Oui »"),
        ("5\u2009km or 10\u2009000 steps", "5 km or 10 000 steps"),
        ("Byl v\u00a0Praze a\u00a0v\u00a0Brně s\u00a0námi", "Byl v Praze a v Brně s námi"),
        ("I went  home.", "I went home."),
        ("\ufeffHello\n", "Hello"),
        ("name\tage\nAda\t36", "name age\nAda 36"),
        ("a wrong decoding isn\x92t an attack", "a wrong decoding isnt an attack"),
        (ESSAY.replace("exact ", "exact  "), ESSAY),
        (" \n ", ""),
        ("", ""),
    ],
)
def test_ordinary_typography_is_not_tampering(raw, expected):
    assert analyze([raw], "repair") == ([expected], [UNTAMPERED])


def test_typography_is_not_added_to_real_tampering():
    _, (factors,) = analyze(["\ufeffOne.  Tw\u200bo.\r\n\r\n    Three\u00a0km.\r\n"], "repair")
    assert factors.edit_distance == 1
