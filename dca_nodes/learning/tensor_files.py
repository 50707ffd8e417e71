"""Safetensors files that carry a versioned JSON header under one key of their metadata."""

from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec
import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from dca_nodes.errors import BadInput

Arrays = dict[str, NDArray[Any]]


class Versioned(msgspec.Struct):
    version: int


Header = TypeVar("Header", bound=Versioned)


class Damaged(Exception):
    """The bytes are not such a file. The caller knows what they should have been, and how to get one."""


class _Table(msgspec.Struct):
    """The part of safetensors' own header that its reader of bytes does not hand over."""

    metadata: dict[str, str] = msgspec.field(name="__metadata__", default_factory=dict)


def pack(key: str, arrays: Mapping[str, NDArray[Any]], header: Versioned) -> bytes:
    packed = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    return safetensors.numpy.save(packed, {key: msgspec.json.encode(header).decode()})


def unpack(data: bytes, key: str, layout: type[Header], newest: int, name: str) -> tuple[Arrays, Header]:
    """What `pack` wrote, at a version up to `newest`. `name` stands for the file if it is newer."""
    try:
        arrays = safetensors.numpy.load(data)
        table = data[8 : 8 + int.from_bytes(data[:8], "little")]
        text = msgspec.json.decode(table, type=_Table).metadata.get(key)
        if text is None:
            raise Damaged("some other program wrote it")
        version = msgspec.json.decode(text, type=Versioned).version
        if version < 1:
            raise Damaged(f"it claims format {version}")
        if version <= newest:
            return arrays, msgspec.json.decode(text, type=layout)
    # numpy raises the built-in ones for a type or a shape that it lacks.
    except (
        safetensors.SafetensorError, msgspec.DecodeError, KeyError, TypeError, ValueError, RecursionError
    ) as error:  # fmt: skip
        raise Damaged(str(error)) from None
    raise BadInput(f"{name} has format {version}, and this release reads {newest}; upgrade cams-dca")
