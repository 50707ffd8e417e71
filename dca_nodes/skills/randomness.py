"""Random numbers with no state to save."""

import struct
import zlib
from random import Random


def seeded_random(seed: int, *circumstances: float) -> Random:
    """A generator fixed by a seed and the present circumstances, such as the time and the position.

    An agent that uses these has no generator to save, and a replay from any tick makes the same choices.
    """
    return Random(seed << 32 | zlib.crc32(struct.pack(f"<{len(circumstances)}d", *circumstances)))
