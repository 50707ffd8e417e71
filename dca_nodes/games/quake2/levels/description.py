"""Describing a level: carve rooms out of solid rock, then furnish them."""

import difflib
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from dca_nodes.errors import BadInput
from dca_nodes.games.features import Feature
from dca_nodes.games.shapes import Box, Heading, Spot

from .bsp_writer import write_bsp
from .entities import ITEMS, MONSTERS, Entity
from .map_source import write_map
from .partition import Contents, Fill, Partition
from .transitions import find_transitions, reach, reachable

STYLES = ("base", "brick", "stone", "tech", "rust", "moss")
STEP = 16
HEADROOM = 128
WORLD_LIMIT = 4000
MOST_ENTITIES = 100  # More would overflow a frame's datagram, and the server would drop it.
MOST_SHAPES = 2000

_LIQUIDS = {"water": Contents.WATER, "slime": Contents.SLIME, "lava": Contents.LAVA}
_ORIGIN_HEIGHT = 24
_AMBUSH = 1  # The monster wakes on sight, and not at every shot fired elsewhere in the level.
_UP = -1
_FOREVER = -1


class Level:
    """A level, built up call by call. Each shape replaces whatever was in its box before.

    Coordinates are whole Quake units. A player is 32 wide and 56 tall (28 when crouching),
    walks up steps of 18 and jumps on to ledges of 32.
    """

    def __init__(
        self, name: str, title: str = "", *, ideas: Collection[str] = (), time_limit: float = 120
    ) -> None:
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,31}", name):
            raise BadInput(f"{name!r} cannot name a level; use up to 32 lower-case letters, digits, _ and -")
        if not re.fullmatch(r"[ -~]{0,60}", title) or set(title) & set('"\\'):
            raise BadInput(f'{title!r} cannot be a title; use up to 60 ASCII characters, without " or \\')
        if not time_limit > 0:
            raise BadInput(f"the time limit is {time_limit}; give a positive number of seconds")
        self.name = name
        self.title = title or name
        self.ideas = tuple(ideas)
        """What the level asks of a player, such as "doors" or "lava"."""
        self.time_limit = time_limit
        """Seconds of game time."""
        self.features: list[Feature] = []
        self._fills: list[Fill] = []
        self._entities: list[Entity] = []
        self._ids: Counter[str] = Counter()
        self._partition: Partition | None = None
        self._entity("worldspawn", message=self.title)

    def room(self, box: Box, style: str | None = None) -> None:
        """Carve out open space. Rooms that touch or overlap are joined."""
        self._fill(box, Contents.AIR, style=style and known(style, STYLES, "style"))

    def wall(self, box: Box) -> None:
        """Put rock back. It looks like the room around it."""
        self._fill(box, Contents.SOLID)

    def block(self, box: Box) -> None:
        """A solid that stands out from the room, such as a pillar or a platform."""
        self._fill(box, Contents.SOLID, f"{self._style_at(box)}_block")

    def crate(self, box: Box) -> None:
        self._fill(box, Contents.SOLID, "crate")

    def stairs(self, box: Box, rises: Heading) -> None:
        """Steps from the bottom of the box to its top."""
        box, rises = _checked(box), _heading(rises)
        steps, run = -(-box.size(2) // STEP), box.size(rises.axis)
        if run < 8 * steps:
            raise BadInput(f"the stairs in {box} are too steep; make them at least {8 * steps} long")
        foot = box.side(rises.opposite)
        for step in range(steps):
            near, far = (foot + rises.sign * (run * edge // steps) for edge in (step, step + 1))
            top = min(box.z0 + STEP * (step + 1), box.z1)
            self.block(box.spanning(rises.axis, near, far).spanning(2, box.z0, top))

    def ramp(self, box: Box, rises: Heading) -> None:
        """A slope from the bottom of the box to its top. A player slides off one steeper than 45°."""
        self._fill(box, Contents.SOLID, f"{self._style_at(box)}_block", rises=_heading(rises))

    def pool(self, box: Box, liquid: str = "water") -> None:
        """Fill a box with water, slime or lava."""
        self._fill(box, _LIQUIDS[known(liquid, _LIQUIDS, "liquid")], liquid)

    def ladder(self, box: Box, facing: Heading) -> Feature:
        """A thin slab to climb while `facing` it. Carves the space in front of it and above it."""
        box, facing = _checked(box), _heading(facing)
        front = box.side(facing.opposite) - facing.sign * 32
        shaft = box.spanning(facing.axis, front, box.side(facing)).spanning(2, box.z0, box.z1 + HEADROOM)
        ladder = self._gate("ladder", shaft)
        self._fill(box, Contents.LADDER, "ladder")
        return ladder

    def lift(self, box: Box) -> Feature:
        """A platform that carries a player from the bottom of the box to its top. Carves its shaft."""
        box = _checked(box)
        if box.size(2) <= STEP or min(box.size(0), box.size(1)) < 64:
            raise BadInput(f"the lift in {box} is too small; make it at least 64 by 64, and over {STEP} high")
        self._entity("func_plat", box, "lift", height=box.size(2) - 8)
        return self._gate("lift", box.spanning(2, box.z0, box.z1 + HEADROOM))

    def door(self, box: Box, opened_by: Feature | None = None) -> Feature:
        """A door that slides up: on approach, or for good once its button is pressed or its key brought."""
        box = _checked(box)
        if opened_by is None:
            self._entity("func_door", box, "door", angle=_UP, speed=300)
            return self._gate("door", box)
        if opened_by not in self.features or opened_by.kind not in ("button", "key"):
            raise BadInput(f"{opened_by.id} cannot open a door; pass one of this level's buttons or keys")
        texture = "door_barred"
        if opened_by.kind == "key":
            if any(feature.needs == opened_by.id for feature in self.features):
                raise BadInput(f"{opened_by.id} is used up by another door; give each door a key of its own")
            key, lock = opened_by.id.rpartition("-")[0], f"{opened_by.id}-lock"
            self._entity("trigger_multiple", box.grown(48), "trigger", target=lock)
            self._entity(
                "trigger_key", at=box.centre, targetname=lock, item=ITEMS[key][1], target=opened_by.id
            )
            texture = f"door_{key.removesuffix('_key')}"
        self._entity("func_door", box, texture, angle=_UP, speed=300, wait=_FOREVER, targetname=opened_by.id)
        return self._gate("door", box, needs=opened_by.id)

    def button(self, at: Spot, facing: Heading) -> Feature:
        """A button on the wall that a player meets at `at` while `facing` it. Pass it to `door`."""
        _check_coordinates(at, 3)
        facing = _heading(facing)
        wall = at[facing.axis]
        box = Box.around(at, 24, 64).spanning(facing.axis, wall, wall - facing.sign * 12)
        box = _checked(box.spanning(2, at[2] + 20, at[2] + 68))
        button = self._feature("button", "button", box.centre, reach(box))
        self._entity("func_button", box, "button", angle=facing.value, wait=_FOREVER, target=button.id)
        return button

    def teleporter(self, at: Spot, to: Spot, facing: int = 0) -> Feature:
        """A pad that sends a player one way, to arrive with the yaw `facing`."""
        # No frame shows a player on the pad, so its box also covers the last stride towards it.
        box = reach(Box.around(at, 8, 48), margin=34)
        pad = self._feature("teleporter", "teleporter", _origin(at), box, leads_to=_origin(to))
        self._entity("misc_teleporter", at=pad.position, target=pad.id)
        self._entity("misc_teleporter_dest", at=_origin(to), targetname=pad.id, angle=int(facing))
        return pad

    def start(self, at: Spot, facing: int = 0) -> Feature:
        """Where a player appears. The first serves a single player; a deathmatch uses them all."""
        if not self._ids["start"]:
            self._entity("info_player_start", at=_origin(at), angle=int(facing))
        self._entity("info_player_deathmatch", at=_origin(at), angle=int(facing))
        return self._feature("start", "start", _origin(at), reach(Box.around(at, 16, 56)))

    def item(self, name: str, at: Spot) -> Feature:
        """Something to pick up, such as "cd", "blue_key", "medkit" or "railgun"."""
        kind, classname = ITEMS[known(name, ITEMS, "item")]
        self._entity(classname, at=_origin(at, 16))
        return self._feature(name, kind, _origin(at, 16), reach(Box.around(at, 15, 30)))

    def monster(self, name: str, at: Spot, facing: int = 0) -> Feature:
        """A monster that waits until it sees the player. Its feature is the place where it waits."""
        classname = MONSTERS[known(name, MONSTERS, "monster")]
        self._entity(classname, at=_origin(at, _ORIGIN_HEIGHT + 1), angle=int(facing), spawnflags=_AMBUSH)
        return self._feature(name, "monster", _origin(at), reach(Box.around(at, 16, 56)))

    @property
    def partition(self) -> Partition:
        if not self._fills:
            raise BadInput(f"the level {self.name} is solid rock; carve a room in it")
        self._partition = self._partition or Partition(self._fills)
        return self._partition

    @property
    def transitions(self) -> list[tuple[str, str]]:
        """Each pair of feature ids that a player can touch one after the other."""
        return find_transitions(self.partition, self.features)

    def bsp(self) -> bytes:
        """The level as an IBSP 38 file. Refuses one with anything buried or shut away."""
        self._check()
        return write_bsp(self.partition, self._entities)

    def map_source(self) -> str:
        """The level as a `.map` file, for level editors."""
        return write_map(self.partition, self._entities)

    def _check(self) -> None:
        if not self._ids["start"]:
            raise BadInput(f"the level {self.name} has nowhere to begin; add a start")
        for feature in self.features:
            if feature.kind in ("door", "lift", "ladder"):
                continue
            radius = 0 if feature.kind == "button" else 15
            for x, y, z in filter(None, (feature.position, feature.leads_to)):
                corners = [(x + dx, y + dy, z) for dx in (-radius, radius) for dy in (-radius, radius)]
                if any(self.partition.cell_at(corner).solid for corner in corners):
                    raise BadInput(
                        f"{feature.id} of {self.name} is in a wall at {x, y, z}; move it into a room"
                    )
        reached = reachable(self.features, self.transitions)
        for feature in self.features:
            if feature.kind == "goal" and feature.id not in reached:
                raise BadInput(
                    f"no way leads to the CD of {self.name}; join its room to the start's, "
                    "and keep each key and button on the near side of its door"
                )

    def _style_at(self, box: Box) -> str:
        around = _checked(box).grown(1, 1)
        return next((fill.style for fill in reversed(self._fills) if fill.box.overlaps(around)), STYLES[0])

    def _fill(
        self,
        box: Box,
        contents: Contents,
        texture: str = "",
        *,
        style: str | None = None,
        rises: Heading | None = None,
    ) -> None:
        if len(self._fills) >= MOST_SHAPES:
            raise BadInput(f"the level {self.name} has over {MOST_SHAPES} shapes; simplify it")
        self._fills.append(Fill(_checked(box), contents, style or self._style_at(box), texture, rises))
        self._partition = None

    def _gate(self, kind: str, box: Box, needs: str | None = None) -> Feature:
        x, y, _ = box.centre
        gate = self._feature(kind, kind, (x, y, box.z0 + _ORIGIN_HEIGHT), reach(box), needs=needs)
        self.room(box)
        self._fills[-1] = replace(self._fills[-1], gate=gate.id)
        return gate

    def _feature(
        self,
        name: str,
        kind: str,
        position: Spot,
        box: Box,
        *,
        needs: str | None = None,
        leads_to: Spot | None = None,
    ) -> Feature:
        self._ids[name] += 1
        self.features.append(Feature(f"{name}-{self._ids[name]}", kind, position, box, needs, leads_to))
        return self.features[-1]

    def _entity(
        self,
        classname: str,
        box: Box | None = None,
        texture: str = "",
        at: Spot | None = None,
        **keys: str | int,
    ) -> None:
        if len(self._entities) > MOST_ENTITIES:
            raise BadInput(
                f"the level {self.name} has over {MOST_ENTITIES} entities; remove some things from it"
            )
        place = {"origin": " ".join(map(str, at))} if at else {}
        text = {key: str(value) for key, value in keys.items()}
        self._entities.append(Entity({"classname": classname, **place, **text}, box, texture))


def _origin(spot: Spot, height: int = _ORIGIN_HEIGHT) -> Spot:
    _check_coordinates(spot, 3)
    return spot[0], spot[1], spot[2] + height


def _checked(box: Box) -> Box:
    _check_coordinates(box, 6)
    box = Box(*box)
    if box.x0 >= box.x1 or box.y0 >= box.y1 or box.z0 >= box.z1:
        raise BadInput(f"{box} is empty; give its low corner first and then its high corner")
    return box


def _heading(value: Heading) -> Heading:
    try:
        return Heading(value)
    except ValueError:
        raise BadInput(f"{value!r} is not a heading; use Heading.EAST, NORTH, WEST or SOUTH") from None


def _check_coordinates(values: tuple[int, ...], count: int) -> None:
    if len(values) != count or not all(
        isinstance(value, int) and abs(value) <= WORLD_LIMIT for value in values
    ):
        raise BadInput(
            f"{values} is not a place in a level; give {count} whole numbers within ±{WORLD_LIMIT}"
        )


def known(name: str, names: Collection[str], what: str) -> str:
    if name not in names:
        nearest = difflib.get_close_matches(name.lower(), names, n=1)
        hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(names)}"
        raise BadInput(f"there is no {what} {name!r}; {hint}")
    return name
