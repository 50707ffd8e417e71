import numpy as np
import pytest

from dca_nodes.learning.bpnn import PaperNetwork

ENCODER = np.eye(4, dtype=np.float32)
"""Four patterns that must pass through fewer hidden units and come out as they went in."""


def slope(network, layer, pattern, target):
    """Of half the summed squared error, by central differences."""
    layers = {name: array.astype(np.float64) for name, array in vars(network).items()}
    slopes = np.zeros_like(layers[layer])
    for index in np.ndindex(slopes.shape):
        for sign in (1, -1):
            nudged = layers | {layer: layers[layer].copy()}
            nudged[layer][index] += sign * 1e-5
            slopes[index] += sign * ((target - PaperNetwork(**nudged).outputs(pattern)) ** 2).sum() / 2 / 2e-5
    return slopes


@pytest.mark.parametrize("momentum", [0.0, 0.5, 1.0])
def test_each_step_goes_down_the_gradient_and_carries_on_the_last(momentum):
    from dca_nodes.learning.bpnn.backpropagation import DeltaRule, ParallelTrainer

    random = np.random.default_rng(0)
    pattern, target = (random.integers(2, size=(1, size)).astype(np.float32) for size in (6, 4))
    trainer = ParallelTrainer(6, [1, 3, 5], 4, DeltaRule(0.2, momentum), seed=1)
    steps = [trainer.networks]
    for _ in range(2):
        trainer.epoch(pattern, target, random)
        steps.append(trainer.networks)
    for first, second, third in zip(*steps, strict=True):
        for layer in ("to_hidden", "to_output"):
            earlier, later = np.diff([getattr(it, layer) for it in (first, second, third)], axis=0)
            assert abs(earlier).max() > 1e-4
            np.testing.assert_allclose(earlier, -0.2 * slope(first, layer, pattern, target), atol=1e-6)
            wanted = -0.2 * slope(second, layer, pattern, target) + momentum * earlier
            np.testing.assert_allclose(later, wanted, atol=1e-6)


def test_a_network_that_is_large_enough_learns_and_then_stops():
    from dca_nodes.learning.bpnn.backpropagation import DeltaRule, ParallelTrainer

    trainer, random = ParallelTrainer(4, [1, 4], 4, DeltaRule(rate=4.0), seed=0), np.random.default_rng(0)
    assert trainer.networks[1].fit(ENCODER, ENCODER).bits == 0
    while trainer.networks[1].fit(ENCODER, ENCODER).error > 0.001:
        trainer.epoch(ENCODER, ENCODER, random)
    small, large = trainer.networks
    assert large.fit(ENCODER, ENCODER).examples == 1
    assert small.fit(ENCODER, ENCODER).examples < 0.5

    trainer.epoch(ENCODER, ENCODER, random)
    assert np.array_equal(trainer.networks[1].to_output, large.to_output)
    assert not np.array_equal(trainer.networks[0].to_output, small.to_output)


def test_an_output_between_the_thresholds_is_wrong():
    # With no input the hidden unit gives a half, so the outputs are 0.95, 0.73, 0.27 and 0.05.
    network = PaperNetwork(np.zeros((1, 1), np.float32), np.array([[6, 2, -2, -6]], np.float32))
    fit = network.fit(np.zeros((1, 1), np.float32), np.array([[1, 1, 0, 0]], np.float32))
    assert fit == pytest.approx((0.0373, 0.5, 0, 1), abs=1e-4)
