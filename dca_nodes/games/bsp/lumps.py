"""The lumps of a map file: arrays of records, read within limits and checked."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from dca_nodes.errors import BadInput
from dca_nodes.navigation.arrays import Array

# What the reader takes, in any format: newer servers load an IBSP that is past the original limits.
MAX_ENTITY_BYTES = 8 * 2**20
MAX_MODELS = 8192
MAX_BRUSHES_READ = 2**17
MAX_RECORDS = 2**20
MAX_COORDINATE = 2.0**17
MAX_SHAPE_BYTES = 30 * 2**20
"""Of the lumps that are read. They reach a society's nodes in one message."""


class OverLimit(ValueError):
    """A map that may well be sound is larger than the reader takes."""


class Lump:
    """An array of up to `limit` records. `fields` gives each field's name and its code in `struct`."""

    def __init__(self, number: int, fields: str, limit: int = MAX_RECORDS) -> None:
        self.number, self.limit = number, limit
        codes = dict(field.split(":") for field in fields.split())
        self.record = struct.Struct("<" + "".join(codes.values()))
        types = [(name, "<" + code.replace("s", "S")) for name, code in codes.items()]
        # A record whose only field has no name is a plain number.
        self.dtype: np.dtype[Any] = np.dtype(self.record.format) if "" in codes else np.dtype(types)


def read_lumps(data: bytes, lumps: Mapping[str, Lump], header: struct.Struct) -> dict[str, Array]:
    """`header` is a mark, a version, and then the offset and length of each lump."""
    if len(data) < header.size:
        raise ValueError("it ends inside its header")
    directory = header.unpack_from(data)[2:]
    arrays = {
        name: _read_lump(data, name.replace("_", " "), lump, *directory[2 * lump.number :][:2])
        for name, lump in lumps.items()
    }
    if sum(array.nbytes for array in arrays.values()) > MAX_SHAPE_BYTES:
        raise OverLimit(f"without its lighting it is still over {MAX_SHAPE_BYTES:,} bytes")
    return arrays


def _read_lump(data: bytes, what: str, lump: Lump, offset: int, length: int) -> Array:
    count, left_over = divmod(length, lump.record.size)
    if length and (offset < 0 or length < 0 or offset + length > len(data)):
        raise ValueError(f"its {what} lie outside the file's {len(data):,} bytes")
    if left_over:
        raise ValueError(f"its {what} end in the middle of a record")
    if count > lump.limit:
        raise OverLimit(f"it has {count:,} {what}, over the limit of {lump.limit:,}")
    return np.frombuffer(data[offset : offset + length], lump.dtype)


def packed(mark: bytes, version: int, lumps: Sequence[bytes]) -> bytes:
    """The file that holds these lumps."""
    header = struct.Struct(f"<4si{2 * len(lumps)}i")
    directory: list[int] = []
    body = bytearray()
    for data in lumps:
        directory += header.size + len(body), len(data)
        body += data + bytes(-len(data) % 4)
    return header.pack(mark, version, *directory) + body


@contextmanager
def explaining_faults(name: str) -> Iterator[None]:
    """Around the reading of a map: turns what is wrong with it into BadInput."""
    try:
        yield
    except OverLimit as error:
        raise BadInput(f"{name} is too large: {error}; use a smaller map") from None
    except ValueError as error:
        raise BadInput(f"{name} is damaged: {error}; copy or compile it again") from None


def check(what: str, values: Array, low: float, high: float) -> None:
    if not ((values >= low) & (values <= high)).all():
        raise ValueError(f"{what} is out of range")


def check_brushes(planes: Array, brushes: Array, sides: Array) -> None:
    check("a plane's normal", planes["normal"], -1.01, 1.01)
    check("a plane's distance", planes["distance"], -MAX_COORDINATE, MAX_COORDINATE)
    check("a brush side's plane", sides["plane"], 0, len(planes) - 1)
    check("a brush's first side", brushes["first_side"], 0, len(sides))
    check("a brush's number of sides", brushes["sides"], 0, 1024)
    check("a brush's last side", brushes["first_side"] + brushes["sides"], 0, len(sides))
    if brushes["sides"].sum() > len(sides):  # or a small file could unfold to millions of them
        raise ValueError("its brushes share their sides")


def runs(first: Array, count: Array) -> tuple[Array, Array]:
    """For runs of `count` records from `first`: the run that each of their records is in, and its index."""
    run = np.repeat(np.arange(len(first)), count)
    return run, first[run] + np.arange(len(run)) - (np.cumsum(count) - count)[run]


def with_any_side(brushes: Array, marked: Array) -> Array:
    """Whether each brush has a side that is marked."""
    before = np.concatenate([[0], np.cumsum(marked)])
    return np.asarray(before[brushes["first_side"] + brushes["sides"]] > before[brushes["first_side"]])


def brush_bounds(planes: Array, first: Array, count: Array) -> Array:
    """Each brush's box, read from its axial planes. Compilers add all six; a missing one leaves it open."""
    owner, sides = runs(first, count)
    own = planes[sides]
    reach = np.full((6, len(first)), MAX_COORDINATE)
    for side in range(6):
        axial = own[:, side % 3] == (1 if side >= 3 else -1)
        np.minimum.at(reach[side], owner[axial], own[axial, 3])
    reach[:3] *= -1
    return reach.T
