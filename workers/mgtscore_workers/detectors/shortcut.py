"""Stops reading a document's windows once the rest could hardly change its verdict.

The n-gram view has read every window, and gives a guess at the encoder's logit for each. The
guesses for one document err alike, so each window that the encoder reads corrects the others.
"""

from collections.abc import Callable

import msgspec
import numpy as np
import numpy.typing as npt

from mgtscore_workers.detectors.fusion import Floats, Fusion
from mgtscore_workers.engines.tokenizer import Tokenized

ReadWindows = Callable[[npt.NDArray[np.intp]], npt.NDArray[np.floating]]
"""The encoder's logit for each window at these positions."""

_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Guesser(msgspec.Struct, forbid_unknown_fields=True):
    """A logit is about `middle + reach * lean`, give or take `spread + narrowing * lean²`."""

    weights: list[float]
    """The lean is the tanh of these times 1, the window's n-gram logit and its document's."""
    middle: float
    reach: float
    spread: float = 1
    narrowing: float = 0
    shared: float = 0.5
    """How much of the error's variance all of a document's windows have in common."""

    def leans(self, documents: Tokenized) -> Floats:
        own = documents.views[:, 0].astype(np.float64)
        whole = documents.means(own).repeat(documents.counts)
        return np.tanh(self.weights[0] + self.weights[1] * own + self.weights[2] * whole)


class Shortcut(msgspec.Struct, forbid_unknown_fields=True):
    guesser: Guesser
    human_below: float
    machine_above: float
    """In log-odds. Between the two, a document is read whole."""
    margin: float
    """By how many standard deviations of its error an estimate must lie beyond them."""

    def read(self, documents: Tokenized, fusion: Fusion, read: ReadWindows) -> Floats:
        """Each window's logit, or else the best guess. No document bears on another's."""
        guesser, counts, sums = self.guesser, documents.counts, documents.sums
        leans = guesser.leans(documents)
        guesses = guesser.middle + guesser.reach * leans
        spreads = guesser.spread + guesser.narrowing * leans**2
        base, gain = _log_odds_line(documents, fusion)
        turns = _turns(documents)

        logits, is_read = guesses.copy(), np.zeros(len(guesses), bool)
        quota = 0
        while True:
            # The error that a document's windows share, in spreads: its variance and its mean.
            own = 1 - guesser.shared
            variance = 1 / (1 / guesser.shared + sums(is_read) / own)
            shift = variance * sums(is_read * (logits - guesses) / spreads) / own
            logits = np.where(is_read, logits, guesses + shift.repeat(counts) * spreads)

            unread = ~is_read * spreads
            doubt = np.abs(gain) * np.sqrt(sums(unread) ** 2 * variance + sums(unread**2) * own)
            estimate, slack = base + gain * sums(logits), self.margin * doubt
            is_clear = estimate - slack > self.machine_above
            if quota:  # The n-grams alone clear no text: they miss generators that are new to them.
                is_clear |= estimate + slack < self.human_below
            quota += 1 + quota // 4
            wanted = np.flatnonzero(~is_clear.repeat(counts) & ~is_read & (turns < quota))
            if not len(wanted):
                return logits
            logits[wanted], is_read[wanted] = read(wanted), True


def _log_odds_line(documents: Tokenized, fusion: Fusion) -> tuple[Floats, Floats]:
    """Each document's log-odds are the first plus the second times the sum of its logits."""
    ngrams = documents.means(documents.views[:, 0])
    tokens = documents.sums(documents.lengths)
    at_zero, at_one = (
        fusion.log_odds(np.column_stack([np.full_like(ngrams, logit), ngrams]), np.empty(0), tokens)
        for logit in (0, 1)
    )
    return at_zero, (at_one - at_zero) / documents.counts


def _turns(documents: Tokenized) -> npt.NDArray[np.int64]:
    """When each window is read. However few of a document's are, they lie spread over it."""
    owners = np.arange(len(documents)).repeat(documents.counts)
    places = np.arange(len(owners)) - (documents.counts.cumsum() - documents.counts)[owners]
    turns = np.empty(len(places), np.int64)
    turns[np.lexsort((places * _GOLDEN_RATIO % 1, owners))] = places
    return turns
