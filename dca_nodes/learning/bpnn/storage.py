"""Named arrays as safetensors files, with a kind, a version and a checksum. Nothing in them is executed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dca_nodes.errors import BadInput
from dca_nodes.files import read_limited, write_atomically
from dca_nodes.learning.tensor_files import Arrays as Arrays, Damaged, Details, Format

VERSION = 1
MAX_BYTES = 64 << 20


def write_arrays(path: Path, kind: str, arrays: Mapping[str, NDArray[Any]], details: object = None) -> None:
    write_atomically(path, Format("bpnn", VERSION, kind).pack(arrays, details))


def read_arrays(path: Path, kind: str, details: type[Details]) -> tuple[Arrays, Details]:
    data = read_limited(path, MAX_BYTES, kind)
    try:
        arrays, found = Format("bpnn", VERSION, kind).unpack(data, details, str(path))
    except Damaged as error:
        raise damaged(path, kind, str(error)) from None
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise damaged(path, kind, "some of its numbers are not finite")
    return arrays, found


def damaged(path: Path, kind: str, cause: str) -> BadInput:
    return BadInput(f"{path} is not a {kind}, or is damaged ({cause}); make it again with `dca train`")
