"""Which parts of a level have been looked at, and where to look next."""

from collections.abc import Sequence

import numpy as np

from dca_nodes.angles import direction
from dca_nodes.messages import Player, Vector
from dca_nodes.navigation import Navigator, Spot
from dca_nodes.navigation.arrays import Array
from dca_nodes.nodes.planner.knowledge import HALF_VIEW_ACROSS, HALF_VIEW_UP

LANDMARK_SPACING = 64
SIGHT_RANGE = 1200.0
RAYS_PER_FRAME = 160
ITEM_HEIGHT = -8.0
"""Of something lying on the floor, relative to a player who stands there."""
UNDERFOOT = 56.0
BLIND_RANGE = 200.0
"""With no geometry to tell what is hidden, only what is this near counts as seen."""
DISTRICT = 256
SECONDS_FOR_A_FULL_DISTRICT = 2.5
"""How much further it is worth going for a place where much is unseen than for a stray corner."""


class Exploration:
    """At first it checks landmarks, a sample of the nodes. If that finds nothing, it checks every node."""

    def __init__(self, navigator: Navigator, saved: bytes = b"") -> None:
        self._navigator = navigator
        router = navigator.router
        self._points = router.positions + np.array([0, 0, ITEM_HEIGHT])
        self._unseen = router.spots & (Spot.HARMFUL | Spot.ALOFT) == 0
        sinking = router.positions[router.targets] - router.positions[router.sources]
        over_deeper_water = router.sources[(sinking[:, 2] < -20) & ~sinking[:, :2].any(axis=1)]
        self._unseen[over_deeper_water[router.spots[over_deeper_water] & Spot.AFLOAT != 0]] = (
            False  # items sink
        )
        self._checked = np.zeros(len(self._points), bool)
        candidates = np.flatnonzero(self._unseen)
        first_in_cell = np.unique(_cells(self._points[candidates], LANDMARK_SPACING), return_index=True)[1]
        self._checked[candidates[first_in_cell]] = True
        self._district = np.unique(_cells(self._points, DISTRICT), return_inverse=True)[1]
        self._in_the_open = np.zeros(0, int)
        self._frame = 0
        if len(saved) == (len(self._points) + 7) // 8:
            self._unseen &= np.unpackbits(np.frombuffer(saved, np.uint8), count=len(self._points)) == 1

    def save(self) -> bytes:
        return np.packbits(self._unseen).tobytes()

    @property
    def share_seen(self) -> float:
        return 1 - int((self._unseen & self._checked).sum()) / max(1, int(self._checked.sum()))

    def is_unseen(self, node: int) -> bool:
        return bool(self._unseen[node])

    def give_up(self, node: int) -> None:
        self.assume_seen([self._navigator.router.position(node)])

    def assume_seen(self, places: Sequence[Vector]) -> None:
        for place in places:
            offsets = np.abs(self._points - place)
            self._unseen &= (offsets > (LANDMARK_SPACING, LANDMARK_SPACING, 40)).any(axis=1)

    def look(self, me: Player) -> None:
        """Tick off what is on the screen now, and note what a turn of the head would show."""
        nodes = np.flatnonzero(self._unseen & self._checked)
        offsets = self._points[nodes] - me.eye
        distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        geometry = self._navigator.geometry
        self._unseen[nodes[distances < (UNDERFOOT if geometry else BLIND_RANGE)]] = False
        if geometry is None:
            return
        chosen = np.flatnonzero((distances >= UNDERFOOT) & (distances < SIGHT_RANGE))
        turns = len(chosen) // RAYS_PER_FRAME + 1
        self._frame += 1
        chosen = chosen[self._frame % turns :: turns]
        chosen = chosen[geometry.cast(me.eye, self._points[nodes[chosen]])[0] == 1]
        axes = np.array(
            [direction(me.yaw, me.pitch), direction(me.yaw + 90), direction(me.yaw, me.pitch + 90)]
        )
        ahead, left, up = axes @ offsets[chosen].T
        on_screen = (np.abs(left) < ahead * _ACROSS) & (np.abs(up) < ahead * _UP)
        self._unseen[nodes[chosen[on_screen]]] = False
        self._in_the_open = nodes[chosen[~on_screen]]

    def worth_a_glance(self, me: Player) -> Vector | None:
        """The unseen place in the open that needs the least turn of the head."""
        if not len(self._in_the_open):
            return None
        offsets = self._points[self._in_the_open] - me.eye
        facing = offsets @ direction(me.yaw, me.pitch) / np.linalg.norm(offsets, axis=1)
        x, y, z = self._points[self._in_the_open[facing.argmax()]].tolist()
        return x, y, z

    def frontier(self) -> int | None:
        """The unseen node most worth going to, if any can be reached."""
        seconds = self._navigator.seconds_to_nodes()
        wanted = self._unseen & np.isfinite(seconds)
        nodes = np.flatnonzero(wanted & self._checked)
        if not len(nodes):
            nodes = np.flatnonzero(wanted)
            self._checked[nodes] = True
        if not len(nodes):
            return None
        districts = self._district[nodes]
        unseen_share = np.minimum(1, np.bincount(districts)[districts] / (DISTRICT / LANDMARK_SPACING) ** 2)
        costs = seconds[nodes] - SECONDS_FOR_A_FULL_DISTRICT * np.sqrt(unseen_share)
        costs[np.isin(nodes, self._in_the_open)] += SECONDS_FOR_A_FULL_DISTRICT  # a glance will do for these
        return int(nodes[costs.argmin()])


_ACROSS, _UP = np.tan(np.radians([HALF_VIEW_ACROSS, HALF_VIEW_UP]))


def _cells(points: Array, size: int) -> Array:
    """One number for each cube of a grid."""
    return np.asarray(np.floor(points / size).astype(np.int64) @ [1 << 40, 1 << 20, 1])
