"""The paper's 29 input bits and 17 action bits. It gives their number and not their layout, which is ours."""

from collections.abc import Collection

import numpy as np

from dca_nodes.angles import direction, wrap, yaw_to
from dca_nodes.learning.bpnn.paper import Floats
from dca_nodes.messages import STAND, Action, Look, Move, Player

PLACE_BITS, HEADING_BITS = 10, 9
INPUTS = 2 * PLACE_BITS + HEADING_BITS
PLACE_STEP = 8
"""With ten bits, this covers the 8,192 units of a Quake map."""

ACTIONS = (
    *("forward", "back", "step left", "step right", "walk", "wait"),
    *("turn left", "turn right", "spin left", "spin right"),
    *("look up", "look down", "look level"),
    *("jump", "crouch", "fire", "change weapon"),
)
TURNS = {"turn left": 150.0, "turn right": -150.0, "spin left": 600.0, "spin right": -600.0}
"""Degrees a second."""
PITCHES = {"look up": 30.0, "look down": -30.0, "look level": 0.0}
WALKING = 0.5
_EIGHTH_OF_A_TURN = 0.38
"""The sine of 22.5 degrees: a move this far to one side of the view needs that side's key."""


def input_bits(me: Player) -> Floats:
    """x, y and the heading in whole degrees, each in binary with its highest bit first."""
    x, y = (int(it // PLACE_STEP + 2 ** (PLACE_BITS - 1)) % 2**PLACE_BITS for it in me.position[:2])
    code = (x << PLACE_BITS | y) << HEADING_BITS | round(me.yaw) % 360
    return np.asarray(code >> np.arange(INPUTS - 1, -1, -1) & 1, np.float32)


def action_bits(me: Player, action: Action, period: float) -> Floats:
    move, look = action.move, action.look or Look(me.yaw, me.pitch)
    ahead, left, _ = direction(move.yaw - look.yaw)
    moving = move.speed > WALKING / 2
    turn_rate = wrap(look.yaw - me.yaw) / period
    turns = {"": 0.0} | TURNS
    pitch_before, pitch_after = (
        min(PITCHES, key=lambda it: abs(PITCHES[it] - p)) for p in (me.pitch, look.pitch)
    )
    done = {
        "forward": moving and ahead > _EIGHTH_OF_A_TURN,
        "back": moving and ahead < -_EIGHTH_OF_A_TURN,
        "step left": moving and left > _EIGHTH_OF_A_TURN,
        "step right": moving and left < -_EIGHTH_OF_A_TURN,
        "walk": moving and move.speed < (1 + WALKING) / 2,
        "wait": not moving,
        min(turns, key=lambda it: abs(turns[it] - turn_rate)): True,
        pitch_after: pitch_after != pitch_before,
        "jump": move.rise > 0,
        "crouch": move.rise < 0,
        "fire": action.trigger,
        "change weapon": action.weapon not in (None, me.weapon),
    }
    return np.array([done.get(name, False) for name in ACTIONS], np.float32)


def perform(me: Player, names: Collection[str], period: float) -> Action:
    """The actions at once, as keys would give them: opposites cancel."""

    def balance(one: str, other: str) -> int:
        return (one in names) - (other in names)

    yaw = wrap(me.yaw + period * sum(rate for name, rate in TURNS.items() if name in names))
    pitch = next((pitch for name, pitch in PITCHES.items() if name in names), me.pitch)
    keys = balance("forward", "back"), balance("step left", "step right")
    speed = STAND.speed if keys == (0, 0) or "wait" in names else WALKING if "walk" in names else 1.0
    move = Move(wrap(yaw + yaw_to((0, 0), keys)), speed, balance("jump", "crouch"))
    weapon = _next_weapon(me) if "change weapon" in names else None
    return Action(move, Look(yaw, pitch), "fire" in names, weapon)


def _next_weapon(me: Player) -> int | None:
    following = (((me.weapon or 0) + step) % len(me.shots) for step in range(1, len(me.shots)))
    return next((slot for slot in following if me.shots[slot] > 0), None)
