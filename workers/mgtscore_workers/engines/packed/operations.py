"""The steps of the packed pass that kernels can replace, in plain torch for any device."""

import torch
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, scaled_dot_product_attention

from mgtscore_workers.engines.packed.batch import Batch
from mgtscore_workers.engines.packed.weights import Affine, Distances, Norm


class Operations:
    def add_norm(self, update: Tensor, states: Tensor, norm: Norm) -> Tensor:
        """It may overwrite the update."""
        return layer_norm(update.add_(states), norm.weight.shape, *norm)

    def affine_gelu(self, states: Tensor, affine: Affine) -> Tensor:
        return gelu(affine(states))

    def attend(self, projected: Tensor, distances: Distances | None, batch: Batch) -> Tensor:
        """From [tokens, 3, heads, head size] to [tokens, heads, head size]."""
        attended = torch.empty_like(projected[:, 0])
        for stack, result in zip(batch.stacks(projected), batch.stacks(attended), strict=True):
            queries, keys, values = stack.permute(2, 0, 3, 1, 4)
            bias = None
            if distances:
                bias = _by_partner(queries, distances.for_queries)
                bias = (bias + _by_partner(keys, distances.for_keys).mT) * keys.shape[3] ** -0.5
            result.copy_(scaled_dot_product_attention(queries, keys, values, bias).transpose(1, 2))
        return attended

    def weighted_sums(self, queries: Tensor, states: Tensor, batch: Batch, scale: float) -> Tensor:
        """Attention of [heads, slots, width] queries, with the states as both keys and values."""
        sums, start = torch.empty_like(queries), 0
        for stack in batch.stacks(states):
            slots, keys = slice(start, start + len(stack)), stack[:, None]
            asking = queries[:, slots].transpose(0, 1)[:, None]
            found = scaled_dot_product_attention(asking, keys, keys, scale=scale)
            sums[:, slots] = found[:, 0].transpose(0, 1)
            start = slots.stop
        return sums

    def mean(self, states: Tensor, batch: Batch) -> Tensor:
        """Of each window, in fp32."""
        return torch.cat([stack.mean(1, dtype=torch.float32) for stack in batch.stacks(states)])


def _by_partner(vectors: Tensor, table: Tensor) -> Tensor:
    """[windows, heads, i, j]: vector i times the table's row for a partner at j."""
    length, reach = vectors.shape[2], table.shape[1] // 2
    products = (vectors @ table[:, reach - length : reach + length - 1].mT).contiguous()
    # Each row wants the same run of columns as the row before, less one: a view can do that.
    strides = (*products.stride()[:2], 2 * length - 2, 1)
    return products.as_strided((*vectors.shape[:3], length), strides, length - 1)
