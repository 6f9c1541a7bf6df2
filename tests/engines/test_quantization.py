import numpy as np

from mgtscore_workers.engines.quantization import fit_scaling, quantize_weights


def test_outlier_channels_do_not_cost_the_others_their_precision():
    chance = np.random.default_rng(0)
    inputs = chance.standard_normal((1000, 64), np.float32)
    weights = chance.standard_normal((32, 64), np.float32)
    inputs[:, 3] = inputs[:, 3] * 100 + 500
    weights[:, 3] /= 100
    samples, unseen = inputs[:500], inputs[500:]

    scaling = fit_scaling(samples, weights)
    int8 = quantize_weights(weights, scaling)
    scaled = (unseen - scaling.centre) / scaling.spread
    steps = np.abs(scaled).max(1, keepdims=True) / 127
    found = (np.rint(scaled / steps) * steps) @ (int8.values * int8.steps).T + int8.bias

    expected = unseen @ weights.T
    assert (found - expected).std() < 0.015 * expected.std(0).mean()


def test_dead_channels_and_empty_rows_stay_finite():
    inputs = np.zeros((50, 8), np.float32)
    inputs[::2, 0] = 1
    weights = np.zeros((4, 8), np.float32)
    weights[0, :2] = 1
    int8 = quantize_weights(weights, fit_scaling(inputs, weights))
    assert np.isfinite(int8.steps).all()
    assert np.isfinite(int8.bias).all()


def test_no_two_neighbouring_weights_overflow_sixteen_bits():
    chance = np.random.default_rng(0)
    inputs, weights = chance.standard_normal((2, 200, 63), np.float32)
    values = quantize_weights(np.abs(weights), fit_scaling(inputs, weights)).values.astype(int)
    assert 120 * 255 < (values[:, :-1:2] + values[:, 1::2]).max() * 255 < 2**15
