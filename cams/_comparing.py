"""Where two decoded values differ."""

from collections.abc import Iterator
from typing import Any

from cams._arrays import is_array, legible


def differences(where: str, before: Any, after: Any) -> Iterator[tuple[str, Any, Any]]:
    """Each place, as in `move.yaw`, with its two values. NaN is equal to itself here."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from differences(f"{where}.{key}".lstrip("."), before.get(key), after.get(key))
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, pair in enumerate(zip(before, after, strict=True)):
            yield from differences(f"{where}[{index}]", *pair)
    elif is_array(before) and is_array(after) and (before.dtype, before.shape) == (after.dtype, after.shape):
        yield from _first_element(where, before, after)
    elif _holds_arrays(before) or _holds_arrays(after):
        yield where, legible(before), legible(after)
    elif before != after and repr(before) != repr(after):
        yield where, before, after


def _holds_arrays(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_arrays, value.values() if isinstance(value, dict) else value))
    return is_array(value)


def _first_element(where: str, before: Any, after: Any) -> Iterator[tuple[str, Any, Any]]:
    import numpy as np

    unlike = (before != after) & ((before == before) | (after == after))
    if unlike.any():
        index = tuple(map(int, np.unravel_index(unlike.argmax(), before.shape)))
        yield f"{where}{list(index) or ''}", legible(before.item(index)), legible(after.item(index))
