"""The game-neutral vocabulary: what is sensed, remembered, proposed and done.

Lengths are in Quake units (a player is 56 tall and runs 300 a second), with z up and right-handed axes.
Angles are in degrees: yaw 0 faces +x and 90 faces +y, and positive pitch looks up. A bearing is a yaw
relative to the view, positive to the left. Times are game seconds since the level was entered.
"""

from dca_nodes.messages.base import Part, Vector
from dca_nodes.messages.done import Action, Moved
from dca_nodes.messages.intended import STAND, Look, Move, Proposal
from dca_nodes.messages.player import Physique, Stance, Weapon
from dca_nodes.messages.remembered import Injury, Moment, Recall, Recollection, Sighting, Situation
from dca_nodes.messages.sensed import (
    ENEMIES,
    FLOOR_PROBES,
    ITEMS,
    NOT_HELD,
    RANGE_BEARINGS,
    SENSOR_REACH,
    WEAPON_SLOTS,
    Died,
    Fired,
    Fixture,
    FixtureKind,
    Forecast,
    Happening,
    Heard,
    Hit,
    Hurt,
    Killed,
    Kind,
    Medium,
    Mover,
    Percept,
    Picked,
    Player,
    Spawned,
    Terrain,
    Thing,
)

__all__ = [
    "ENEMIES",
    "FLOOR_PROBES",
    "ITEMS",
    "NOT_HELD",
    "RANGE_BEARINGS",
    "SENSOR_REACH",
    "STAND",
    "WEAPON_SLOTS",
    "Action",
    "Died",
    "Fired",
    "Fixture",
    "FixtureKind",
    "Forecast",
    "Happening",
    "Heard",
    "Hit",
    "Hurt",
    "Injury",
    "Killed",
    "Kind",
    "Look",
    "Medium",
    "Moment",
    "Move",
    "Moved",
    "Mover",
    "Part",
    "Percept",
    "Physique",
    "Picked",
    "Player",
    "Proposal",
    "Recall",
    "Recollection",
    "Sighting",
    "Situation",
    "Spawned",
    "Stance",
    "Terrain",
    "Thing",
    "Vector",
    "Weapon",
]
