"""Safetensors files with a version, a kind, a checksum and JSON details under one key of their metadata."""

import zlib
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from dca_nodes.errors import BadInput
from dca_nodes.files import Versioned, refuse_if_newer

Arrays = dict[str, NDArray[Any]]
Details = TypeVar("Details")


class _Header(Versioned):
    kind: str
    checksum: int
    details: msgspec.Raw


class _Table(msgspec.Struct):
    """The part of safetensors' own header that its reader of bytes does not hand over."""

    metadata: dict[str, str] = msgspec.field(name="__metadata__", default_factory=dict)


class Format(NamedTuple):
    key: str
    version: int
    kind: str
    fix: str = "write it again"

    def damaged(self, cause: object, name: str = "") -> BadInput:
        verdict = f"not a {self.kind}, or is damaged ({cause}); {self.fix}"
        return BadInput(f"{name} is {verdict}" if name else verdict)

    def pack(self, arrays: Arrays, details: object) -> bytes:
        packed = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        text = msgspec.json.encode(details)
        header = _Header(self.version, self.kind, _checksum(packed, text), msgspec.Raw(text))
        return safetensors.numpy.save(packed, {self.key: msgspec.json.encode(header).decode()})

    def unpack(self, data: bytes, details: type[Details], name: str = "") -> tuple[Arrays, Details]:
        """What `pack` wrote, at this version or an earlier one. `name` stands for the file in errors."""
        try:
            arrays = safetensors.numpy.load(data)
            table = data[8 : 8 + int.from_bytes(data[:8], "little")]
            text = msgspec.json.decode(table, type=_Table).metadata.get(self.key)
            if text is None:
                raise self.damaged("some other program wrote it", name)
            version = msgspec.json.decode(text, type=Versioned).version
            if version < 1:
                raise self.damaged(f"it claims version {version}", name)
            refuse_if_newer(name or "it", version, self.version)
            header = msgspec.json.decode(text, type=_Header)
            if header.kind != self.kind:
                raise BadInput(f"{name or 'it'} is a {header.kind[:40]}; give a {self.kind}")
            if header.checksum != _checksum(arrays, bytes(header.details)):
                raise self.damaged("its checksum is wrong", name)
            return arrays, msgspec.json.decode(header.details, type=details)
        except BadInput:
            raise
        # numpy raises the built-in ones for a type or a shape that it lacks.
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
            raise self.damaged(error, name) from None


def _checksum(arrays: Arrays, details: bytes) -> int:
    """safetensors has none, and a changed byte would otherwise be just another weight."""
    total = zlib.crc32(details)
    for name, array in sorted(arrays.items()):
        total = zlib.crc32(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes(), total)
    return total
