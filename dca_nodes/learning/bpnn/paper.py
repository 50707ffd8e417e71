"""The network of Youngblood and Holder (2004): one hidden layer of logistic units, and no bias."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dca_nodes.learning.bpnn.storage import damaged, read_arrays, write_arrays

KIND = "bpnn-paper model"
ON, OFF = 0.9, 0.1
"""A logistic unit never reaches 1 or 0, so an output counts as one over `ON` and as the other under `OFF`."""

Floats = NDArray[np.float32]


def logistic(sums: Floats) -> Floats:
    return np.asarray((1 + np.tanh(sums / 2)) / 2)  # 1 / (1 + exp(-x)), which cannot overflow


class Fit(NamedTuple):
    error: float
    """The mean, over examples and outputs, of the squared error."""
    bits: float
    """The share of outputs that are right. One between the thresholds is wrong."""
    examples: float
    """The share of examples with every output right."""
    rounded_bits: float
    """The share of outputs that are right when rounded to the nearer of 0 and 1."""


@dataclass(frozen=True)
class PaperNetwork:
    to_hidden: Floats
    """Inputs by hidden units."""
    to_output: Floats
    """Hidden units by outputs."""

    def outputs(self, inputs: Floats) -> Floats:
        return logistic(logistic(inputs @ self.to_hidden) @ self.to_output)

    def fit(self, inputs: Floats, targets: Floats) -> Fit:
        outputs = self.outputs(inputs)
        right = np.where(targets == 1, outputs > ON, outputs < OFF)
        measures = (targets - outputs) ** 2, right, right.all(1), outputs.round() == targets
        return Fit(*(float(each.mean()) for each in measures))

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays, _ = read_arrays(path, KIND, type(None))
        if arrays.keys() != {"to_hidden", "to_output"} or any(it.ndim != 2 for it in arrays.values()):
            raise damaged(path, KIND, "it does not hold two layers")
        if arrays["to_hidden"].shape[1] != len(arrays["to_output"]):
            raise damaged(path, KIND, "its layers do not fit each other")
        return cls(arrays["to_hidden"].astype(np.float32), arrays["to_output"].astype(np.float32))

    def save(self, path: Path) -> None:
        write_arrays(path, KIND, {"to_hidden": self.to_hidden, "to_output": self.to_output})
