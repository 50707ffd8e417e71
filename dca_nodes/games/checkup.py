"""What the check-ups of all games share. Each walks through a live server, and yields what it finds."""

import msgspec

TURN_TOLERANCE = 10.0


class Finding(msgspec.Struct, frozen=True):
    check: str
    works: bool
    detail: str


def finding(check: str, works: object, good: str, bad: str) -> Finding:
    return Finding(check, bool(works), good if works else bad)
