"""The JSON Schema that some values have in common, in the subset that Foxglove reads. No I/O.

There each field has one type, which is never null, and a list holds no list and no bytes. The shape is
learned from the values, so it needs none of the agents' code, and every value fits it.
"""

import math
import sys
from typing import Any

import msgspec

from cams._arrays import is_array, legible

KEY_LIMIT = 256
"""A dict with more keys than this, over all messages, is given as text."""
LISTED_LIMIT = 4096
"""An array with more elements than this is given as bytes."""
_SMALLEST_IMAGE = 16
_ENCODINGS = {
    ("u1", 3): "rgb8",
    ("u1", 4): "rgba8",
    ("u1", 1): "mono8",
    ("u2", 1): "mono16",
    ("f4", 1): "32FC1",
}
_KINDS = {bool: "boolean", int: "number", float: "number", str: "string", bytes: "bytes"}
_KINDS |= {list: "array", dict: "object"}


class Shape:
    def __init__(self) -> None:
        self._kind = ""
        """A type of JSON, `bytes`, or `text` for values that have none in common."""
        self._may_lack = False
        self._fields: dict[str, Shape] = {}
        self._items: Shape | None = None

    def learn(self, value: Any) -> None:
        if (value := _plain(value)) is None:
            self._may_lack = True
            return
        kind = _KINDS[type(value)]
        self._kind = kind if self._kind in ("", kind) else "text"
        if self._kind == "object":
            for key, each in value.items():
                (self._fields.get(str(key)) or self._fields.setdefault(str(key), Shape())).learn(each)
            if len(self._fields) > KEY_LIMIT:
                self._kind, self._fields = "text", {}
        elif self._kind == "array":
            self._items = self._items or Shape()
            for each in value:
                self._items.learn(each)

    def schema(self) -> dict[str, Any]:
        if self._kind == "object":
            return _object({key: each.schema() for key, each in self._fields.items()})
        if self._kind == "array" and (items := self._items):
            inner = items.schema()
            return {"type": "array", "items": _object({"value": inner}) if items._needs_wrapping else inner}
        if self._kind == "bytes":
            return {"type": "string", "contentEncoding": "base64"}
        return {"type": self._kind if self._kind in ("boolean", "number") else "string"}

    def fitted(self, value: Any) -> Any:
        """A value that has been learned, as the schema has it. None if it is to be left out."""
        if (plain := _plain(value)) is None:
            return None
        if self._kind == "object":
            fields = ((str(key), self._fields[str(key)].fitted(each)) for key, each in plain.items())
            return {key: each for key, each in fields if each is not None}
        if self._kind == "array" and (items := self._items):
            fitted = [items.fitted(each) for each in plain]
            return [{} if it is None else {"value": it} for it in fitted] if items._needs_wrapping else fitted
        return msgspec.json.encode(legible(value)).decode() if self._kind == "text" else plain

    @property
    def _needs_wrapping(self) -> bool:
        """Whether a list cannot hold these values as they are."""
        return self._may_lack or self._kind in ("array", "bytes")


def is_image(array: Any) -> bool:
    return array.ndim in (2, 3) and min(array.shape[:2]) >= _SMALLEST_IMAGE and _format(array) in _ENCODINGS


def raw_image(array: Any, frame: str, nanoseconds: int) -> dict[str, Any]:
    """The fields of a `foxglove.RawImage`."""
    height, width = array.shape[:2]
    return {
        "timestamp": dict(zip(("sec", "nsec"), divmod(nanoseconds, 10**9), strict=True)),
        "frame_id": frame,
        "width": width,
        "height": height,
        "encoding": _ENCODINGS[_format(array)],
        "step": array.nbytes // height,
        "data": array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes(),
    }


def _format(array: Any) -> tuple[str, int]:
    return array.dtype.str[1:], array.shape[2] if array.ndim == 3 else 1


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties}


def _plain(value: Any) -> Any:
    """JSON has neither NaN nor infinity."""
    if type(value) is float and not math.isfinite(value):
        return None if math.isnan(value) else math.copysign(sys.float_info.max, value)
    if value is None or type(value) in _KINDS:
        return value
    if not is_array(value):
        return str(value)
    described = {"dtype": str(value.dtype), "shape": list(value.shape)}
    if is_image(value):
        return described
    if value.size <= LISTED_LIMIT and value.dtype.kind in "biuf":
        return described | {"values": (value.astype(float) if value.itemsize > 8 else value).ravel().tolist()}
    return described | {"data": value.tobytes()}
