"""The packed forward pass. Only `Operations` know where one window ends and the next begins."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from mgtscore_workers.engines.anatomy import dissect
from mgtscore_workers.engines.checkpoint import Checkpoint
from mgtscore_workers.engines.loading import longest_window
from mgtscore_workers.engines.packed import deberta
from mgtscore_workers.engines.packed.batch import Batch
from mgtscore_workers.engines.packed.operations import Operations
from mgtscore_workers.engines.packed.weights import Block, Convolution, Norm


@dataclass(frozen=True)
class PackedNetwork:
    words: Tensor
    positions: Tensor
    pad_position: int | None
    longest: int
    embedding_norm: Norm
    heads: int
    blocks: list[Block]
    convolution: Convolution | None
    reads_mean: bool
    head: nn.Module
    """In fp32: a 16-bit logit has so few values that scores would tie."""

    def __call__(self, batch: Batch, operations: Operations) -> Tensor:
        """A row of logits for each slot."""
        words = self.words.index_select(0, batch.ids)
        positions = self.positions.index_select(0, batch.positions)
        states = embedded = operations.add_norm(words, positions, self.embedding_norm)
        for block in self.blocks[:-1]:
            attended = self._attend(block, states, batch, operations)
            states = _finish(block, attended, states, operations)
            if self.convolution and block is self.blocks[0]:
                convolved = _convolve(self.convolution, embedded, batch)
                states = operations.add_norm(convolved, states, self.convolution.norm)
        logits: Tensor = self.head(self._pool(self.blocks[-1], states, batch, operations).float())
        return logits

    def _pool(self, block: Block, states: Tensor, batch: Batch, operations: Operations) -> Tensor:
        """The last layer, for no more tokens than the head reads."""
        if self.reads_mean:
            attended = self._attend(block, states, batch, operations)
            return operations.mean(_finish(block, attended, states, operations), batch)
        if block.distances:
            attended = batch.first_tokens(self._attend(block, states, batch, operations))
        else:
            attended = self._attend_first(block, states, batch, operations)
        return _finish(block, attended, batch.first_tokens(states), operations)

    def _attend(self, block: Block, states: Tensor, batch: Batch, operations: Operations) -> Tensor:
        projected = block.query_key_value(states).view(len(states), 3, self.heads, -1)
        return operations.attend(projected, block.distances, batch).flatten(1)

    def _attend_first(
        self, block: Block, states: Tensor, batch: Batch, operations: Operations
    ) -> Tensor:
        """With one query a window, it is cheaper to project that back than every key forward.

        The keys' bias moves all of a query's scores alike, so the softmax drops it.
        """
        to_query, to_key, to_value = block.query_key_value.weight.chunk(3)
        query_bias, _, value_bias = block.query_key_value.bias.chunk(3)
        by_head = self.heads, -1, states.shape[1]
        queries = nn.functional.linear(batch.first_tokens(states), to_query, query_bias)
        queries = queries.view(batch.slots, self.heads, -1).transpose(0, 1)
        folded = queries @ to_key.view(by_head)
        sums = operations.weighted_sums(folded, states, batch, scale=queries.shape[2] ** -0.5)
        return (sums @ to_value.view(by_head).mT).transpose(0, 1).flatten(1) + value_bias


@torch.no_grad()
def packed_network(
    checkpoint: Checkpoint, network: Any, device: torch.device, dtype: torch.dtype
) -> PackedNetwork | None:
    """What `load_network` gave, which is left as it is. None for other architectures."""

    def place(weight: Tensor) -> Tensor:
        return weight.detach().to(device, dtype).contiguous()

    model = network.model
    longest = longest_window(checkpoint, model.config)
    if checkpoint.is_bert_like:
        anatomy, convolution = dissect(network), None
        blocks = [Block.of(place, layer) for layer in anatomy.layers]
    elif deberta.is_usual_deberta(model.config):
        anatomy = deberta.dissect_deberta(network, longest)
        convolution = deberta.convolution_of(model, place)
        layers = zip(anatomy.layers, deberta.distances_of(model, longest), strict=True)
        blocks = [Block.of(place, layer, distances) for layer, distances in layers]
    else:
        return None
    return PackedNetwork(
        words=place(anatomy.words),
        positions=place(anatomy.positions),
        pad_position=anatomy.pad_position,
        longest=longest,
        embedding_norm=Norm.of(place, anatomy.embedding_norm),
        heads=anatomy.heads,
        blocks=blocks,
        convolution=convolution,
        reads_mean=anatomy.reads_mean,
        head=deepcopy(anatomy.head).to(device),
    )


def _finish(block: Block, attended: Tensor, states: Tensor, operations: Operations) -> Tensor:
    """All of a layer that follows its attention, where each token is on its own."""
    states = operations.add_norm(block.output(attended), states, block.first_norm)
    expanded = operations.affine_gelu(states, block.expand)
    return operations.add_norm(block.contract(expanded), states, block.second_norm)


def _convolve(convolution: Convolution, states: Tensor, batch: Batch) -> Tensor:
    radius = convolution.taps.weight.shape[1] // states.shape[1] // 2
    neighbours = []
    for offset in range(-radius, radius + 1):
        is_in_window = batch.positions.roll(-offset) == batch.positions + offset
        neighbours.append(torch.where(is_in_window[:, None], states.roll(-offset, 0), 0))
    return convolution.activation(convolution.taps(torch.cat(neighbours, 1)))
