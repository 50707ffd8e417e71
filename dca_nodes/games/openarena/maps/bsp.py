"""The map file: its lumps as arrays, checked so that no index in them can lead astray."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from dca_nodes import navigation
from dca_nodes.errors import BadInput
from dca_nodes.games.bsp import lumps
from dca_nodes.games.bsp.entities import BspEntity, EntityMap, parse_entities
from dca_nodes.games.bsp.lumps import MAX_COORDINATE, check, runs
from dca_nodes.games.openarena.maps import layout, rules, surfaces
from dca_nodes.games.openarena.maps.layout import HEADER, LUMPS, MARK, MAX_MAP_FILE_BYTES, VERSION
from dca_nodes.games.openarena.maps.solids import Brushes, are_opaque, joined, matter_of, sheets
from dca_nodes.games.openarena.maps.surfaces import Triangles
from dca_nodes.games.openarena.maps.triggers import Shape, hurting
from dca_nodes.messages.solids import STOPS_PLAYERS, STOPS_SHOTS
from dca_nodes.navigation import Box, Matter, Point, Pose, Solids
from dca_nodes.navigation.arrays import Array

ITEM = Box((-15.0, -15.0, -15.0), (15.0, 15.0, 15.0))
TANGIBLE = (
    *("func_bobbing", "func_button", "func_door", "func_pendulum", "func_plat", "func_rotating"),
    *("func_static", "func_train"),
)
"""The classes that the game gives a model to bump into."""
_SUSPENDED = 1  # a bit of an item's spawnflags
_LONGEST_ITEM_FALL = 4096.0


@dataclass(frozen=True, eq=False)
class Bsp(EntityMap):
    """A map. The arrays are read-only, with fields named as in `layout.LUMPS`."""

    shaders: Array
    planes: Array
    brushes: Array
    sides: Array
    surfaces: Array
    points: Array
    faces: Triangles
    patches: Triangles
    """As coarse as the server makes them."""

    def spawned(self, game_type: int) -> Self:
        """The map without the entities that a server with this `g_gametype` leaves out."""
        kept = tuple(it for it in self.entities if rules.is_spawned(it, game_type))
        return dataclasses.replace(self, entities=kept)

    @property
    def has_flags(self) -> bool:
        return all(map(self.spawned(rules.CAPTURE_THE_FLAG).find, rules.FLAGS.values()))

    def flag_bases(self) -> dict[str, Point]:
        """Where the "red" and the "blue" flag rest in capture the flag. Empty for a map without them."""
        if not self.has_flags:
            return {}
        bsp = self.spawned(rules.CAPTURE_THE_FLAG)
        return {side: bsp.resting_place(bsp.find(name)[0]) for side, name in rules.FLAGS.items()}

    def resting_place(self, item: BspEntity) -> Point:
        """The centre of an item once the game has dropped it to the floor."""
        x, y, z = item.origin
        if item.flags & _SUSPENDED:
            return item.origin
        return self._for_items.trace((x, y, z + 0.125), (x, y, z - _LONGEST_ITEM_FALL), ITEM, STOPS_SHOTS).end

    def deadly_zones(self) -> list[Box]:
        """The boxes of the triggers that hurt or kill, such as the void under a floating map."""
        return [shape.box for trigger, _ in hurting(self) for shape in self.shapes_of(trigger)]

    def shapes_of(self, trigger: BspEntity) -> list[Shape]:
        """The brushes that a trigger is made of, which need not fill its box."""
        first, count = self.models[["first_brush", "brushes"]][trigger.model or 0].tolist()
        planes, sides = self._planes_of(np.arange(first, first + count))
        planes[:, 3] += planes[:, :3] @ trigger.origin
        starts, shapes = np.cumsum(sides) - sides, []
        bounds = lumps.brush_bounds(planes, starts, sides).tolist()
        for (x0, y0, z0, x1, y1, z1), start, size in zip(bounds, starts, sides, strict=True):
            slanted = (it for it in planes[start : start + size].tolist() if max(map(abs, it[:3])) < 1)
            if x0 <= x1 and y0 <= y1 and z0 <= z1:
                shapes.append(Shape(Box((x0, y0, z0), (x1, y1, z1)), tuple(map(tuple, slanted))))
        return shapes

    def geometry(self) -> "navigation.Geometry":
        """Traces against this map, with each moving model where the map built it."""
        return navigation.Geometry(self.solids())

    def solids(self) -> Solids:
        """In game-neutral form. A last model, after the map's own, holds what stops only sight."""
        return joined([*self._tangible(), self._veils()], [*self._poses(), Pose()])

    def owners(self, what: str) -> Array:
        """The model that each "brush" or each "surface" belongs to, or -1."""
        plural = {"brush": "brushes", "surface": "surfaces"}[what]
        owners = np.full(len(getattr(self, plural)), -1, np.int32)
        model, members = runs(self.models[f"first_{what}"], self.models[plural])
        owners[members] = model
        return owners

    @cached_property
    def _for_items(self) -> "navigation.Geometry":
        return navigation.Geometry(joined(self._tangible(), self._poses()))

    def _poses(self) -> list[Pose | None]:
        poses: list[Pose | None] = [Pose(), *[None] * (len(self.models) - 1)]
        for entity in self.find_with_models(*TANGIBLE):
            poses[entity.model or 0] = Pose(entity.origin)
        return poses

    def _planes_of(self, brushes: Array) -> tuple[Array, Array]:
        count = self.brushes["sides"][brushes]
        planes = self.planes[self.sides["plane"][runs(self.brushes["first_side"][brushes], count)[1]]]
        return np.column_stack([planes["normal"], planes["distance"]]).astype(float), count

    def _has_side(self, of_shaders: Array) -> Array:
        return lumps.with_any_side(self.brushes, np.isin(self.sides["shader"], np.flatnonzero(of_shaders)))

    def _tangible(self) -> list[Brushes]:
        of_shader, owners = matter_of(self.shaders), self.owners("brush")
        matter = of_shader[self.brushes["shader"]]
        is_plain = ~self._has_side(self.shaders["flags"] & (layout.SKY | layout.UNDRAWN) == 0)
        is_sky = is_plain & self._has_side(self.shaders["flags"] & layout.SKY != 0)
        matter[is_sky & (matter & Matter.SOLID != 0)] |= Matter.SKY
        matter[is_plain & (matter & Matter.GLASS != 0)] |= Matter.FENCE  # Such glass cannot be seen.
        used = np.flatnonzero((matter != 0) & (owners >= 0) & (self.brushes["sides"] > 0))
        brushes = Brushes(*self._planes_of(used), matter[used], owners[used])
        corners, of_surface = self.patches
        matter = of_shader[self.surfaces["shader"][of_surface]] & STOPS_PLAYERS
        owners = self.owners("surface")[of_surface]
        is_used = (matter != 0) & (owners >= 0)
        return [brushes, sheets(corners[is_used], matter[is_used], owners[is_used], bevelled=True)]

    def _veils(self) -> Brushes:
        """What is drawn opaque with no solid behind it: statues, foliage, the top of lava."""
        shaders = self.shaders[self.surfaces["shader"]]
        is_loose = (self.surfaces["kind"] == layout.SOUP) | (shaders["contents"] & layout.SOLID == 0)
        hides = are_opaque(shaders) & is_loose & (self.owners("surface") == 0)
        corners = np.concatenate([it.corners[hides[it.surfaces]] for it in (self.faces, self.patches)])
        matter, model = np.full(len(corners), Matter.VEIL), np.full(len(corners), len(self.models))
        return sheets(corners, matter, model, bevelled=False)


def read_bsp(data: bytes, name: str = "the map") -> Bsp:
    """Read a map, or raise BadInput saying what is wrong with it. `name` is for that message."""
    if len(data) > MAX_MAP_FILE_BYTES:
        raise BadInput(f"{name} is over {MAX_MAP_FILE_BYTES:,} bytes, the limit for a map; use a smaller map")
    if data[:4] != MARK:
        raise BadInput(f"{name} is not an OpenArena map: it does not start with IBSP; use a compiled map")
    if len(data) >= 8 and (version := int.from_bytes(data[4:8], "little")) != VERSION:
        raise BadInput(f"{name} is IBSP version {version}, from another game; use an OpenArena map (46)")
    with lumps.explaining_faults(name):
        arrays = lumps.read_lumps(data, LUMPS, HEADER)
        drawn, points = arrays["surfaces"], arrays["vertices"]["position"]
        check("a vertex", points, -MAX_COORDINATE, MAX_COORDINATE)
        surfaces.check_surfaces(drawn, len(points), len(arrays["corners"]))
        bsp = Bsp(
            parse_entities(arrays["entity_bytes"].tobytes()),
            **{key: arrays[key] for key in ("models", "shaders", "planes", "brushes", "sides", "surfaces")},
            points=points,
            faces=surfaces.flat_triangles(drawn, points, arrays["corners"]),
            patches=surfaces.patch_triangles(drawn, points),
        )
        _check_references(bsp)
    return bsp


def shape_only(data: bytes, name: str = "the map") -> bytes:
    """The map, checked, without its lighting and visibility."""
    read_bsp(data, name)
    kept = [array.tobytes() for array in lumps.read_lumps(data, LUMPS, HEADER).values()]
    return lumps.packed(MARK, VERSION, kept + [b""] * layout.UNREAD_LUMPS)


def _check_references(bsp: Bsp) -> None:
    bsp.check_models()
    lumps.check_brushes(bsp.planes, bsp.brushes, bsp.sides)
    for what, plural, records in (("brush", "brushes", bsp.brushes), ("surface", "surfaces", bsp.surfaces)):
        check(f"a {what}'s shader", records["shader"], 0, len(bsp.shaders) - 1)
        first, count = bsp.models[f"first_{what}"].astype(int), bsp.models[plural]
        check(f"a model's list of {plural}", np.array([first, count, first + count]), 0, len(records))
        if count.sum() > len(records):
            raise ValueError(f"its models share their {plural}")
