"""The game-neutral vocabulary: what is sensed, remembered, proposed and done.

Lengths are in Quake units (a player is 56 tall and runs 300 a second), with z up and right-handed axes.
Angles are in degrees: yaw 0 faces +x and 90 faces +y, and positive pitch looks up. A bearing is a yaw
relative to the view, positive to the left. Times are game seconds since the level was entered.
"""

from enum import StrEnum
from typing import Final, Literal

import msgspec

import cams
from dca_nodes.navigation import Graph, Solids
from dca_nodes.navigation.movement import Stance as Stance

Vector = tuple[float, float, float]

WEAPON_SLOTS: Final = 10
NOT_HELD: Final = -1
"""In `Player.shots`, a weapon that the player does not have."""

SENSOR_REACH: Final = 1024.0
RANGE_BEARINGS: Final = (0, 20, -20, 45, -45, 90, -90, 135, -135, 180)
"""The directions of `Percept.ranges`."""
FLOOR_PROBES: Final = ((0, 48), (0, 112), (45, 64), (-45, 64), (90, 64), (-90, 64), (180, 64))
"""The (bearing, distance) of each spot in `Percept.drops` and `Percept.hazards`."""


class Part(msgspec.Struct, frozen=True, gc=False):
    """A piece of a message."""


# What is sensed


class Kind(StrEnum):
    GOAL = "goal"
    KEY = "key"
    HEALTH = "health"
    ARMOUR = "armour"
    WEAPON = "weapon"
    AMMO = "ammo"
    POWERUP = "powerup"
    MONSTER = "monster"
    PLAYER = "player"
    PROJECTILE = "projectile"
    CORPSE = "corpse"


ENEMIES: Final = frozenset({Kind.MONSTER, Kind.PLAYER})
ITEMS: Final = frozenset(
    {Kind.GOAL, Kind.KEY, Kind.HEALTH, Kind.ARMOUR, Kind.WEAPON, Kind.AMMO, Kind.POWERUP}
)


class Medium(StrEnum):
    AIR = "air"
    WATER = "water"
    HARMFUL = "harmful"


class Thing(Part, frozen=True):
    """Something in view."""

    id: int
    """The same while the thing exists; a game may then give it to another."""
    kind: Kind
    name: str
    """What it looks like, such as "blue key" or "soldier". A key has the same name in `Player.keys`."""
    position: Vector
    """Its centre: the point to aim at or walk to."""
    velocity: Vector = (0.0, 0.0, 0.0)
    """Zero until it has been in view for two frames."""
    yaw: float = 0.0
    slot: int | None = None
    """For a weapon, the slot that it fills."""


FixtureKind = Literal["door", "button", "lift", "ladder", "teleporter"]


class Fixture(Part, frozen=True, array_like=True):
    """A part of the level that a player passes, works or rides. Nothing says what it opens or leads to."""

    kind: FixtureKind
    position: Vector
    """Its centre as built, which stays the same while it moves."""


class Mover(Part, frozen=True):
    """A door, lift or button, displaced from where the map built it."""

    model: int
    offset: Vector
    angles: Vector = (0.0, 0.0, 0.0)


class Player(Part, frozen=True):
    """The bot's own state."""

    position: Vector
    """The centre of the body, 24 above the feet."""
    yaw: float = 0.0
    pitch: float = 0.0
    velocity: Vector = (0.0, 0.0, 0.0)
    eye_height: float = 22.0
    """Above `position`."""
    health: int = 100
    armour: int = 0
    on_ground: bool = True
    crouched: bool = False
    medium: Medium = Medium.AIR
    """What the waist is in; harmful as soon as the feet are in lava or slime."""
    weapon: int | None = None
    """The slot of the weapon in hand."""
    shots: tuple[int, ...] = (NOT_HELD,) * WEAPON_SLOTS
    """For each slot, how many times its weapon can fire, or `NOT_HELD`."""
    keys: tuple[str, ...] = ()
    score: int = 0

    @property
    def alive(self) -> bool:
        return self.health > 0

    @property
    def eye(self) -> Vector:
        x, y, z = self.position
        return x, y, z + self.eye_height

    def posed(self, stance: Stance) -> "Player":
        """The same player, moved."""
        return msgspec.structs.replace(
            self,
            position=stance.position,
            yaw=stance.yaw,
            pitch=stance.pitch,
            velocity=stance.velocity,
            eye_height=stance.eye_height,
            on_ground=stance.on_ground,
            crouched=stance.crouched,
        )


class Forecast(Part, frozen=True):
    """What a percept under delay rests on."""

    sure: Stance
    """The player after every move that the body has sent. Things are seen from here."""
    awaited: tuple[float, ...] = ()
    """The times of the earlier percepts whose actions have yet to reach the body, and will come first."""


class Percept(cams.Message):
    """All that a player could know from one frame.

    Under delay, the places of `me` and of `things` are those expected when this frame's action lands.
    """

    level: str
    """Tells one map from another, for memory and caches. It says nothing of what is in the map."""
    episode: int
    """Changes whenever a level is entered, even the same one again."""
    time: float
    me: Player
    period: float = 0.1
    """Game seconds until the next frame: how long an action will last."""
    things: tuple[Thing, ...] = ()
    """In the field of view with a clear line of sight, nearest first."""
    movers: tuple[Mover, ...] = ()
    ranges: tuple[float, ...] = (SENSOR_REACH,) * len(RANGE_BEARINGS)
    """The distance to whatever is too high to step onto, along each of `RANGE_BEARINGS`."""
    range_above: float = SENSOR_REACH
    """The distance straight ahead to whatever is too high to jump onto."""
    drops: tuple[float, ...] = (0.0,) * len(FLOOR_PROBES)
    """How far below the feet the floor is at each of `FLOOR_PROBES`: negative if higher, 0 behind a wall."""
    hazards: tuple[bool, ...] = (False,) * len(FLOOR_PROBES)
    """Whether the floor at each of `FLOOR_PROBES` lies under lava or slime."""
    fixtures: tuple[Fixture, ...] = ()
    """Those in view and within `SENSOR_REACH`, where the game shows them."""
    lead: float = 0.0
    """Game seconds from the frame until its action lands; 0 if that is before the next frame."""
    forecast: Forecast | None = None
    """None if `me` is just as the game reported."""

    @property
    def viewer(self) -> Player:
        """The player as it stood when `things` were seen: ask this, not `me`, what would have been seen."""
        return self.me.posed(self.forecast.sure) if self.forecast else self.me


class Spawned(cams.Event):
    """The player entered the level or came back to life."""

    time: float


class Died(cams.Event):
    time: float
    position: Vector


class Hurt(cams.Event):
    time: float
    amount: int
    """Health and armour lost."""
    position: Vector
    """Where the player was."""


class Picked(cams.Event):
    time: float
    kind: Kind
    name: str
    position: Vector


class Heard(cams.Event):
    time: float
    sound: str
    """One of "shot", "explosion", "pickup", "voice", "step" and "other"."""
    position: Vector
    """Roughly where it came from, as ears would tell."""


class Fired(cams.Event):
    """The player's own weapon went off."""

    time: float
    slot: int


class Hit(cams.Event):
    """One of the player's shots hurt an enemy."""

    time: float
    slot: int
    """The weapon that fired the shot, which need not be the one in hand by now."""
    fired_at: float
    """The time of the shot's `Fired`."""
    victim: int | None = None
    damage: int | None = None
    """None where the game does not report it."""


class Killed(cams.Event):
    """The player killed an enemy. `slot` and `fired_at` are those of the fatal shot, if it is known."""

    time: float
    slot: int | None = None
    fired_at: float | None = None
    victim: int | None = None


Happening = Spawned | Died | Hurt | Picked | Heard | Fired | Hit | Killed
"""The events of a frame. They reach a node before the `Percept` or `Situation` of that frame."""


class Terrain(cams.Retained):
    """Where a player can go in a level. It says nothing of where items and enemies are."""

    level: str
    """As in `Percept.level`: a terrain is of use only while the two agree."""
    graph: Graph
    solids: Solids | None = None
    """The level's shape, where the game gives it."""


# What is remembered


class Moment(Part, frozen=True, array_like=True):
    """What short-term memory keeps of an earlier percept."""

    time: float
    position: Vector
    yaw: float
    health: int


class Sighting(Part, frozen=True):
    thing: Thing
    time: float


class Situation(cams.Message):
    """The newest percept with short-term memory: what a decider acts on."""

    now: Percept
    trail: tuple[Moment, ...] = ()
    """The last few seconds of this life, oldest first, ending with the present."""
    remembered: tuple[Sighting, ...] = ()
    """Enemies and items that were in view lately and are not now, as last seen."""
    heard: tuple[Heard, ...] = ()
    """The latest sounds, oldest first."""
    last_hurt: Hurt | None = None


class Recall(cams.Event):
    """Asks long-term memory what it knows of a level."""

    level: str


class Injury(Part, frozen=True):
    position: Vector
    amount: int
    """All that was lost near here, over every visit."""
    deaths: int = 0


class Recollection(cams.Event):
    """Long-term memory's answer to a `Recall`."""

    level: str
    explored: tuple[Vector, ...] = ()
    """Places where the player has stood, about 64 units apart."""
    things: tuple[Thing, ...] = ()
    """Items and monsters, where they were first seen. Their ids mean nothing now."""
    injuries: tuple[Injury, ...] = ()


# What is proposed and done


class Move(Part, frozen=True):
    """What the legs do. The direction is in the world, so it holds whoever turns the head."""

    yaw: float = 0.0
    speed: float = 1.0
    """From 0, standing, to 1, running."""
    rise: int = 0
    """1 jumps, swims up or climbs; -1 crouches or dives."""


STAND: Final = Move(speed=0.0)


class Look(Part, frozen=True):
    yaw: float
    pitch: float = 0.0


class Proposal(cams.Message):
    """A decider's wish for some parts of the body. None leaves a part to other deciders."""

    layer: str
    """The layer, goal or behaviour that made it."""
    move: Move | None = None
    look: Look | None = None
    trigger: bool | None = None
    """Fires; when dead, asks to respawn."""
    weapon: int | None = None
    why: str = ""
    route: tuple[Vector, ...] = ()
    """The next few points that the decider means to pass, for people who watch."""


class Action(cams.Message):
    """What the body is to do for one tick. A `look` or `weapon` of None keeps the present one."""

    move: Move = STAND
    look: Look | None = None
    trigger: bool = False
    weapon: int | None = None
    winners: dict[str, str] = msgspec.field(default_factory=dict)
    """For each of "move", "look", "trigger" and "weapon" that was proposed, the node that won it."""
    layer: str = ""
    """With `why` and `route`, from the proposal that won the legs, or else the first that won a part."""
    why: str = ""
    route: tuple[Vector, ...] = ()


class Moved(cams.Event):
    """The body has passed a tick's action to the game."""

    tick: int | None = None
    """The tick whose action it was."""
    age: float = 0.0
    """Game seconds from that tick's frame to the newest that the body had."""
