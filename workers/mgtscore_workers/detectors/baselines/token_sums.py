"""The engine that sums, over each window, some terms of what causal language models predict."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
import transformers
from torch import Tensor

from mgtscore_workers.detectors.baselines.language_baseline import LanguageModel
from mgtscore_workers.detectors.baselines.networks import load
from mgtscore_workers.engines.batching import pad
from mgtscore_workers.engines.devices import Device
from mgtscore_workers.engines.engine import Logits, Window
from mgtscore_workers.engines.torch_engine import running

Terms = Callable[..., Sequence[Tensor]]
"""From a column of tokens, and each model's log-probabilities for their places, to columns."""

TOKEN_BUDGETS = {"cpu": 1024, "cuda": 16384}
LOGITS_AT_ONCE = {"cpu": 2**22, "cuda": 2**26}
"""Of one model: on a CPU 16 MB, or 83 tokens' worth of GPT-2's vocabulary."""


class TokenSums:
    length_step = 32

    def __init__(
        self, models: Sequence[LanguageModel], terms: Terms, device: Device, precision: str
    ) -> None:
        self.token_budget = TOKEN_BUDGETS[device.kind]
        self._terms, self._device = terms, device.kind
        self._roles = [model.checkpoint.digest for model in models]
        self._networks: dict[str, Any] = {}
        for digest, model in zip(self._roles, models, strict=True):
            if digest not in self._networks:  # A model in two roles runs once.
                self._networks[digest] = _causal(model, device, precision)
        self._heads = {key: each.get_output_embeddings() for key, each in self._networks.items()}
        # Some checkpoints round their vocabulary up with rows that no token has.
        self._words = min(head.out_features for head in self._heads.values())
        self._step = max(1, LOGITS_AT_ONCE[device.kind] // self._words)

    def run(self, windows: Sequence[Window]) -> Logits:
        """Of windows with at least two tokens."""
        with running():
            by_token = self._by_token(windows).cpu().double()
        by_window = by_token.split([len(window) - 1 for window in windows])
        return torch.stack([each.sum(0) for each in by_window]).numpy()

    def _by_token(self, windows: Sequence[Window]) -> Tensor:
        """The terms of every token but each window's first, which nothing predicts."""
        # Padding comes last, where a causal model's earlier tokens can't see it.
        padded = pad(windows, max(map(len, windows)), 0)
        ids, mask = (torch.from_numpy(each).to(self._device) for each in padded)
        is_token = mask[:, 1:].bool()
        tokens = ids[:, 1:][is_token][:, None]
        states = {key: _states(each, ids)[:, :-1][is_token] for key, each in self._networks.items()}
        rows = []
        for start in range(0, len(tokens), self._step):
            part = slice(start, start + self._step)
            predicted = {
                key: head(states[key][part])[:, : self._words].log_softmax(1, torch.float32)
                for key, head in self._heads.items()
            }
            terms = self._terms(tokens[part], *map(predicted.__getitem__, self._roles))
            rows.append(torch.column_stack(list(terms)))
        return torch.cat(rows)


def _states(network: Any, ids: Tensor) -> Tensor:
    states: Tensor = network.base_model(input_ids=ids, use_cache=False)[0]
    return states


def _causal(model: LanguageModel, device: Device, precision: str) -> Any:
    """Refuses one that would give other logits here than in its own forward pass."""
    network = load(model, transformers.AutoModelForCausalLM, device, precision)
    ids = torch.tensor([[4, 5, 6, 7], [4, 5, 8, 9]], device=device.kind)
    with running():
        own = network(input_ids=ids, use_cache=False).logits
        if not torch.allclose(own[0, :2], own[1, :2], rtol=1e-3, atol=1e-3):
            raise model.unusable(f"{model.checkpoint.name} is no causal language model.")
        ours = network.get_output_embeddings()(_states(network, ids))
    if not torch.allclose(ours.float(), own.float(), rtol=1e-3, atol=1e-3):
        raise model.unusable(
            f"{model.checkpoint.name} does more to its logits than apply its output layer."
        )
    return network
