"""Trains the paper's network by the generalised delta rule (Rumelhart, Hinton and Williams, 1986).

Weights change after every example. That leaves torch little to do in a step, so several networks of
any sizes learn side by side, each padded to the largest with hidden units that are held at zero.
"""

from collections.abc import Sequence

import msgspec
import numpy as np
import torch

from dca_nodes.learning.bpnn.paper import Floats, PaperNetwork
from dca_nodes.learning.bpnn.storage import Arrays

INITIAL_WEIGHT = 0.5


class DeltaRule(msgspec.Struct, frozen=True):
    rate: float = 0.2
    momentum: float = 0.0
    """The share of the last change that is added to the next. See docs/bpnn.md on the paper's "one"."""
    target_error: float = 0.001
    """A network stops learning once its mean-square error is this low."""


class ParallelTrainer:
    def __init__(self, inputs: int, hidden: Sequence[int], outputs: int, rule: DeltaRule, seed: int) -> None:
        self._hidden, self._rule = hidden, rule
        count, widest = len(hidden), max(hidden)
        self._exists = (torch.arange(widest) < torch.tensor(hidden)[:, None, None]).float()
        self._rates = torch.full((count, 1, 1), rule.rate)
        random = np.random.default_rng(seed)
        self._weights = [
            torch.from_numpy(random.uniform(-INITIAL_WEIGHT, INITIAL_WEIGHT, size).astype(np.float32))
            for size in ((count, inputs, widest), (count, widest, outputs))
        ]
        self._changes = [torch.zeros_like(layer) for layer in self._weights]

    @property
    def networks(self) -> list[PaperNetwork]:
        to_hidden, to_output = (layer.numpy() for layer in self._weights)
        return [
            PaperNetwork(to_hidden[index, :, :size].copy(), to_output[index, :size].copy())
            for index, size in enumerate(self._hidden)
        ]

    @property
    def learning(self) -> bool:
        """Whether any network has yet to reach the target error."""
        return bool(self._rates.any())

    @property
    def state(self) -> Arrays:
        return {name: tensor.numpy().copy() for name, tensor in self._tensors().items()}

    def restore(self, state: Arrays) -> None:
        for name, tensor in self._tensors().items():
            tensor.copy_(torch.tensor(state[name]))

    @torch.inference_mode()
    def epoch(self, inputs: Floats, targets: Floats, random: np.random.Generator) -> None:
        order = random.permutation(len(inputs))
        patterns = torch.from_numpy(inputs[order])[:, None, None].expand(-1, len(self._hidden), 1, -1)
        for pattern, target in zip(patterns, torch.from_numpy(targets[order]), strict=True):
            self._learn(pattern, target)
        for index, network in enumerate(self.networks):
            if network.fit(inputs, targets).error <= self._rule.target_error:
                for tensor in (self._rates, *self._changes):
                    tensor[index] = 0

    def _learn(self, pattern: torch.Tensor, target: torch.Tensor) -> None:
        """One step down the gradient of half the summed squared error. Each tensor has a row a network."""
        to_hidden, to_output = self._weights
        hidden = torch.sigmoid(pattern.bmm(to_hidden)) * self._exists
        output = torch.sigmoid(hidden.bmm(to_output))

        # δ = (t - o) o (1 - o) at an output, and δ = o (1 - o) Σ δ w at a hidden unit. Both carry the rate η.
        output_delta = self._rates * (target - output) * output * (1 - output)
        hidden_delta = hidden * (1 - hidden) * output_delta.bmm(to_output.mT)

        # Δw = η δ o + momentum * (the last Δw)
        inputs, deltas = (pattern, hidden), (hidden_delta, output_delta)
        for weights, change, below, delta in zip(self._weights, self._changes, inputs, deltas, strict=True):
            if self._rule.momentum:
                weights += change.mul_(self._rule.momentum).addcmul_(below.mT, delta)
            else:
                weights.addcmul_(below.mT, delta)

    def _tensors(self) -> dict[str, torch.Tensor]:
        names = ("to_hidden", "to_output", "to_hidden_change", "to_output_change", "rates")
        return dict(zip(names, (*self._weights, *self._changes, self._rates), strict=True))
