"""How often a society that played in lockstep, where the game waits, would have been late in real time."""

from collections.abc import Iterable

import msgspec

import cams
from dca_nodes.match.seat import Seat


class Lateness(msgspec.Struct, frozen=True):
    """It depends on the machine, so it is kept apart from the results that a seed decides."""

    name: str
    ticks: int = 0
    late: int = 0

    def __str__(self) -> str:
        return f"{self.late:,} of {self.ticks:,} ticks ({self.late / max(self.ticks, 1):.1%})"


def lateness_of(name: str, seat: Seat) -> Lateness:
    """No ticks are counted for a society of processes."""
    if not isinstance(seat.live, cams.Runner):
        return Lateness(name)
    counted = seat.live.lateness()
    return Lateness(name, counted.ticks, counted.late)


def summed(parts: Iterable[Lateness]) -> list[Lateness]:
    """One for each name that has ticks."""
    totals: dict[str, Lateness] = {}
    for part in parts:
        so_far = totals.get(part.name, Lateness(part.name))
        totals[part.name] = Lateness(part.name, so_far.ticks + part.ticks, so_far.late + part.late)
    return [it for it in totals.values() if it.ticks]
