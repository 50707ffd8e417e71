"""Looking and aiming, within a person's limits."""

import math
from random import Random

from dca_nodes.angles import pitch_to, turn_towards, wrap, yaw_to
from dca_nodes.messages import Look, Percept, Thing, Vector

STEADY_SECONDS = 0.4
"""How long an error of aim lasts: a hand drifts, it does not jitter."""
BODY_RADIUS = 24.0
TRIGGER_SLACK = 4.0
"""Degrees off the target at which a player still believes in the shot."""
STARTLE_PAUSE = (0.1, 0.4)
STARTLE_TURN = (90.0, 180.0)


class Head:
    def __init__(self, skill: float, gaze_lag: float, chance: Random) -> None:
        self.reaction_seconds = 0.6 - 0.5 * skill
        self.turn_rate = 180 + 540 * skill
        self.aim_error = 0.5 + 6 * (1 - skill)
        """The standard deviation in yaw, in degrees. In pitch it is half as much."""
        self._gaze_lag, self._chance = gaze_lag, chance
        self._drift = (0.0, 0.0)
        self._startle: tuple[float, float] | None = None  # when the pause ends, and the yaw to turn to

    def turn(self, now: Percept, yaw: float, pitch: float = 0.0) -> Look:
        """As far towards a direction as one frame allows."""
        most = self.turn_rate * now.period
        return Look(turn_towards(now.me.yaw, yaw, most), turn_towards(now.me.pitch, pitch, most))

    def follow(self, now: Percept, yaw: float) -> Look:
        """Ease round towards a direction, so that the head ignores each small swerve of the legs."""
        share = now.period / (now.period + self._gaze_lag)
        return self.turn(now, now.me.yaw + share * wrap(yaw - now.me.yaw))

    def aim(self, now: Percept, eye: Vector, enemy: Thing) -> tuple[Look, bool]:
        """Where to look, and whether to fire. It follows the enemy, and allows for no projectile's flight."""
        mark = [at + speed * now.period for at, speed in zip(enemy.position, enemy.velocity, strict=True)]
        kept = math.exp(-now.period / STEADY_SECONDS)
        fresh = self.aim_error * math.sqrt(1 - kept * kept)
        self._drift = (
            kept * self._drift[0] + self._chance.gauss(0, fresh),
            kept * self._drift[1] + self._chance.gauss(0, fresh / 2),
        )
        yaw, pitch = yaw_to(eye, mark) + self._drift[0], pitch_to(eye, mark) + self._drift[1]
        look = self.turn(now, yaw, pitch)
        width = math.degrees(math.atan2(BODY_RADIUS, math.dist(eye, mark)))
        return look, math.hypot(wrap(yaw - look.yaw), pitch - look.pitch) <= width + TRIGGER_SLACK

    def startle(self, now: Percept) -> None:
        """Be hit from out of sight: pause, then turn well round, to either side."""
        if self._startle is None:
            turn = self._chance.choice((-1, 1)) * self._chance.uniform(*STARTLE_TURN)
            self._startle = now.time + self._chance.uniform(*STARTLE_PAUSE), wrap(now.me.yaw + turn)

    def calm(self) -> None:
        self._startle = None

    def startled(self, now: Percept) -> Look | None:
        """Where to look while the startle lasts."""
        if self._startle is None:
            return None
        turn_at, yaw = self._startle
        if now.time < turn_at:
            return Look(now.me.yaw, now.me.pitch)
        look = self.turn(now, yaw)
        # A second is time enough even if another node has the head.
        if abs(wrap(look.yaw - yaw)) < 1 or now.time > turn_at + 1:
            self._startle = None
        return look
