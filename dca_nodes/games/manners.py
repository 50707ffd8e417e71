"""What the percept and effector of every game do alike, so that a mind meets the same world in each."""

from dca_nodes.messages import WEAPON_SLOTS, Percept, Vector

ENDLESS = 999
"""In `Player.shots`, a weapon that needs no ammunition."""
MAX_PITCH = 89.0
BLUR = 128


def blurred(position: Vector) -> Vector:
    """Roughly where a sound came from, as ears would tell."""
    x, y, z = position
    return (x // BLUR + 0.5) * BLUR, (y // BLUR + 0.5) * BLUR, (z // BLUR + 0.5) * BLUR


class Holster:
    """A change of weapon takes a while, and asking for it again within `patience` seconds is no help."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._asked: tuple[int, float] | None = None

    def draw(self, slot: int | None, now: Percept) -> int | None:
        """The slot to ask the game for, if any."""
        if slot is None or slot == now.me.weapon or not 0 <= slot < WEAPON_SLOTS or now.me.shots[slot] <= 0:
            return None
        if self._asked and self._asked[0] == slot and 0 <= now.time - self._asked[1] < self._patience:
            return None
        self._asked = slot, now.time
        return slot
