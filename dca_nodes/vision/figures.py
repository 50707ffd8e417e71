"""What things look like: a few boxes each, about the thing's position and facing along x."""

from dca_nodes.messages import ENEMIES, Kind
from dca_nodes.messages.solids import Box
from dca_nodes.vision.labels import Label

Figure = tuple[tuple[Box, float], ...]
"""Each box has a tone, from 0 for black to 1 for the label's colour."""


def _box(
    back: float, front: float, width: float, low: float, high: float, tone: float = 1.0
) -> tuple[Box, float]:
    return Box((back, -width / 2, low), (front, width / 2, high)), tone


def _cube(side: float) -> Figure:
    return (_box(-side / 2, side / 2, side, -side / 2, side / 2),)


_PLAYER = (
    _box(-8, 8, 22, -28, -6, 0.8),  # legs
    _box(-11, 11, 32, -6, 16),  # chest
    _box(-7, 7, 14, 16, 28),  # head
    _box(1, 8, 15, 19, 25, 0.15),  # visor
    _box(11, 26, 7, 3, 10, 0.3),  # gun
)
_FLAG = (
    _box(-2, 2, 4, -15, 56, 0.6),
    _box(-30, 2, 6, 30, 56),
    _box(-12, -6, 30, 30, 56),
    _box(-10, 10, 20, -15, -7),
)

FIGURES: dict[Label, Figure] = {
    Label.ENEMY: _PLAYER,
    Label.FRIEND: _PLAYER,
    Label.CORPSE: (_box(-24, 24, 24, -24, -12),),
    Label.PROJECTILE: _cube(8),
    Label.HEALTH: (_box(-13, 13, 26, -5, 5), _box(-5, 5, 10, -14, 14)),
    Label.ARMOUR: (_box(-8, 8, 18, -14, 4), _box(-9, 9, 28, 4, 14)),
    Label.WEAPON: (_box(-16, 16, 10, -2, 8), _box(-14, -4, 8, -14, -2)),
    Label.AMMO: (_box(-10, 10, 20, -15, 3),),
    Label.POWERUP: _cube(26),
    Label.KEY: _cube(20),
    Label.GOAL: _cube(26),
    Label.OWN_FLAG: _FLAG,
    Label.OTHER_FLAG: _FLAG,
}

LABEL_OF = {kind: Label.ENEMY if kind in ENEMIES else Label[kind.name] for kind in Kind}
