"""The ring network's outputs: a direction relative to the view, and five choices of how to go there."""

import math
from collections.abc import Sequence

import numpy as np

from dca_nodes.angles import wrap
from dca_nodes.learning.bpnn import Examples
from dca_nodes.messages import Action, Look, Move, Physique, Situation, Vector
from dca_nodes.navigation.steering import velocity_after
from dca_nodes.nodes.bpnn.surroundings import DIRECTIONS
from dca_nodes.skills.aiming import MUZZLE_DROP, Aim
from dca_nodes.skills.targets import heard_attacker, lost_enemy

STEP = 360 / DIRECTIONS
SPEEDS = (0.0, 0.5, 1.0)
RISES = (0, 1, -1)
PITCHES = (0.0, 20.0, 45.0, -20.0, -45.0)
GAZES = ("ahead", "enemy", "still", "left", "right")
"""Along the move, at the enemy, as before, or turning."""
TRIGGERS = (False, True)
CHOICES = {"speed": SPEEDS, "rise": RISES, "pitch": PITCHES, "gaze": GAZES, "trigger": TRIGGERS}

TURN_RATE = 720.0
GLANCE_RATE = 150.0
TRAINED_BODY = Physique()
"""The movement that the networks learned with. It scales their inputs, so it stays the same in any game."""
RUN_SPEED = TRAINED_BODY.speed

_AIM = Aim(TURN_RATE)
_GAZE = list(CHOICES).index("gaze")
_MIRRORED_GAZES = np.array([GAZES.index({"left": "right", "right": "left"}.get(it, it)) for it in GAZES])
_MIRRORED_RING = -np.arange(DIRECTIONS) % DIRECTIONS


def encode(seen: Situation, action: Action) -> tuple[float, list[int]]:
    """The direction, in steps round the ring, and the options that come nearest to an action."""
    me, move = seen.now.me, action.move
    look = action.look or Look(me.yaw, me.pitch)
    speed = _nearest(SPEEDS, move.speed)
    move = move if speed else Move(me.yaw, 0.0)
    gazes = [abs(wrap(_look(seen, gaze, move, 0.0).yaw - look.yaw)) for gaze in GAZES]
    gaze = GAZES.index("enemy") if action.trigger and enemy(seen) else _nearest(gazes, 0.0)
    pitch = 0 if GAZES[gaze] == "enemy" else _nearest(PITCHES, look.pitch)
    rise = _nearest(RISES, action.move.rise)
    return (move.yaw - me.yaw) % 360 / STEP, [speed, rise, pitch, gaze, action.trigger]


def decode(seen: Situation, chosen: Sequence[int]) -> Action:
    step, speed, rise, pitch, gaze, trigger = chosen
    move = Move(wrap(seen.now.me.yaw + step * STEP), SPEEDS[speed], RISES[rise])
    return Action(move, _look(seen, GAZES[gaze], move, PITCHES[pitch]), TRIGGERS[trigger])


def mirrored(examples: Examples) -> Examples:
    """The same play with left and right exchanged. No input has a sign that tells left from right."""
    manner = examples.manner.copy()
    manner[:, _GAZE] = _MIRRORED_GAZES[manner[:, _GAZE]]
    return Examples(examples.ring[:, _MIRRORED_RING], examples.own, -examples.direction % DIRECTIONS, manner)


def enemy(seen: Situation) -> Vector | None:
    """The nearest in view, or else one that has just hurt the player audibly or just left the view."""
    in_view = seen.now.enemies
    return in_view[0].position if in_view else heard_attacker(seen) or lost_enemy(seen)


def _look(seen: Situation, gaze: str, move: Move, pitch: float) -> Look:
    me, period = seen.now.me, seen.now.period
    yaw = move.yaw
    if gaze == "enemy" and (target := enemy(seen)):
        # A shot leaves from where this frame's move ends.
        (x, y, z), (dx, dy) = me.eye, velocity_after(TRAINED_BODY, me, move)
        return _AIM.at(seen.now, (x + dx * period, y + dy * period, z - MUZZLE_DROP), target)[0]
    if gaze in ("still", "left", "right"):
        yaw = me.yaw + {"still": 0, "left": 1, "right": -1}[gaze] * GLANCE_RATE * period
    return _AIM.turn(seen.now, yaw, pitch)


def _nearest(options: Sequence[float], value: float) -> int:
    """The first, of those that are as near as makes no difference."""
    return min(range(len(options)), key=lambda index: math.floor(abs(options[index] - value) * 1000))
