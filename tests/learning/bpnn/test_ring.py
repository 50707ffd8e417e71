import numpy as np
import pytest

from dca_nodes.learning.bpnn import Examples, RingNetwork, RingShape
from dca_nodes.learning.bpnn.ring import score_directions

SHAPE = RingShape(channels=2, own=1, options=(2,), width=8, wide=8)


@pytest.fixture
def torch():
    import torch

    torch.set_num_threads(1)
    return torch


def beside_the_mark(count, seed):
    """The way to go is one step left of a mark, and the option to take is whether that way is blocked."""
    random, rows = np.random.default_rng(seed), np.arange(count)
    ring = np.zeros((count, 12, 2), np.float16)
    way = random.integers(12, size=count)
    ring[rows, way - 1, 0] = 1
    ring[..., 1] = random.integers(2, size=(count, 12))
    own = random.random((count, 1)).astype(np.float16)
    return Examples(ring, own, way.astype(np.float32), ring[rows, way, 1:].astype(np.int64))


def share_right(network, examples):
    return (network.choose(examples.ring, examples.own) == examples.actions()).all(1).mean()


def test_the_gradient_matches_finite_differences(torch):
    from dca_nodes.learning.bpnn.imitation import loss

    examples, random = beside_the_mark(3, 0), np.random.default_rng(0)
    examples = examples._replace(ring=random.random(examples.ring.shape), direction=examples.direction + 0.3)
    weights = RingNetwork.untrained(SHAPE, 0).weights
    tensors = [torch.tensor(it, dtype=torch.float64, requires_grad=True) for it in weights.values()]
    assert torch.autograd.gradcheck(
        lambda *given: loss(dict(zip(weights, given, strict=True)), SHAPE.options, examples),
        tensors,
        fast_mode=True,
    )


def test_numpy_and_torch_give_the_same_scores(torch):
    weights, examples = RingNetwork.untrained(SHAPE, 0).weights, beside_the_mark(5, 0)
    inputs = [it.astype(np.float32) for it in examples[:2]]
    by_torch = score_directions(
        torch, {name: torch.tensor(it) for name, it in weights.items()}, *map(torch.tensor, inputs)
    )
    np.testing.assert_allclose(score_directions(np, weights, *inputs).scores, by_torch.scores, atol=1e-5)


def test_it_learns_a_rule_and_holds_to_it_in_new_examples(torch, monkeypatch):
    from dca_nodes.learning.bpnn import imitation

    monkeypatch.setattr(imitation, "PEAK_RATE", 0.04)  # So that sixty steps are enough.
    imitator, random = imitation.Imitator(RingNetwork.untrained(SHAPE, 0)), np.random.default_rng(0)
    examples, new = beside_the_mark(2560, 1), beside_the_mark(500, 2)
    assert share_right(imitator.network, new) < 0.3
    for number in range(3):
        imitator.epoch(examples, random, number, 3)
    assert share_right(imitator.network, new) > 0.95


def test_at_temperature_one_directions_are_drawn_by_their_probabilities():
    network, examples = RingNetwork.untrained(SHAPE, 3), beside_the_mark(1, 0).rows(np.zeros(4000, int))
    odds = np.exp(score_directions(np, network.weights, examples.ring[:1], examples.own[:1]).scores[0])
    drawn = network.choose(examples.ring, examples.own, 1.0, np.random.default_rng(0))[:, 0]
    assert odds.max() > 1.5 * odds.min()
    np.testing.assert_allclose(np.bincount(drawn) / 4000, odds / odds.sum(), atol=0.015)
