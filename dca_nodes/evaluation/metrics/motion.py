"""The manner in which a player moves, in figures that need no shared level."""

import itertools
import math
from collections.abc import Iterable, Sequence

import msgspec

from dca_nodes.angles import wrap
from dca_nodes.evaluation.traces import Frame
from dca_nodes.messages import Medium, Player

PERIOD = 0.1
PAUSE_SPEED = 50.0
STRAFE_BEARINGS = (30.0, 150.0)
_FALL_PER_FRAME = 80.0
_JUMP_SPEEDS = (150.0, 600.0)
"""A jump rises at 270, less what the frame's gravity took. Two in a row add up; a jump pad throws harder."""
_JUMP_KICK = 100.0
"""More than the fall that a ladder makes up for."""
LONGEST_STRIDE = 150.0
"""A player who is farther on after one frame was teleported."""


class Motion(msgspec.Struct, frozen=True):
    speed: float
    """The mean speed over the ground, in units a second."""
    turn_rate: float
    """The mean change of yaw, in degrees a second."""
    pauses: float
    """The share of the time spent slower than `PAUSE_SPEED`."""
    jumps: float
    """A minute."""
    strafing: float
    """The share of the moving time in which the path lies within `STRAFE_BEARINGS` of the view."""
    seconds: float
    """How much play the figures rest on."""

    @classmethod
    def pooled(cls, parts: Sequence["Motion"]) -> "Motion | None":
        """The manner over all the play that `parts` rest on."""
        if not parts:
            return None
        seconds = sum(part.seconds for part in parts)
        moving = [part.seconds * (1 - part.pauses) for part in parts]
        speed, turn_rate, pauses, jumps = (
            sum(part.figures[index] * part.seconds for part in parts) / seconds for index in range(4)
        )
        strafing = sum(part.strafing * time for part, time in zip(parts, moving, strict=True))
        return cls(speed, turn_rate, pauses, jumps, strafing / (sum(moving) or 1), seconds)

    @property
    def figures(self) -> tuple[float, ...]:
        return self.speed, self.turn_rate, self.pauses, self.jumps, self.strafing

    def gap(self, other: "Motion") -> float:
        """The mean of |a - b| / (a + b) over the five figures: 0 for the same manner, and at most 1."""
        pairs = zip(self.figures, other.figures, strict=True)
        return sum(abs(a - b) / (a + b) for a, b in pairs if a != b) / len(self.figures)


def measure_motion(runs: Iterable[Sequence[Frame]]) -> Motion | None:
    """The manner over runs of consecutive frames, or None if they hold no play.

    Frames count while the player is alive and at the controls. Respawns and teleports do not.
    """
    steps = [
        (before.player, after.player)
        for frames in runs
        for before, after in itertools.pairwise(frames)
        if before.action and is_one_step(before, after)
    ]
    if not steps:
        return None
    speeds = [math.hypot(*after.velocity[:2]) for _, after in steps]
    moving = [after for (_, after), speed in zip(steps, speeds, strict=True) if speed >= PAUSE_SPEED]
    seconds = len(steps) * PERIOD
    return Motion(
        speed=sum(speeds) / len(steps),
        turn_rate=sum(abs(wrap(after.yaw - before.yaw)) for before, after in steps) / seconds,
        pauses=1 - len(moving) / len(steps),
        jumps=sum(itertools.starmap(jumped, steps)) / seconds * 60,
        strafing=sum(map(_strafes, moving)) / max(len(moving), 1),
        seconds=seconds,
    )


def is_one_step(before: Frame, after: Frame) -> bool:
    """Whether a living player got from one frame to the other by one frame's own motion."""
    return (
        before.player.alive
        and after.player.alive
        and math.isclose(after.time - before.time, PERIOD, abs_tol=0.01)
        and math.dist(before.player.position, after.player.position) < LONGEST_STRIDE
    )


def jumped(before: Player, after: Player) -> bool:
    """Whether the player sprang up between two frames. A blast that throws the player is no jump."""
    unaided = before.velocity[2] - (0 if before.on_ground else _FALL_PER_FRAME)
    return (
        not after.on_ground
        and after.medium is Medium.AIR
        and after.velocity[2] > max(unaided, 0) + _JUMP_KICK
        and _JUMP_SPEEDS[0] < after.velocity[2] < _JUMP_SPEEDS[1]
        and after.health + after.armour >= before.health + before.armour - 1
    )


def _strafes(player: Player) -> bool:
    heading = math.degrees(math.atan2(player.velocity[1], player.velocity[0]))
    return STRAFE_BEARINGS[0] < abs(wrap(heading - player.yaw)) < STRAFE_BEARINGS[1]
