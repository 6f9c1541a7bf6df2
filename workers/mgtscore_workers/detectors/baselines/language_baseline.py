"""The base of the baselines that run language models. It finds them, and loads none."""

from collections.abc import Sequence
from typing import Annotated

import msgspec
import numpy as np

from mgtscore.errors import ModelError
from mgtscore.folders import state_folder
from mgtscore_workers.detectors.baselines.baseline import Baseline, only
from mgtscore_workers.engines.checkpoint import find_checkpoint
from mgtscore_workers.engines.devices import Device
from mgtscore_workers.engines.engine import Window
from mgtscore_workers.engines.tokenizer import Tokenized, WindowTokenizer
from mgtscore_workers.options import ModelOptions

GPT2 = "openai-community/gpt2"
DISTILGPT2 = "distilbert/distilgpt2"
T5 = "google-t5/t5-small"

WindowTokens = Annotated[int, msgspec.Meta(ge=16)]


class LanguageModel(WindowTokenizer):
    """The files and the tokenizer of the model that one option names."""

    def __init__(self, option: str, name: str, window_tokens: int) -> None:
        self.option = option
        try:
            self.checkpoint = find_checkpoint(name, state_folder("models"))
            super().__init__(self.checkpoint, window_tokens)
        except ModelError as error:
            raise self.unusable(error.cause) from None

    def vocabulary(self) -> dict[str, int]:
        return dict(self._tokenizer.get_vocab())

    def special_ids(self) -> list[int]:
        added = self._tokenizer.get_added_tokens_decoder()
        return [number for number, token in added.items() if token.special]

    def text(self, ids: Sequence[int]) -> str:
        return str(self._tokenizer.decode(ids, skip_special_tokens=False))

    def text_in(self, window: Window) -> str:
        return self.text(window[len(self._prefix) : len(window) - len(self._suffix)].tolist())

    def unusable(self, cause: str) -> ModelError:
        return ModelError(cause, f"Give another with --model-option {self.option}=NAME.")


class LanguageBaseline(Baseline):
    def __init__(
        self,
        options: ModelOptions,
        settings: msgspec.Struct,
        readers: Sequence[LanguageModel],
        others: Sequence[LanguageModel] = (),
    ) -> None:
        """The `readers` are all given the same windows."""
        self._readers = readers
        self._tokenizer = min(readers, key=lambda model: model.window_tokens)
        self.window_tokens = self._tokenizer.window_tokens
        for model in readers[1:]:
            if model.vocabulary() != readers[0].vocabulary():
                raise model.unusable(
                    f"{model.checkpoint.name} has another vocabulary than "
                    f"{readers[0].checkpoint.name}, and {options.model} compares their predictions."
                )
        models = {model.option: model.checkpoint for model in (*readers, *others)}
        # A model counts by its files, wherever they lie.
        digests = {option: checkpoint.digest for option, checkpoint in models.items()}
        is_english = {each.name for each in models.values()} <= {GPT2, DISTILGPT2, T5}
        super().__init__(
            options,
            settings=msgspec.structs.replace(settings, **digests),
            languages=["en"] if is_english else None,
        )

    def tokenize(self, inputs: Sequence[str]) -> Tokenized:
        documents = self._tokenizer(inputs, self._max_windows)
        # A window's first token isn't predicted, so it needs another.
        owners = np.arange(len(documents)).repeat(documents.counts)
        return only(documents, np.bincount(owners, documents.lengths - 1, len(documents)) > 0)

    def precision_for(self, asked: str, device: Device) -> str:
        return asked if asked in ("bf16", "fp16") else super().precision_for(asked, device)
