"""What a masked language model knows about words."""

from functools import cache
from typing import Any

import torch

from mgtscore.errors import ModelError
from mgtscore_workers.attacks.hub_model import load_model

_REMEDY = "Give --synonym-model a masked language model, such as BERT, or a folder with one."
_BATCH = 16
_GUESSES = 15
_CONTRASTS = ("neither {} nor {} .", "{} versus {} .")


class MaskedModel:
    def __init__(self, name: str) -> None:
        self._model, self._tokenizer = load_model(name, lambda _: "AutoModelForMaskedLM", _REMEDY)
        if not self._tokenizer.mask_token:
            raise ModelError(f"The model {name} has no mask token.", _REMEDY)
        self.mask: str = self._tokenizer.mask_token
        # RoBERTa's kin keep two positions aside.
        self._window = self._model.config.max_position_embeddings - 2
        self._words = _whole_words(self._tokenizer)
        vectors = self._model.get_input_embeddings().weight.detach().cpu()
        self._vectors = vectors - vectors.mean(dim=0)
        self.opposites = cache(self._opposites)

    def fits(self, sentence: str) -> bool:
        """Whether it can be read twice over, and has no mask of its own."""
        length = len(self._tokenizer(sentence, sentence).input_ids)
        return length <= self._window and self.mask not in sentence

    def guesses(self, masked: list[str], originals: list[str] | None = None) -> list[list[str]]:
        """For each mask in turn, the likeliest whole words in lower case, best first.

        After its original, a sentence is filled with words that keep its meaning, not just with
        any that fit.
        """
        texts = [masked] if originals is None else [originals, masked]
        best: list[list[int]] = []
        for start in range(0, len(masked), _BATCH):
            batch = [column[start : start + _BATCH] for column in texts]
            inputs = self._tokenizer(*batch, padding=True, return_tensors="pt")
            inputs = inputs.to(self._model.device)
            with torch.inference_mode():
                logits = self._model(**inputs).logits
            is_mask = inputs.input_ids == self._tokenizer.mask_token_id
            best += logits[is_mask].topk(_GUESSES).indices.tolist()
        return [[self._words[token] for token in row if token in self._words] for row in best]

    def similarity(self, word: str, other: str) -> float:
        """The cosine of their input embeddings, which is as high for opposites as for synonyms."""
        tokens = self._tokenizer([f" {word}", f" {other}"], add_special_tokens=False).input_ids
        first, second = (self._vectors[ids].mean(dim=0) for ids in tokens)
        return float(torch.cosine_similarity(first, second, dim=0))

    def _opposites(self, word: str) -> frozenset[str]:
        """The words that the model sets against this one."""
        rows = self.guesses([contrast.format(word, self.mask) for contrast in _CONTRASTS])
        return frozenset(guess for row in rows for guess in row)


def _whole_words(tokenizer: Any) -> dict[int, str]:
    """The tokens that spell a lower-case word after a space. A word's piece doesn't."""
    spellings = tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
    words = [word for word in map(str.strip, spellings) if word.isalpha() and word.islower()]
    tokens = tokenizer([f" {word}" for word in words], add_special_tokens=False).input_ids
    return {ids[0]: word for word, ids in zip(words, tokens, strict=True) if len(ids) == 1}
