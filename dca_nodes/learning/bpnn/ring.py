"""A network that looks at a ring of directions round the player, picks one, and says how to go there.

Every direction is scored by the same weights, so what is learnt of a doorway ahead holds for one behind.
The layers are written once, in the operations that numpy and torch share, for playing and for training.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from dca_nodes.learning.bpnn.storage import Arrays, damaged, read_arrays, write_arrays

KIND = "bpnn model"
NEIGHBOURS = {"near": (-2, -1, 0, 1, 2), "far": (-4, 0, 4)}
"""For each layer that compares directions, the steps round the ring to those that it takes in."""

Tensor = Any
"""An array of numpy's or of torch's."""


class RingShape(msgspec.Struct, frozen=True):
    channels: int
    """Inputs for each direction."""
    own: int
    """Inputs that have no direction."""
    options: tuple[int, ...] = msgspec.field(name="manners")
    """For each choice beside the direction, the number of its options."""
    width: int = 32
    """Hidden units for each direction."""
    wide: int = 96
    """Hidden units of the layers that are not repeated for each direction."""

    def layers(self) -> dict[str, tuple[int, int]]:
        """The inputs and outputs of each layer, by its name in a model's file."""
        width, wide = self.width, self.wide
        return {
            "own": (self.own, wide),
            "mood": (wide, width),
            "direction": (self.channels, width),
            **{name: (len(steps) * width, width) for name, steps in NEIGHBOURS.items()},
            **{f"{name}_context": (2 * width + wide, width) for name in NEIGHBOURS},
            "score": (width, 1),
            "chosen": (width + self.channels + wide, wide),
            "manner": (wide, sum(self.options)),
        }

    def arrays(self) -> dict[str, tuple[int, ...]]:
        weights = {f"{name}.weight": size for name, size in self.layers().items()}
        return {**weights, **{f"{name}.bias": size[1:] for name, size in self.layers().items()}}


class Examples(NamedTuple):
    """What was sensed and what was done, one row for each frame."""

    ring: NDArray[np.float16]
    """Frames by directions by channels. Direction 0 is straight ahead, and they go round to the left."""
    own: NDArray[np.float16]
    direction: NDArray[np.float32]
    """In steps round the ring; it may lie between two."""
    manner: NDArray[np.int64]
    """Frames by choices: the option taken. Lesson files hold it under this name."""

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def rows(self, which: slice | NDArray[np.int64]) -> "Examples":
        return Examples(self.ring[which], self.own[which], self.direction[which], self.manner[which])

    def actions(self) -> NDArray[np.int64]:
        """Frames by choices, with the nearest whole direction as the first."""
        nearest = np.rint(self.direction).astype(np.int64) % self.ring.shape[1]
        return np.column_stack([nearest, self.manner])


class Activations(NamedTuple):
    scores: Tensor
    """The logit of each direction."""
    hidden: Tensor
    own: Tensor
    """The hidden layer over the inputs that have no direction."""


def score_directions(xp: ModuleType, weights: Mapping[str, Tensor], ring: Tensor, own: Tensor) -> Activations:
    """Score every direction, for a batch. `xp` is numpy or torch."""
    own = _rectify(_layer(weights, "own", own))
    hidden = _rectify(_layer(weights, "direction", ring) + _layer(weights, "mood", own)[:, None])
    for name, steps in NEIGHBOURS.items():
        beside = xp.concatenate([xp.roll(hidden, step, 1) for step in steps], -1)
        all_round = xp.concatenate([hidden.mean(1), xp.amax(hidden, 1), own], -1)
        context = _layer(weights, f"{name}_context", all_round)[:, None]
        hidden = hidden + _rectify(_layer(weights, name, beside) + context)
    return Activations(_layer(weights, "score", hidden)[..., 0], hidden, own)


def option_scores(
    xp: ModuleType, weights: Mapping[str, Tensor], ring: Tensor, activations: Activations, direction: Tensor
) -> Tensor:
    """The logits of every option of every other choice, given the direction taken in each row."""
    rows = xp.arange(len(ring))
    chosen = xp.concatenate([activations.hidden[rows, direction], ring[rows, direction], activations.own], -1)
    return _layer(weights, "manner", _rectify(_layer(weights, "chosen", chosen)))


def _layer(weights: Mapping[str, Tensor], name: str, inputs: Tensor) -> Tensor:
    return inputs @ weights[f"{name}.weight"] + weights[f"{name}.bias"]


def _rectify(sums: Tensor) -> Tensor:
    return np.maximum(sums, 0) if isinstance(sums, np.ndarray) else sums.relu()


@dataclass(frozen=True)
class RingNetwork:
    shape: RingShape
    weights: Arrays

    @classmethod
    def untrained(cls, shape: RingShape, seed: int) -> Self:
        random = np.random.default_rng(seed)
        weights = {
            name: random.normal(0, size[0] ** -0.5, size) if len(size) == 2 else np.zeros(size)
            for name, size in shape.arrays().items()
        }
        return cls(shape, {name: array.astype(np.float32) for name, array in weights.items()})

    @classmethod
    def load(cls, path: Path) -> Self:
        weights, shape = read_arrays(path, KIND, RingShape)
        if {name: array.shape for name, array in weights.items()} != shape.arrays():
            raise damaged(path, KIND, "its layers do not fit each other")
        return cls(shape, {name: array.astype(np.float32) for name, array in weights.items()})

    def save(self, path: Path) -> None:
        write_arrays(path, KIND, self.weights, self.shape)

    def choose(
        self,
        ring: NDArray[np.floating],
        own: NDArray[np.floating],
        temperature: float = 0.0,
        random: np.random.Generator | None = None,
        option_bias: NDArray[np.floating] | float = 0.0,
        direction_bias: NDArray[np.floating] | float = 0.0,
    ) -> NDArray[np.int64]:
        """For each row, a direction and then an option for each other choice.

        At temperature 0 each is the likeliest, and at 1 they are drawn as often as they were seen.
        `option_bias` is added to the logits of the options, and `direction_bias` to those of the directions.
        """

        def draw(logits: NDArray[np.floating]) -> NDArray[np.int64]:
            noise = temperature * random.gumbel(size=logits.shape) if random else 0.0
            return np.asarray((logits + noise).argmax(-1))

        ring, own = ring.astype(np.float32), own.astype(np.float32)
        activations = score_directions(np, self.weights, ring, own)
        direction = draw(activations.scores + direction_bias)
        logits = option_scores(np, self.weights, ring, activations, direction) + option_bias
        ends = np.cumsum(self.shape.options)
        return np.column_stack([direction, *map(draw, np.split(logits, ends[:-1], axis=1))])
