import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mgtscore_workers.attacks.pieces import rewrite_pieces


def pieces_of(text):
    seen = []
    assert rewrite_pieces(text, lambda pieces: seen.extend(pieces) or pieces) == text
    return seen


def test_sentences_and_lines_are_pieces_and_the_layout_stays():
    text = "## Plan\n\n- Dr. Li came.  It was a\nlong day!\r\n* Done \n"
    marked = rewrite_pieces(text, lambda pieces: [f"<{piece}>" for piece in pieces])
    assert marked == "## <Plan>\n\n- <Dr. Li came.>  <It was a\nlong day!>\r\n* <Done> \n"


def test_a_long_sentence_is_cut_after_its_commas():
    pieces = pieces_of("and then the rain came down again, " * 100)
    assert all(len(piece) <= 400 and piece.endswith("again,") for piece in pieces)
    assert " ".join(pieces).count("rain") == 100


@given(st.lists(st.sampled_from([" ", "\n", ".", ",", "Word", "word", "x" * 399, "\u4e2d"])))
def test_every_character_but_whitespace_is_in_a_short_piece(parts):
    text = "".join(parts)
    pieces = pieces_of(text)
    assert all(0 < len(piece) <= 400 for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


@pytest.mark.parametrize("unit", [" ", "\n", "\n ", "a", ". ", "- ", "a "])
def test_long_runs_take_linear_time(unit):
    started = time.process_time()
    pieces_of("x" + unit * 100_000 + "x")
    assert time.process_time() - started < 5
