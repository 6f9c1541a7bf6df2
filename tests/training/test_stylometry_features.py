import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from mgtscore.errors import InputError
from mgtscore_workers.detectors.stylometry.features import Features, blocks
from mgtscore_workers.detectors.stylometry.representation import Representation
from mgtscore_workers.detectors.stylometry.terms import Terms, Vocabulary
from mgtscore_workers.training.stylometry.vectorizing import fit_features, matrix_of, stop_words_of
from scoring import texts

STOP_WORDS = frozenset({"a", "the", "él"})
ODD = ["", "a", "Él dijo:\n\n«sí, 42_000 veces» 😀\0", "ab ba ab ba AB", "  ", "東京 ٣"]
PIECES = [*ODD, *" ,_7İ²\u0301\xa0", "The", "ÉL"]


def columns(matrix):
    """In an order of their own, as hashes and strings sort differently."""
    dense = matrix.toarray()
    return dense[:, np.lexsort(np.vstack([dense.round(4), dense > 0]))]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("kind", "low", "high"), [("chars", 2, 5), ("words", 1, 2)])
def test_ngrams_are_scikit_learns(kind, low, high, weighted):
    def analyze(text):
        units = re.findall(r"\w+", text) if kind == "words" else text
        orders = range(low, high + 1)
        return [repr(units[i : i + n]) for n in orders for i in range(len(units) - n + 1)]

    known, new = [*ODD, *texts(20)] * 2, [*texts(10, seed=1), *ODD]
    spelling = f"{kind}:{low}-{high}" + "+tfidf" * weighted
    ours = matrix_of(fit_features(known, spelling, STOP_WORDS, 10**6), new)
    theirs = (
        TfidfVectorizer(analyzer=analyze, sublinear_tf=True)
        if weighted
        else CountVectorizer(analyzer=analyze)
    )
    np.testing.assert_allclose(columns(ours), columns(theirs.fit(known).transform(new)), atol=1e-6)


def test_only_the_commonest_ngrams_are_kept():
    def known(most):
        features = fit_features(["x x x y", "y z z z z once"], "words", STOP_WORDS, most)
        return matrix_of(features, ["x", "y", "z", "once"]).sum(1).tolist()

    assert known(2) == [1, 0, 1, 0]
    assert known(9) == [1, 1, 1, 0]


@given(
    st.lists(
        st.text("".join(ODD) + "İ\u0301²\xa0") | st.sampled_from(["The a, theatre; ÉL", *ODD]),
        min_size=1,
    )
)
def test_the_six_counts_are_those_of_regular_expressions(items):
    def count(text):
        stops = sum(word in STOP_WORDS for word in re.findall(r"\w+", text.lower()))
        matches = [len(re.findall(pattern, text)) for pattern in (r"\d", r"\W", r"\s")]
        return [*matches, stops, len(text), text.count(",")]

    features = Features(Representation.parse("counts"), STOP_WORDS)
    assert features.counts(items).tolist() == list(map(count, items))


@given(*[st.lists(st.integers(0, 9) | st.integers(2**64 - 9, 2**64 - 1))] * 2)
def test_a_vocabulary_finds_keys_that_share_their_top_bits(known, asked):
    known = sorted(set(known))
    terms = Terms(np.array(asked, np.uint64), np.arange(len(asked)))
    found = Vocabulary(np.array(known, np.uint64)).find(terms)
    expected = [(row, known.index(key)) for row, key in enumerate(asked) if key in known]
    assert list(zip(*found, strict=True)) == expected


@pytest.mark.parametrize(
    ("language", "text", "cleaned"),
    [
        ("en", "The Cat, they say, isn't in the #garden!", "cat garden"),
        ("es", "¿Y el Niño está en la montaña?", "niño montaña"),
        ("zz", "No list_here.", "no list here"),
    ],
)
def test_cleaning_leaves_the_lower_case_content_words(language, text, cleaned):
    features = fit_features([cleaned] * 2, "chars:3+cleaned", stop_words_of([language]), 99)
    assert features.cleaned(text) == cleaned
    raw, clean = matrix_of(features, [text, cleaned]).toarray()
    assert raw.tolist() == clean.tolist() == [1] * (len(cleaned) - 2)


def test_blocks_are_bounded_in_texts_and_characters():
    items = ["x"] * 300 + ["y" * 10**5] * 2 + [""]
    assert list(map(len, blocks(items))) == [256, 45, 1, 1]


@pytest.mark.parametrize(
    "spelling", ["", "chars:5-2", "chars:0", "chars:2+chars:3", "bytes", "tfidf", "counts+cleaned"]
)
def test_features_that_mean_nothing_are_refused(spelling):
    with pytest.raises(InputError, match=re.escape(repr(spelling))):
        Representation.parse(spelling)
