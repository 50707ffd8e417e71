"""The game-neutral vocabulary: what is sensed, remembered, told, proposed and done.

Lengths are in Quake units (a player is 56 tall and runs 300 a second), with z up and right-handed axes.
Angles are in degrees: yaw 0 faces +x and 90 faces +y, and positive pitch looks up. A bearing is a yaw
relative to the view, positive to the left. Times are game seconds since the level was entered.
"""

# isort: skip_file
from dca_nodes.messages.base import Part as Part, Vector as Vector
from dca_nodes.messages.done import Action as Action, Moved as Moved
from dca_nodes.messages.intended import (
    STAND as STAND,
    Intent as Intent,
    IntentKind as IntentKind,
    IntentReport as IntentReport,
    Look as Look,
    Move as Move,
    Proposal as Proposal,
)
from dca_nodes.messages.player import Physique as Physique, Stance as Stance, Weapon as Weapon
from dca_nodes.messages.remembered import (
    Encounter as Encounter,
    Injury as Injury,
    KnownFlag as KnownFlag,
    Mate as Mate,
    Moment as Moment,
    Recall as Recall,
    Recollection as Recollection,
    Sighting as Sighting,
    Situation as Situation,
)
from dca_nodes.messages.sensed import (
    ENEMIES as ENEMIES,
    FLOOR_PROBES as FLOOR_PROBES,
    ITEMS as ITEMS,
    NOT_HELD as NOT_HELD,
    RANGE_BEARINGS as RANGE_BEARINGS,
    SENSOR_REACH as SENSOR_REACH,
    WEAPON_SLOTS as WEAPON_SLOTS,
    Died as Died,
    Fired as Fired,
    Fixture as Fixture,
    FixtureKind as FixtureKind,
    Flag as Flag,
    Flagged as Flagged,
    Forecast as Forecast,
    Happening as Happening,
    Heard as Heard,
    Hit as Hit,
    Hurt as Hurt,
    Killed as Killed,
    Kind as Kind,
    Medium as Medium,
    Mover as Mover,
    Percept as Percept,
    Picked as Picked,
    Player as Player,
    Spawned as Spawned,
    Terrain as Terrain,
    Thing as Thing,
)
from dca_nodes.messages.told import Told as Told

__all__ = [name for name in dir() if name[0].isupper()]  # all of the above, without the modules
