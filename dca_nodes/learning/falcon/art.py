"""Fusion ART: fuzzy ART over several input channels that share one field of category nodes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from dca_nodes.errors import BadInput
from dca_nodes.learning.falcon import kernels
from dca_nodes.learning.falcon.kernels import Floats


@dataclass(frozen=True)
class Channel:
    """One input field and its four parameters."""

    size: int  # units, complements included
    alpha: float = 0.1  # choice: larger values favour specific nodes over general ones
    beta: float = 1.0  # learning rate: 1 is fast learning, less is slow learning
    gamma: float = 1.0  # contribution to the choice; only the ratios between channels matter
    rho: float = 0.5  # vigilance: how much of the input a node must match

    def __post_init__(self) -> None:
        if self.size < 1:
            raise BadInput(f"a channel needs a size of at least 1, not {self.size}")
        if not 1e-9 <= self.alpha < math.inf:
            raise BadInput(f"alpha must be a number above 0, not {self.alpha}")
        for name in ("beta", "gamma", "rho"):
            if not 0 <= getattr(self, name) <= 1:
                raise BadInput(f"{name} must be between 0 and 1, not {getattr(self, name)}")


def complement_code(values: ArrayLike) -> NDArray[np.float64]:
    """`values` followed by one minus each, along the last axis, so that all patterns have one norm."""
    plain = np.asarray(values, np.float64)
    return np.concatenate([plain, 1 - plain], axis=-1)


def out_of_range(what: str, values: ArrayLike) -> BadInput:
    flat = np.ravel(values)
    index = int(np.argmin((flat >= 0) & (flat <= 1)))
    return BadInput(f"{what} holds {flat[index]} at index {index}; scale every value to between 0 and 1")


def checked_row(what: str, values: ArrayLike, size: int, dtype: DTypeLike) -> NDArray[Any]:
    try:
        row = np.ascontiguousarray(values, dtype)
    except (TypeError, ValueError):
        raise BadInput(f"{what} must be {size} numbers, not {values!r:.60}") from None
    if row.shape != (size,):
        raise BadInput(f"{what} must be {size} numbers in a row, not of shape {row.shape}")
    return row


def tuning_of(channels: Sequence[Channel]) -> Floats:
    """The channels' parameters as the kernels take them. A search may use others than learning does."""
    return np.array([[c.alpha, c.beta, c.gamma, c.rho] for c in channels], np.float32).T.copy()


class FusionART:
    """A growing set of nodes, each a template over all channels. A pattern is the channels end to end.

    `match_tracking` is the step by which a reset raises the first channel's vigilance above the failed
    node's match; 0 gives plain search. If `uncommitted_competes`, the all-ones node takes part in every
    competition; otherwise it is only the last resort. With `overwrite`, a node that matches the first
    channel perfectly and fails on the last alone is replaced by the pattern: equation (4) can only lower
    weights, so nothing else lets a value be corrected.
    """

    def __init__(
        self,
        channels: Sequence[Channel],
        *,
        match_tracking: float = 0.001,
        uncommitted_competes: bool = True,
        overwrite: bool = False,
    ) -> None:
        if not any(channel.gamma > 0 for channel in channels):
            raise BadInput("a network needs at least one channel with a gamma above 0")
        if not 0 <= match_tracking <= 1:
            raise BadInput(f"match_tracking must be between 0 and 1, not {match_tracking}")
        self.channels = tuple(channels)
        self._edges = np.cumsum([0, *(channel.size for channel in channels)], dtype=np.int64)
        self._size = int(self._edges[-1])
        self._tuning = tuning_of(channels)
        self._tracking = float(match_tracking)
        self._competes = bool(uncommitted_competes)
        self._overwrite = bool(overwrite)
        self._count = 0
        self._weights = np.empty((self._size, 0), np.float32)
        self._scale = np.empty((len(channels), 0), np.float32)
        self._reserve(0)

    def __len__(self) -> int:
        """The number of committed nodes."""
        return self._count

    @property
    def weights(self) -> Floats:
        """A read-only view with a row for each committed node, good until the network next changes."""
        view = self._weights[:, : self._count].T
        view.flags.writeable = False
        return view

    def learn(self, pattern: ArrayLike) -> int:
        """Present a pattern, and return the node that learned it."""
        return self._learn(checked_row("a pattern", pattern, self._size, np.float32))

    def _learn(self, x: Floats) -> int:
        node = kernels.learn(
            self._tables, self._count, x, self._tuning, self._competes, self._tracking, self._overwrite
        )
        if node == kernels.REFUSED:
            raise out_of_range("the pattern", x)
        if node == self._count:
            self._committed()
        return node

    def predict(self, pattern: ArrayLike, lens: Floats | None = None) -> int | None:
        """The resonating node of highest choice, or None for the uncommitted node. Nothing is learned."""
        x = checked_row("a pattern", pattern, self._size, np.float32)
        tuning = self._tuning if lens is None else lens
        node = kernels.search(self._tables, self._count, x, tuning, self._competes)
        if node == kernels.REFUSED:
            raise out_of_range("the pattern", x)
        return None if node == kernels.UNCOMMITTED else node

    def add(self, weights: ArrayLike) -> int:
        """Commit a node with exactly these weights."""
        x = checked_row("a pattern", weights, self._size, np.float32)
        if not kernels.in_unit_range(x):
            raise out_of_range("the row of weights", x)
        kernels.store(self._tables, self._count, x, self._tuning)
        self._committed()
        return self._count - 1

    def keep(self, kept: NDArray[np.bool_]) -> None:
        """Remove the nodes whose entry is false. The others close up, in order."""
        count = int(np.count_nonzero(kept))
        for table in (self._weights, self._scale):
            table[:, :count] = table[:, : self._count][:, kept]
        self._count = count

    def _committed(self) -> None:
        self._count += 1
        if self._count == self._weights.shape[1]:
            self._reserve(self._count)

    def _reserve(self, count: int) -> None:
        """Make room ahead, so that there is always a free column for the uncommitted node."""
        spare = ((0, 0), (0, (count // 32 + 3) * 16))
        self._weights = np.pad(self._weights, spare)
        self._scale = np.pad(self._scale, spare)
        scratch = np.zeros((len(self.channels) + 2, self._weights.shape[1]), np.float32)
        self._tables = self._weights, self._scale, scratch, self._edges
