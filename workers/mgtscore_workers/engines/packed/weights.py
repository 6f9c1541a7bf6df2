"""A model's weights, arranged for the packed pass."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from mgtscore_workers.engines.anatomy import Layer

Place = Callable[[Tensor], Tensor]
"""Moves a weight to its device and its type."""

TILE = 64
"""How many queries and keys a kernel takes at a time."""


class Affine(NamedTuple):
    weight: Tensor
    bias: Tensor

    @classmethod
    def of(cls, place: Place, *linears: nn.Linear) -> "Affine":
        """One that gives the outputs of them all, side by side."""
        weights, biases = zip(*((each.weight, each.bias) for each in linears), strict=True)
        return cls(place(torch.cat(weights)), place(torch.cat(biases)))

    def __call__(self, states: Tensor) -> Tensor:
        return nn.functional.linear(states, self.weight, self.bias)


class Norm(NamedTuple):
    weight: Tensor
    bias: Tensor
    epsilon: float

    @classmethod
    def of(cls, place: Place, norm: nn.LayerNorm) -> "Norm":
        return cls(place(norm.weight), place(norm.bias), norm.eps)


class Distances(NamedTuple):
    """What DeBERTa's queries and keys meet besides each other, as [heads, 2 * reach, head size].

    Row `reach - 1 + n` is for a partner that stands n tokens further on. The reach is a multiple
    of TILE, and no less than the longest window.
    """

    for_queries: Tensor
    for_keys: Tensor


class Convolution(NamedTuple):
    """DeBERTa v2 adds a convolution of the embeddings to its first layer's output."""

    taps: Affine
    """Over the states of a token's neighbours and its own, side by side."""
    activation: Callable[[Tensor], Tensor]
    norm: Norm


class Block(NamedTuple):
    query_key_value: Affine
    distances: Distances | None
    output: Affine
    first_norm: Norm
    expand: Affine
    contract: Affine
    second_norm: Norm

    @classmethod
    def of(cls, place: Place, layer: Layer, distances: Distances | None = None) -> "Block":
        return cls(
            query_key_value=Affine.of(place, layer.query, layer.key, layer.value),
            distances=Distances(*map(place, distances)) if distances else None,
            output=Affine.of(place, layer.output),
            first_norm=Norm.of(place, layer.first_norm),
            expand=Affine.of(place, layer.expand),
            contract=Affine.of(place, layer.contract),
            second_norm=Norm.of(place, layer.second_norm),
        )
