"""Copies of a text in which T5 has refilled random spans of two words."""

import re
from collections.abc import Sequence
from itertools import count, takewhile

import numpy as np
import torch
import transformers

from mgtscore_workers.detectors.baselines.baseline import chance_for
from mgtscore_workers.detectors.baselines.language_baseline import LanguageModel
from mgtscore_workers.detectors.baselines.networks import load
from mgtscore_workers.engines.batching import pad
from mgtscore_workers.engines.devices import Device
from mgtscore_workers.engines.engine import Logits, Window
from mgtscore_workers.engines.torch_engine import running

SPAN_WORDS = 2
LONGEST_FILL = 6
"""In tokens."""

_COPIES_AT_ONCE = 20
_WORD = re.compile(r"\S+")


def choose_spans(words: int, spans: int, chance: np.random.Generator) -> list[int]:
    """Each span's first word, at least one word after the span before. All ways are as likely."""
    free = words - SPAN_WORDS * spans + 1
    places = np.sort(chance.choice(free, spans, replace=False))
    return list(map(int, places + SPAN_WORDS * np.arange(spans)))


def kept_parts(text: str, share: float, most: int, chance: np.random.Generator) -> list[str]:
    """What lies around the masked spans, with its spaces."""
    words = list(_WORD.finditer(text))
    if len(words) < SPAN_WORDS:
        return [text]
    spans = min(max(1, round(share * len(words) / SPAN_WORDS)), most)
    cuts = [0]
    for first in choose_spans(len(words), spans, chance):
        cuts += [words[first].start(), words[first + SPAN_WORDS - 1].end()]
    return [text[start:stop] for start, stop in zip(cuts[::2], [*cuts[1::2], None], strict=True)]


class Refiller:
    def __init__(
        self, model: LanguageModel, copies: int, share: float, device: Device, precision: str
    ) -> None:
        self._model, self._copies, self._share = model, copies, share
        vocabulary = model.vocabulary()
        names = takewhile(vocabulary.__contains__, map("<extra_id_{}>".format, count()))
        self._sentinels = np.array([vocabulary[name] for name in names])
        if len(self._sentinels) < 2:
            raise model.unusable(f"{model.checkpoint.name} has no <extra_id_N> tokens, as T5 has.")
        self._network = load(model, transformers.AutoModelForSeq2SeqLM, device, precision)
        self._is_word = np.zeros(self._network.get_output_embeddings().out_features, bool)
        self._is_word[list(vocabulary.values())] = True
        self._is_word[[*self._sentinels, *model.special_ids()]] = False

    def __call__(self, text: str) -> list[str]:
        chance, most = chance_for(text), len(self._sentinels) - 1
        masked = [kept_parts(text, self._share, most, chance) for _ in range(self._copies)]
        spans = len(masked[0]) - 1
        if not spans:
            return [text] * self._copies
        fills: list[list[str]] = []
        for start in range(0, self._copies, _COPIES_AT_ONCE):
            prompts = list(map(self._prompt, masked[start : start + _COPIES_AT_ONCE]))
            with running():
                fills += self._fills(prompts, spans, chance)
        return [
            "".join(part + fill for part, fill in zip(parts, [*own, ""], strict=True))
            for parts, own in zip(masked, fills, strict=True)
        ]

    def _prompt(self, parts: list[str]) -> Window:
        """Special tokens are left out, so that a text can't spell a sentinel of its own."""
        kept = [ids[self._is_word[ids]] for ids in self._model.ids(parts)]
        # A rule of dashes is a few tokens to the scorer, and may be thousands to T5.
        if sum(map(len, kept)) + len(kept) > self._model.room:
            kept = [ids[-max(1, self._model.room // len(kept) - 1) :] for ids in kept]
        pieces: list[Window] = []
        for ids, sentinel in zip(kept, self._sentinels, strict=False):
            pieces += [ids, np.array([sentinel])]
        return self._model.framed(np.concatenate(pieces[:-1]))

    def _fills(
        self, prompts: Sequence[Window], spans: int, chance: np.random.Generator
    ) -> list[list[str]]:
        """Only a word or the next sentinel can be drawn, so every span is filled at the first try.

        `generate` would draw from torch's own generator, which all lanes share.
        """
        network = self._network
        padded = pad(prompts, max(map(len, prompts)), 0)
        ids, mask = (torch.from_numpy(each).to(network.device) for each in padded)
        encoded = network.get_encoder()(input_ids=ids, attention_mask=mask)
        opening = [network.config.decoder_start_token_id, int(self._sentinels[0])]
        latest, cache = [opening] * len(prompts), None
        fills: list[list[list[int]]] = [[[]] for _ in prompts]
        while any(len(own) <= spans for own in fills):
            output = network(
                encoder_outputs=encoded,
                attention_mask=mask,
                decoder_input_ids=torch.tensor(latest, device=network.device),
                cache=cache,
                use_cache=True,
            )
            logits, cache = output.logits[:, -1].float().cpu().numpy(), output.cache
            latest = [
                [self._extend(own, row, chance) if len(own) <= spans else opening[0]]
                for own, row in zip(fills, logits, strict=True)
            ]
        return [[self._model.text(fill).strip() for fill in own[:spans]] for own in fills]

    def _extend(self, fills: list[list[int]], logits: Logits, chance: np.random.Generator) -> int:
        """Draws a token, which goes on with the last fill or begins the next."""
        sentinel = int(self._sentinels[len(fills)])
        allowed = self._is_word & (len(fills[-1]) < LONGEST_FILL)
        allowed[sentinel] = bool(fills[-1])
        logits = np.where(allowed, logits, -np.inf)
        ends = np.exp(logits - logits.max()).cumsum(dtype=np.float64)
        token = int(ends.searchsorted(chance.random() * ends[-1], side="right"))
        if token == sentinel:
            fills.append([])
        else:
            fills[-1].append(token)
        return token
