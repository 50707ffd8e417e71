"""What a player must have done between two frames. A demo holds the outcome of the keys, not the keys."""

import itertools
import math
from collections.abc import Mapping, Sequence

from dca_nodes.angles import wrap
from dca_nodes.games.quake2.protocol import FRAME_RATE, FRAME_SECONDS
from dca_nodes.games.traces import Frame, is_one_step, jumped
from dca_nodes.messages import STAND, Action, Look, Medium, Move, Player

# Quake II's physics: units a second, and shares of a speed a second.
RUN_SPEED, CROUCH_SPEED, STOP_SPEED = 300.0, 100.0, 100.0
FRICTION, ACCELERATION, AIR_ACCELERATION = 6.0, 10.0, 1.0

SLIGHT = 20.0
"""A smaller push is taken for rounding, or the brush of a wall."""
SLIGHT_IN_AIR = 5.0
KEY_BEARINGS = (0, 45, -45, 90, -90)
CLOSE_FIT = 6.0
HELD_TRIGGER_FRAMES = (5, 12, 11, 1, 1, 12, 9, 1, 16, 25)
"""For each slot, the frames from shot to shot while the trigger is held."""


def infer_actions(
    frames: Sequence[Frame], shots: Mapping[int, int], moves_per_frame: int
) -> list[Action | None]:
    """For each frame, the action that leads to the next, or None where a living player's does not.

    `shots` gives the slot of the player's muzzle flash, by the index of the frame that shows it.
    `moves_per_frame` is how often the player's client moved, which decides how friction adds up.
    """
    firing = _firing(shots)
    actions: list[Action | None] = []
    keys = STAND  # as last seen, with the yaw relative to the view
    for index, (earlier, later) in enumerate(itertools.pairwise(frames)):
        if not is_one_step(earlier, later, FRAME_RATE):
            actions.append(None)
            keys = STAND
            continue
        before, after = earlier.player, later.player
        rise = 1 if jumped(before, after, FRAME_RATE) else -1 if after.crouched else 0
        if rise > 0 or not (before.on_ground or before.medium is Medium.WATER):
            move = _in_the_air(before, after, Move(wrap(keys.yaw + after.yaw), keys.speed))
        else:
            move = _on_the_ground(before, after, moves_per_frame)
        keys = Move(move.yaw - after.yaw, move.speed)
        actions.append(
            Action(
                Move(round(move.yaw, 2), round(move.speed, 2), rise),
                Look(after.yaw, after.pitch),
                trigger=index + 1 in firing,
                weapon=after.weapon if after.weapon != before.weapon else None,
            )
        )
    return [*actions, None][: len(frames)]


def _on_the_ground(before: Player, after: Player, moves_per_frame: int) -> Move:
    """The keys point along whatever friction does not explain, and set the speed in that direction."""
    (old_x, old_y, _), (x, y, _) = before.velocity, after.velocity
    kept, step = 1.0, FRAME_SECONDS / moves_per_frame
    for _ in range(moves_per_frame):
        kept *= _kept(kept * math.hypot(old_x, old_y), step)
    push_x, push_y = x - kept * old_x, y - kept * old_y
    push = math.hypot(push_x, push_y)
    if push < SLIGHT or math.hypot(x, y) < SLIGHT:
        return STAND
    wished = max((x * push_x + y * push_y) / push, push)
    fastest = CROUCH_SPEED if after.crouched else RUN_SPEED
    # Keys ask for all the speed. If a player gets less and holds one line, a wall may have taken the rest.
    if wished < fastest - SLIGHT and abs(old_x * y - old_y * x) < CLOSE_FIT * math.hypot(x, y):
        for yaw in (wrap(after.yaw + bearing) for bearing in KEY_BEARINGS):
            if abs(_slide(before, after, yaw, fastest, moves_per_frame) - math.hypot(x, y)) < CLOSE_FIT:
                return Move(yaw)
    return Move(math.degrees(math.atan2(push_y, push_x)), min(wished / fastest, 1.0))


def _slide(before: Player, after: Player, yaw: float, wished: float, moves_per_frame: int) -> float:
    """The speed that running towards `yaw` would give, if a wall lay along the way that the player went."""
    way = math.atan2(after.velocity[1], after.velocity[0])
    along = math.cos(math.radians(yaw) - way)
    if along <= 0:
        return math.inf
    speed = before.velocity[0] * math.cos(way) + before.velocity[1] * math.sin(way)
    step = FRAME_SECONDS / moves_per_frame
    for _ in range(moves_per_frame):
        speed *= _kept(abs(speed), step)
        speed += along * min(max(wished - speed * along, 0), ACCELERATION * wished * step)
    return speed


def _kept(speed: float, seconds: float) -> float:
    """The share of a speed that friction leaves after one move."""
    return max(1 - max(speed, STOP_SPEED) * FRICTION * seconds / speed, 0) if speed else 0.0


def _in_the_air(before: Player, after: Player, held: Move) -> Move:
    """Keys do little in the air, and nothing at full speed, so without a sign they count as still held."""
    push_x, push_y = after.velocity[0] - before.velocity[0], after.velocity[1] - before.velocity[1]
    push, strongest = math.hypot(push_x, push_y), AIR_ACCELERATION * RUN_SPEED * FRAME_SECONDS
    if SLIGHT_IN_AIR < push < strongest + SLIGHT_IN_AIR:
        return Move(math.degrees(math.atan2(push_y, push_x)), 1.0)
    return held if math.hypot(*after.velocity[:2]) >= SLIGHT else STAND


def _firing(shots: Mapping[int, int]) -> set[int]:
    """The frames that show a shot, and those between two shots that came as fast as the weapon allows."""
    frames = set(shots)
    for first, second in itertools.pairwise(sorted(shots)):
        if shots[first] == shots[second] and second - first <= HELD_TRIGGER_FRAMES[shots[first]]:
            frames.update(range(first, second))
    return frames
