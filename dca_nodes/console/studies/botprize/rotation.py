"""Who plays whom. With n judges, n confederates and n bots there are n rounds of n games."""

from typing import NamedTuple

MAX_SIDE = 9
IMPERFECT = (2, 6)
"""No two orthogonal Latin squares have these orders, so here some bots meet a confederate twice."""

_FIELD_POLYNOMIALS = {4: 0b111, 8: 0b1011}


class Assignment(NamedTuple):
    round: int
    judge: int
    confederate: int
    bot: int


def rotation(side: int) -> list[Assignment]:
    """Everyone plays once a round, and meets each member of the other two sides once. All count from 0."""
    return [
        Assignment(turn, judge, *_opponents(side, turn, judge))
        for turn in range(side)
        for judge in range(side)
    ]


def _opponents(side: int, turn: int, judge: int) -> tuple[int, int]:
    if polynomial := _FIELD_POLYNOMIALS.get(side):
        # judge + turn and judge + x * turn, in the field of `side` elements.
        times_x = turn << 1
        return judge ^ turn, judge ^ (times_x ^ polynomial if times_x >= side else times_x)
    return (judge + turn) % side, (judge - turn) % side
