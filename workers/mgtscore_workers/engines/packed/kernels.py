"""Triton kernels over packed windows. All tensors are contiguous, and all sums are in fp32.

No argument depends on a batch's shape, so each kernel is compiled once for a model. None reads a
token outside its own window.
"""

import math

import triton
import triton.language as tl

# Scores are kept in base 2, for which the GPU has an instruction.
_LOG2_E = tl.constexpr(math.log2(math.e))


@triton.jit
def add_norm(update, states, weight, bias, epsilon, width: tl.constexpr, padded: tl.constexpr):
    """One program for each token. The result replaces the update."""
    columns = tl.arange(0, padded)
    inside = columns < width
    cells = tl.program_id(0) * width + columns
    total = tl.load(update + cells, inside, 0.0).to(tl.float32)
    total += tl.load(states + cells, inside, 0.0).to(tl.float32)
    centred = tl.where(inside, total - tl.sum(total, 0) / width, 0.0)
    normed = centred * tl.rsqrt(tl.sum(centred * centred, 0) / width + epsilon)
    normed *= tl.load(weight + columns, inside).to(tl.float32)
    normed += tl.load(bias + columns, inside).to(tl.float32)
    tl.store(update + cells, normed, inside)


@triton.jit
def _window(starts, slot):
    start = tl.load(starts + slot)
    return start, tl.load(starts + slot + 1) - start


@triton.jit
def _softmax_step(scores, values, peak, total, sums):
    """Takes one more tile of keys into a running softmax and its weighted sums."""
    new_peak = tl.maximum(peak, tl.max(scores, 1))
    weights = tl.exp2(scores - new_peak[:, None])
    decay = tl.exp2(peak - new_peak)
    sums = tl.dot(weights.to(values.dtype), values, sums * decay[:, None])
    return new_peak, total * decay + tl.sum(weights, 1), sums


@triton.jit
def _by_partner(vectors, band, size: tl.constexpr, tile: tl.constexpr):
    """[i, j]: vector i times row `tile - 1 + j - i` of a band of 2 * tile rows.

    Each vector wants `tile` rows in a run, so the two halves' products fit in one square.
    """
    own, other = tl.arange(0, tile)[:, None], tl.arange(0, tile)[None, :]
    behind = tl.dot(vectors, tl.trans(tl.load(band))).to(vectors.dtype)
    ahead = tl.dot(vectors, tl.trans(tl.load(band + tile * size))).to(vectors.dtype)
    products = tl.where(other >= tile - 1 - own, behind, ahead)
    column = (tile - 1 + other - own) % tile
    # Gathering by rows spills registers, and a flat gather goes through shared memory. There,
    # blocks of 8 by 8 put the rows that a warp touches together in different banks.
    blocks = tl.permute(tl.reshape(products, [tile // 8, 8, tile // 8, 8]), [0, 2, 1, 3])
    wanted = own // 8 * 8 * tile + column // 8 * 64 + own % 8 * 8 + column % 8
    return tl.reshape(tl.gather(tl.ravel(blocks), tl.ravel(wanted), 0), [tile, tile])


@triton.jit
def disentangled_attention(
    projected,
    for_queries,
    for_keys,
    starts,
    attended,
    scale,
    heads: tl.constexpr,
    size: tl.constexpr,
    reach: tl.constexpr,
    tile: tl.constexpr,
):
    """One program for each tile of queries, head and slot. The tables are a `Distances`."""
    first_query, head = tl.program_id(0) * tile, tl.program_id(1)
    start, length = _window(starts, tl.program_id(2))
    if first_query >= length:
        return
    width: tl.constexpr = heads * size
    rows, columns = tl.arange(0, tile), tl.arange(0, size)[None, :]
    tokens = projected + (start + rows[:, None]) * 3 * width + head * size + columns
    is_query = (first_query + rows < length)[:, None]
    queries = tl.load(tokens + first_query * 3 * width, is_query, 0.0)
    band = (head * 2 * reach + reach - tile + rows[:, None]) * size + columns

    peak = tl.full([tile], float("-inf"), tl.float32)
    total = tl.zeros([tile], tl.float32)
    sums = tl.zeros([tile, size], tl.float32)
    for first_key in range(0, length, tile):
        is_key = first_key + rows < length
        keys = tl.load(tokens + (first_key * 3 + 1) * width, is_key[:, None], 0.0)
        values = tl.load(tokens + (first_key * 3 + 2) * width, is_key[:, None], 0.0)
        shift = (first_key - first_query) * size
        scores = _by_partner(queries, for_queries + band + shift, size, tile).to(tl.float32)
        scores += tl.trans(_by_partner(keys, for_keys + band - shift, size, tile))
        scores = tl.dot(queries, tl.trans(keys), scores)
        scores = tl.where(is_key[None, :], scores * (scale * _LOG2_E), float("-inf"))
        peak, total, sums = _softmax_step(scores, values, peak, total, sums)
    cells = (start + first_query + rows[:, None]) * width + head * size + columns
    tl.store(attended + cells, sums / total[:, None], is_query)


@triton.jit
def score_states(
    queries,
    states,
    starts,
    scores,
    scale,
    heads: tl.constexpr,
    padded_heads: tl.constexpr,
    width: tl.constexpr,
    tile: tl.constexpr,
):
    """[slots, heads, width] queries to [tokens, heads] scores. A program for each tile and slot."""
    first, slot = tl.program_id(0) * tile, tl.program_id(1)
    start, length = _window(starts, slot)
    if first >= length:
        return
    rows, head = first + tl.arange(0, tile)[:, None], tl.arange(0, padded_heads)[None, :]
    products = tl.zeros([tile, padded_heads], tl.float32)
    for first_column in range(0, width, tile):
        columns = first_column + tl.arange(0, tile)
        inside = columns < width
        left = states + (start + rows) * width + columns[None, :]
        right = queries + (slot * heads + head) * width + columns[:, None]
        products = tl.dot(
            tl.load(left, (rows < length) & inside[None, :], 0.0),
            tl.load(right, (head < heads) & inside[:, None], 0.0),
            products,
        )
    cells = (start + rows) * heads + head
    tl.store(scores + cells, products * (scale * _LOG2_E), (rows < length) & (head < heads))


@triton.jit
def sum_states(
    scores,
    states,
    starts,
    results,
    heads: tl.constexpr,
    padded_heads: tl.constexpr,
    width: tl.constexpr,
    tile: tl.constexpr,
):
    """[slots, heads, width] sums under the scores' softmax. A program for each tile and slot."""
    columns, slot = tl.program_id(0) * tile + tl.arange(0, tile)[None, :], tl.program_id(1)
    start, length = _window(starts, slot)
    if length == 0:
        return
    head = tl.arange(0, padded_heads)[:, None]
    peak = tl.full([padded_heads], float("-inf"), tl.float32)
    total = tl.zeros([padded_heads], tl.float32)
    sums = tl.zeros([padded_heads, tile], tl.float32)
    for first in range(0, length, tile):
        rows = first + tl.arange(0, tile)
        inside = rows < length
        cells = (start + rows[None, :]) * heads + head
        some = tl.load(scores + cells, inside[None, :] & (head < heads), 0.0)
        some = tl.where(inside[None, :], some, float("-inf"))
        values = states + (start + rows[:, None]) * width + columns
        values = tl.load(values, inside[:, None] & (columns < width), 0.0)
        peak, total, sums = _softmax_step(some, values, peak, total, sums)
    cells = (slot * heads + head) * width + columns
    tl.store(results + cells, sums / total[:, None], (head < heads) & (columns < width))
