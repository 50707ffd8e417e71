"""Named arrays as safetensors files, with a kind, a version and a checksum. Nothing in them is executed."""

import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from dca_nodes.errors import BadInput
from dca_nodes.files import read_limited, write_atomically
from dca_nodes.learning.tensor_files import Arrays as Arrays
from dca_nodes.learning.tensor_files import Damaged, Versioned, pack, unpack

VERSION = 1
MAX_BYTES = 64 << 20

Details = TypeVar("Details")


class _Header(Versioned):
    kind: str
    checksum: int
    details: msgspec.Raw


def write_arrays(path: Path, kind: str, arrays: Mapping[str, NDArray[Any]], details: object = None) -> None:
    packed = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    text = msgspec.json.encode(details)
    header = _Header(VERSION, kind, _checksum(packed, text), msgspec.Raw(text))
    write_atomically(path, pack("bpnn", packed, header))


def read_arrays(path: Path, kind: str, details: type[Details]) -> tuple[Arrays, Details]:
    data = read_limited(path, MAX_BYTES, kind)
    try:
        arrays, header = unpack(data, "bpnn", _Header, VERSION, str(path))
        if header.kind != kind:
            raise BadInput(f"{path} is a {header.kind[:40]}; give a {kind}")
        if header.checksum != _checksum(arrays, bytes(header.details)):
            raise damaged(path, kind, "its checksum is wrong")
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise damaged(path, kind, "some of its numbers are not finite")
        return arrays, msgspec.json.decode(header.details, type=details)
    except (Damaged, msgspec.DecodeError, RecursionError) as error:
        raise damaged(path, kind, str(error)) from None


def damaged(path: Path, kind: str, cause: str) -> BadInput:
    return BadInput(f"{path} is not a {kind}, or is damaged ({cause}); make it again with `dca train`")


def _checksum(arrays: Arrays, details: bytes) -> int:
    """safetensors has none, and a changed byte would otherwise be just another weight."""
    total = zlib.crc32(details)
    for name, array in sorted(arrays.items()):
        total = zlib.crc32(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes(), total)
    return total
