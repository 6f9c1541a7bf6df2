"""The arithmetic of an int8 linear layer: how to scale it so that rounding costs least.

A few input channels of a transformer are far larger than the rest and would use up the whole range,
so every channel is first divided by a spread that its weights are multiplied by. Each token is then
scaled by its own peak or, which is faster and coarser, by one fixed step.
"""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

Floats = npt.NDArray[np.float32]

ACTIVATION_STEPS = 255
TINY = 1e-12
_WEIGHT_STEPS = 127
_ZERO_POINTS = (16, 24, 32, 48, 64, 96, 128)
_BALANCING_ROUNDS = 8
_COVERED_TOKENS = 0.998
_MOST_STATIC_WASTE = 6.5
"""How many times coarser than the usual token's own a fixed step may be."""


@dataclass(frozen=True)
class InputScaling:
    """An input x becomes (x - centre) / spread, in steps from -zero_point to 255 - zero_point."""

    centre: Floats
    spread: Floats
    zero_point: int
    is_static: bool
    """Whether the step is 1. Otherwise each token has its own, which takes more passes."""
    mean_input: Floats
    mean_rounded: Floats
    """The samples' mean once scaled and rounded. Many small values round to zero alike."""


@dataclass(frozen=True)
class Int8Weights:
    values: npt.NDArray[np.int8]
    steps: Floats
    """What one unit is worth, for each output."""
    bias: Floats
    """Makes up for the centring, and for the mean effect of all the rounding."""


def fit_scaling(inputs: Floats, weights: Floats, prefers_static: bool = False) -> InputScaling:
    """From sample inputs (tokens by channels) and their weights (outputs by channels)."""
    if inputs.min() > -1:
        # The output of a GELU or ReLU is mostly zero, which centring would stop being exact.
        # Its channels fire rarely, so the samples say less about each one's size.
        centre, trust = np.zeros_like(inputs[0]), 0.6
    else:
        centre, trust = inputs.mean(0), 1.0
    spread = _balanced_spread(inputs - centre, weights) ** trust
    scaled = (inputs - centre) / spread
    zero_point = min(_ZERO_POINTS, key=lambda point: np.square(_steps(scaled, point)).mean())
    steps = _steps(scaled, zero_point)
    widest = np.quantile(steps, _COVERED_TOKENS)
    is_static = prefers_static and bool(widest <= _MOST_STATIC_WASTE * np.median(steps))
    if is_static:
        spread, scaled, steps = spread * widest, scaled / widest, np.ones_like(steps)
    rounded = np.rint(scaled / steps).clip(-zero_point, ACTIVATION_STEPS - zero_point) * steps
    return InputScaling(centre, spread, zero_point, is_static, inputs.mean(0), rounded.mean(0))


def quantize_weights(weights: Floats, scaling: InputScaling) -> Int8Weights:
    scaled = weights * scaling.spread
    # Without VNNI, x86 adds the products of neighbouring channels in 16 bits. If no two neighbours
    # sum to more than one weight may be, they can't overflow, and all processors agree.
    pairs = np.add.reduceat(scaled, np.arange(0, scaled.shape[1], 2), axis=1)
    peaks = np.abs(np.hstack([scaled, pairs])).max(1, keepdims=True)
    steps = np.maximum(peaks, TINY) / _WEIGHT_STEPS
    values = np.rint(scaled / steps).astype(np.int8)
    bias = weights @ scaling.mean_input - (values * steps) @ scaling.mean_rounded
    return Int8Weights(values, steps, bias)


def _steps(scaled: Floats, zero_point: int) -> Floats:
    """Each token's smallest step that keeps all its channels in range."""
    below, above = -scaled.min(1) / zero_point, scaled.max(1) / (ACTIVATION_STEPS - zero_point)
    steps: Floats = np.maximum(np.maximum(below, above), TINY)[:, None]
    return steps


def _balanced_spread(inputs: Floats, weights: Floats) -> Floats:
    """Minimises the output's rounding noise, by moving towards where its gradient vanishes.

    With t the squared spread, the noise is the mean peak of x²/t times the sum of w²t, from the
    activations, plus the mean sum of x²/t times the summed peaks of w²t, from the weights.
    """
    x2, w2 = np.square(inputs), np.square(weights)
    x_energy, w_energy = _floored(x2.mean(0)), _floored(w2.mean(0))
    t = np.sqrt(x_energy / w_energy)
    for _ in range(_BALANCING_ROUNDS):
        x_peaks, w_peaks = _peak_shares(x2 / t), _peak_shares(w2 * t)
        x_sums, w_sums = x_energy / t, w_energy * t
        gain = x_peaks * w_sums.sum() + x_sums * w_peaks.sum()
        cost = w_peaks * x_sums.sum() + w_sums * x_peaks.sum()
        t *= ((gain + TINY) / (cost + TINY)) ** 0.2
    return np.asarray(np.sqrt(t), np.float32)


def _peak_shares(squares: Floats) -> Floats:
    """Each column's share of the rows' mean peak. Near-peaks count too, or it would overfit."""
    peaks = squares.max(1, keepdims=True) + TINY
    nearness = np.square(np.square(np.maximum(squares / peaks, 1e-6)))
    shares: Floats = (peaks[:, 0] / nearness.sum(1)) @ nearness / len(squares)
    return shares


def _floored(energy: Floats) -> Floats:
    """A channel that is quiet in the samples may not be in other texts."""
    floored: Floats = np.maximum(energy, np.median(energy) / 4 + TINY)
    return floored
