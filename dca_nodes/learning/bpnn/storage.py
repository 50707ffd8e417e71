"""Named arrays as safetensors files, with a kind, a version and a checksum. Nothing in them is executed."""

from pathlib import Path

import numpy as np

from dca_nodes.errors import BadInput
from dca_nodes.files import read_limited, write_atomically
from dca_nodes.learning.tensor_files import Arrays as Arrays, Details, Format

VERSION = 1
MAX_BYTES = 64 << 20


def write_arrays(path: Path, kind: str, arrays: Arrays, details: object = None) -> None:
    write_atomically(path, _format(kind).pack(arrays, details))


def read_arrays(path: Path, kind: str, details: type[Details]) -> tuple[Arrays, Details]:
    arrays, found = _format(kind).unpack(read_limited(path, MAX_BYTES, kind), details, str(path))
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise damaged(path, kind, "some of its numbers are not finite")
    return arrays, found


def damaged(path: Path, kind: str, cause: str) -> BadInput:
    return _format(kind).damaged(cause, str(path))


def _format(kind: str) -> Format:
    return Format("bpnn", VERSION, kind, "make it again with `dca train`")
