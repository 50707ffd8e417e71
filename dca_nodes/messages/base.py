"""What every message is made of."""

import msgspec

Vector = tuple[float, float, float]
Point = Vector

ZERO: Vector = (0.0, 0.0, 0.0)


class Part(msgspec.Struct, frozen=True, gc=False):
    """A piece of a message."""
