"""Lists of ladder levels, as users type them."""

import re

from dca_nodes.errors import BadInput

DEFAULT_SEED = 1


def parse_levels(text: str, count: int) -> list[int]:
    """The numbers in a list such as "1-10,15" or "all", in the order given and each once."""
    if text.strip().lower() == "all":
        return list(range(1, count + 1))
    numbers: list[int] = []
    tidy = re.sub(r"\s*(-|\.\.|\N{EN DASH})\s*", "-", text[:1000].strip(", \t\r\n"))
    for part in re.split(r"[,\s]+", tidy):
        match = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", part)
        if not match or len(text) > 1000:
            raise BadInput(f"cannot read the levels {text[:40]!r}; write numbers and ranges, as in 1-10,15")
        first, last = int(match[1]), int(match[2] or match[1])
        if first > last:
            raise BadInput(f"the range {part} runs backwards; write {last}-{first}")
        if first < 1 or last > count:
            raise BadInput(f"there is no level {last if first else 0}; the ladder runs from 1 to {count}")
        numbers += range(first, last + 1)
    return list(dict.fromkeys(numbers))
