"""The ring network's outputs: a direction relative to the view, and five choices of how to go there."""

import math
from collections.abc import Sequence

import numpy as np

from dca_nodes.angles import direction, pitch_to, turn_towards, wrap, yaw_to
from dca_nodes.learning.bpnn import Examples
from dca_nodes.messages import ENEMIES, Action, Look, Move, Player, Situation, Vector
from dca_nodes.nodes.bpnn.surroundings import DIRECTIONS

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
ALERT_SECONDS = 1.0
RUN_SPEED = 300.0
COASTING = 0.4
"""The share of its speed that a body on the ground keeps from one frame to the next."""
MUZZLE_DROP = 8.0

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
    return (move.yaw - me.yaw) % 360 / STEP, [
        speed,
        _nearest(RISES, action.move.rise),
        pitch,
        gaze,
        action.trigger,
    ]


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
    if in_view := next((thing for thing in seen.now.things if thing.kind in ENEMIES), None):
        return in_view.position
    since = seen.now.time - ALERT_SECONDS
    places = [it.thing.position for it in seen.remembered if it.thing.kind in ENEMIES and it.time >= since]
    if seen.last_hurt and seen.last_hurt.time >= since:
        places += [it.position for it in seen.heard if it.time >= since and it.sound in ("shot", "voice")]
    return places[-1] if places else None


def velocity_after(me: Player, move: Move) -> tuple[float, float]:
    """Roughly the level velocity that a move leads to."""
    if not me.on_ground:
        return me.velocity[0], me.velocity[1]
    x, y = me.velocity[0] * COASTING, me.velocity[1] * COASTING
    dx, dy, _ = direction(move.yaw)
    push = max(0.0, move.speed * RUN_SPEED - max(0.0, x * dx + y * dy))
    return x + push * dx, y + push * dy


def _look(seen: Situation, gaze: str, move: Move, pitch: float) -> Look:
    me, period = seen.now.me, seen.now.period
    yaw = move.yaw
    if gaze == "enemy" and (target := enemy(seen)):
        # A shot leaves from where this frame's move ends.
        (x, y, z), (dx, dy) = me.eye, velocity_after(me, move)
        muzzle = (x + dx * period, y + dy * period, z - MUZZLE_DROP)
        yaw, pitch = yaw_to(muzzle, target), pitch_to(muzzle, target)
    elif gaze in ("still", "left", "right"):
        yaw = me.yaw + {"still": 0, "left": 1, "right": -1}[gaze] * GLANCE_RATE * period
    return Look(turn_towards(me.yaw, yaw, TURN_RATE * period), pitch)


def _nearest(options: Sequence[float], value: float) -> int:
    """The first, of those that are as near as makes no difference."""
    return min(range(len(options)), key=lambda index: math.floor(abs(options[index] - value) * 1000))
