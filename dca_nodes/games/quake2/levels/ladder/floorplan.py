"""Reads a recipe's routes, and lays its rooms out on a grid.

A route names rooms and the passages between them in turn: `room@a door hall+guard*2+cd`.
`+thing` puts something in a room, `@a` labels the room, and a bare `a` refers to it again, for a
branch or a loop. A passage that climbs descends instead when it ends in `-`.
"""

import math
from dataclasses import dataclass, field
from random import Random

from dca_nodes.games.shapes import Heading


@dataclass(eq=False)
class RoomPlan:
    """A room of a recipe, and its square on the grid."""

    kind: str
    things: list[str] = field(default_factory=list)
    square: tuple[int, int] = (0, 0)


@dataclass(eq=False)
class RoomLink:
    """A passage. If it changes height, `near` is its lower end."""

    kind: str
    near: RoomPlan
    far: RoomPlan

    @property
    def heading(self) -> Heading:
        step = self.far.square[0] - self.near.square[0], self.far.square[1] - self.near.square[1]
        return _HEADINGS[step]


_HEADINGS = {(1, 0): Heading.EAST, (0, 1): Heading.NORTH, (-1, 0): Heading.WEST, (0, -1): Heading.SOUTH}


def read_routes(routes: tuple[str, ...]) -> tuple[list[RoomPlan], list[RoomLink]]:
    plans: list[RoomPlan] = []
    links: list[RoomLink] = []
    labelled: dict[str, RoomPlan] = {}

    def room_named(word: str) -> RoomPlan:
        if word in labelled:
            return labelled[word]
        head, *things = word.split("+")
        kind, _, label = head.partition("@")
        plans.append(RoomPlan(kind))
        for thing in things:
            name, _, count = thing.partition("*")
            plans[-1].things += [name] * int(count or 1)
        if label:
            labelled[label] = plans[-1]
        return plans[-1]

    for route in routes:
        words = route.split()
        stops = [room_named(word) for word in words[::2]]
        for passage, before, after in zip(words[1::2], stops[:-1], stops[1:], strict=True):
            ends = (after, before) if passage.endswith("-") else (before, after)
            links.append(RoomLink(passage.removesuffix("-"), *ends))
    return plans, links


def lay_out(plans: list[RoomPlan], links: list[RoomLink], random: Random) -> None:
    """Give each room a square of a compact grid, beside every room that it is linked to."""
    widest = math.isqrt(len(plans) - 1) + 2
    neighbours: dict[RoomPlan, list[RoomPlan]] = {plan: [] for plan in plans}
    for link in links:
        neighbours[link.near].append(link.far)
        neighbours[link.far].append(link.near)
    placed = {plans[0]: (0, 0)}

    def fits(plan: RoomPlan) -> bool:
        x, y = placed[plan]
        beside = [placed[other] for other in neighbours[plan] if other in placed]
        if any(abs(x - a) + abs(y - b) != 1 for a, b in beside):
            return False
        if plan.kind == "corner" and len(beside) == 2:
            return beside[0][0] != beside[1][0] and beside[0][1] != beside[1][1]
        return True

    def place_the_rest() -> bool:
        if len(placed) == len(plans):
            return True
        plan = plans[len(placed)]
        x, y = next(placed[other] for other in neighbours[plan] if other in placed)
        free = [(x + dx, y + dy) for dx, dy in _HEADINGS if (x + dx, y + dy) not in placed.values()]
        random.shuffle(free)
        for square in free:
            placed[plan] = square
            compact = all(max(line) - min(line) < widest for line in zip(*placed.values(), strict=True))
            affected = [one for one in (plan, *neighbours[plan]) if one in placed]
            if compact and all(map(fits, affected)) and place_the_rest():
                return True
            del placed[plan]
        return False

    if not place_the_rest():
        raise ValueError("these routes fit no grid: a loop needs an even number of rooms")
    for plan, square in placed.items():
        plan.square = square
