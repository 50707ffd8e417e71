"""A player's view of a level, and of what a percept holds."""

import math
import operator
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from dca_nodes.angles import FIELD_OF_VIEW, SCREEN_SHAPE
from dca_nodes.errors import BadInput
from dca_nodes.messages import Percept, Player
from dca_nodes.messages.base import ZERO
from dca_nodes.messages.solids import Solids
from dca_nodes.navigation.arrays import Array
from dca_nodes.vision import _drawing, _images
from dca_nodes.vision._drawing import AS_BUILT, PLACING_COLUMNS, SEEN_THROUGH, Canvas
from dca_nodes.vision._faces import MAX_CORNERS
from dca_nodes.vision._lanes import LANES
from dca_nodes.vision.figures import LABEL_OF
from dca_nodes.vision.labels import Label
from dca_nodes.vision.scenery import scenery_of

MIN_SIDE, MAX_SIDE = 8, 4096
NARROWEST, WIDEST = 10.0, 170.0


class View:
    """The images of one percept, top row first. They are the caller's own, to keep or to change."""

    def __init__(self, depth: Array, labels: Array, camera: "Camera", scene: Array) -> None:
        self.depth = depth
        """(height, width) uint8: 4 times the square root of the distance ahead. 255 is far, or nothing."""
        self.labels = labels
        """(height, width) uint8: the `Label` of each pixel."""
        self._camera, self._scene = camera, scene

    @cached_property
    def picture(self) -> Array:
        """(height, width, 3) uint8: red, green and blue. It is made when first asked for."""
        return self._camera._picture(self._scene)


class Camera:
    """Draws percepts of one level. It remembers nothing of earlier ones, and is for one thread at a time.

    `size` is the width and the height. Whatever their ratio, the images span the percept's whole view:
    `field_of_view` degrees across a 16:9 screen, as in the percept node's setting of that name.
    """

    def __init__(
        self, solids: Solids | None, size: tuple[int, int] = (160, 120), field_of_view: float = FIELD_OF_VIEW
    ) -> None:
        self.size = width, height = checked_size(size)
        if not (isinstance(field_of_view, int | float) and NARROWEST <= field_of_view <= WIDEST):
            raise BadInput(
                f"a field of view is {NARROWEST:.0f} to {WIDEST:.0f} degrees, not {field_of_view!r}"
            )
        if not isinstance(solids, Solids):
            given = "this game gives none" if solids is None else f"a {type(solids).__name__} will not do"
            raise BadInput(
                f"a camera needs a level's shape, and {given}; use Terrain.solids of a game with maps"
            )
        self._scenery = scenery = scenery_of(solids)
        spread = math.tan(math.radians(field_of_view / 2))
        padded = height, -(-width // LANES) * LANES
        self._canvas = Canvas(
            _aligned(padded, np.float32),
            _aligned(padded, np.int32),
            np.zeros((2, MAX_CORNERS, 3)),
            np.zeros((2, height), np.int64),
            np.zeros(len(scenery.shapes.faces) + 1, np.int64),
            np.zeros(width, np.int32),
            np.array([width, height, width / 2 / spread, height / 2 / (spread * SCREEN_SHAPE)]),
        )
        self._fixed = {how: (root, *ZERO, *ZERO, how) for how, root in scenery.fixed.items()}
        self._drawn: Array | None = None

    def see(self, percept: Percept) -> View:
        """The view from the eye of `percept.viewer`."""
        scene = self._scene_of(percept)
        self._draw(scene)
        nearness, paints = self._canvas[:2]
        depth, labels = np.empty(paints.shape, np.uint8), np.empty(paints.shape, np.uint8)
        _images.develop(nearness.ravel(), paints.ravel(), depth.ravel(), labels.ravel())
        if (width := self.size[0]) % LANES:
            depth, labels = depth[:, :width].copy(), labels[:, :width].copy()
        return View(depth, labels, self, scene)

    def _scene_of(self, percept: Percept) -> Array:
        """The eye, and then what to draw in order. Things come before liquids and glass, to show through."""
        me, figures = percept.viewer, self._scenery.figures
        rows: list[float] = [0.0, *me.eye, me.pitch, me.yaw, 0.0, 0.0]
        self._add_level(rows, percept, AS_BUILT)
        for thing in percept.things:
            label = LABEL_OF[thing.kind]
            rows += (figures[label], *thing.position, 0.0, thing.yaw, 0.0, label)
        for thing in percept.friends:
            rows += (figures[Label.FRIEND], *thing.position, 0.0, thing.yaw, 0.0, Label.FRIEND)
        for flag in percept.flags:
            if flag.position is not None and (flag.carrier is None or flag.carrier != me.id):
                label = Label.OWN_FLAG if flag.team == me.team else Label.OTHER_FLAG
                rows += (figures[label], *flag.position, *ZERO, label)
        self._add_level(rows, percept, SEEN_THROUGH)
        return np.array(rows, np.float64).reshape(-1, PLACING_COLUMNS)

    def _add_level(self, rows: list[float], percept: Percept, how: int) -> None:
        rows += self._fixed.get(how, ())
        if roots := self._scenery.movers[how]:
            for mover in percept.movers:
                if mover.model in roots:
                    rows += (roots[mover.model], *mover.offset, *mover.angles, how)

    def _draw(self, scene: Array) -> None:
        if not _drawing.draw(self._scenery.shapes, self._canvas, scene):
            raise BadInput(
                "the percept cannot be drawn: a position or an angle in it is not a number "
                f"within ±{_drawing.FURTHEST:,.0f}; mend what made it"
            )
        self._drawn = scene

    def _picture(self, scene: Array) -> Array:
        if scene is not self._drawn:
            self._draw(scene)
        picture = np.empty((self.size[1], self.size[0], 3), np.uint8)
        _images.shade(self._canvas, scene, _images.COLOURS, picture)
        return picture


def checked_size(size: Sequence[int]) -> tuple[int, int]:
    """Raises `BadInput` unless a camera can have this size."""
    try:
        width, height = map(operator.index, size)
    except (TypeError, ValueError):
        width = height = 0
    if not (MIN_SIDE <= width <= MAX_SIDE and MIN_SIDE <= height <= MAX_SIDE):
        raise BadInput(
            f"an image's size is a width and a height, each a whole number from {MIN_SIDE} to {MAX_SIDE}, "
            f"such as (160, 120); not {size!r}"
        )
    return width, height


def warm_up() -> None:
    """Compile all that a `Camera` uses, or load it from disk: seconds at first, then a fraction of one."""
    _ = Camera(Solids.of_boxes([])).see(Percept("", 0, 0.0, Player(ZERO))).picture


def _aligned(shape: tuple[int, int], dtype: type[np.generic]) -> Array:
    """An array whose blocks of lanes each lie within a cache line."""
    size = shape[0] * shape[1]
    room = np.zeros(size + LANES, dtype)
    start = -room.ctypes.data // room.itemsize % LANES
    return room[start : start + size].reshape(shape)
