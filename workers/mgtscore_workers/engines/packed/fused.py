"""The packed pass's steps as fused 16-bit GPU kernels.

None makes the host wait for the device, and their grids depend on a batch's shape alone, so a CUDA
graph can replay them.
"""

import torch
from torch import Tensor
from torch.nn.attention.varlen import varlen_attn
from triton import cdiv, next_power_of_2

from mgtscore_workers.engines.packed import kernels
from mgtscore_workers.engines.packed.batch import Batch
from mgtscore_workers.engines.packed.operations import Operations
from mgtscore_workers.engines.packed.weights import TILE, Affine, Distances, Norm

_SMALLEST_MATRIX = 16
# Each stage holds six tiles. With two, a Hopper multiprocessor has room for two programs.
_STAGES = 2


class Fused(Operations):
    def add_norm(self, update: Tensor, states: Tensor, norm: Norm) -> Tensor:
        tokens, width = update.shape
        kernels.add_norm[(tokens,)](update, states, *norm, width, next_power_of_2(width))
        return update

    def affine_gelu(self, states: Tensor, affine: Affine) -> Tensor:
        """cuBLAS can apply GELU as it writes, but in a tanh form too rough for fp16."""
        if states.dtype != torch.bfloat16:
            return super().affine_gelu(states, affine)
        return torch._addmm_activation(affine.bias, states, affine.weight.T, use_gelu=True)

    def attend(self, projected: Tensor, distances: Distances | None, batch: Batch) -> Tensor:
        starts, longest = batch.starts, batch.longest
        if not distances:
            queries, keys, values = projected.unbind(1)
            attended = varlen_attn(queries, keys, values, starts, starts, longest, longest)
            assert isinstance(attended, Tensor)
            return attended
        tokens, _, heads, size = projected.shape
        attended = projected.new_empty(tokens, heads, size)
        reach = distances.for_keys.shape[1] // 2
        sizes = heads, size, reach, TILE
        kernels.disentangled_attention[cdiv(longest, TILE), heads, batch.slots](
            projected, *distances, starts, attended, size**-0.5, *sizes, num_stages=_STAGES
        )
        return attended

    def weighted_sums(self, queries: Tensor, states: Tensor, batch: Batch, scale: float) -> Tensor:
        by_slot = queries.transpose(0, 1).contiguous()
        scores = states.new_empty(len(states), len(queries), dtype=torch.float32)
        kernels.score_states[cdiv(batch.longest, TILE), batch.slots](
            by_slot, states, batch.starts, scores, scale, *_sizes(scores, states)
        )
        return _sums(scores, states, batch, states.dtype).transpose(0, 1)

    def mean(self, states: Tensor, batch: Batch) -> Tensor:
        equal_scores = states.new_zeros(len(states), 1, dtype=torch.float32)
        return _sums(equal_scores, states, batch, torch.float32)[:, 0]


def _sums(scores: Tensor, states: Tensor, batch: Batch, dtype: torch.dtype) -> Tensor:
    sums = states.new_empty(batch.slots, scores.shape[1], states.shape[1], dtype=dtype)
    kernels.sum_states[cdiv(states.shape[1], TILE), batch.slots](
        scores, states, batch.starts, sums, *_sizes(scores, states)
    )
    return sums


def _sizes(scores: Tensor, states: Tensor) -> tuple[int, int, int, int]:
    heads = scores.shape[1]
    return heads, max(next_power_of_2(heads), _SMALLEST_MATRIX), states.shape[1], TILE
