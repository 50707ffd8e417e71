"""Between numpy arrays and the packed bytes in which graphs and solids travel."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]


def pack(values: ArrayLike, dtype: str) -> bytes:
    return np.ascontiguousarray(values, dtype).tobytes()


def unpack(data: bytes, dtype: str, columns: int = 0) -> Array:
    """A writable copy of packed values, as rows of `columns` if that is given."""
    values = np.frombuffer(data, dtype).copy()
    return values.reshape(-1, columns) if columns else values
