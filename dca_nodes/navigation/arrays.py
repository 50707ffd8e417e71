"""Between numpy arrays and the packed bytes in which graphs and solids travel."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dca_nodes.messages.solids import Box

Array: TypeAlias = NDArray[Any]


def pack(values: ArrayLike, dtype: str) -> bytes:
    return np.ascontiguousarray(values, dtype).tobytes()


def rows_of(boxes: Iterable[Box]) -> Array:
    """A row for each: its lowest corner, and then its highest."""
    return np.array([(*box.low, *box.high) for box in boxes], np.float64).reshape(-1, 6)


def unpack(data: bytes, dtype: str, columns: int = 0) -> Array:
    """A writable copy of packed values, as rows of `columns` if that is given."""
    values = np.frombuffer(data, dtype).copy()
    return values.reshape(-1, columns) if columns else values
