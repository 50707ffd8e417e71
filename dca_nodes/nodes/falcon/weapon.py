"""The weapon node: reactive FALCON from the opponent's distance to a weapon slot.

It is told nothing about weapons. It judges each in *bouts*: a moment's firing at one distance.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec

import cams
from dca_nodes.learning.falcon import ReactiveFalcon, ReactiveSettings, Vocabulary
from dca_nodes.messages import WEAPON_SLOTS, Fired, Hit, Killed, Proposal, Situation
from dca_nodes.nodes.falcon.learner import Learner, LearnerConfig, tuned
from dca_nodes.skills.targets import degrees_off_view

VOCABULARY = Vocabulary(inputs=["distance"], actions=[f"use weapon {slot}" for slot in range(WEAPON_SLOTS)])
SETTINGS = ReactiveSettings(
    access="enumerate",
    rho=(1.0, 1.0, 1.0),
    unknown_value=0.7,  # hopeful, so that each weapon gets its turn
    rate=0.15,
    decay=0.02,
    prune_below=0.05,  # after some 150 bouts unused or ten misses, a weapon is forgotten and tried again
    epsilon=0.2,
    epsilon_decay=0.002,
    epsilon_floor=0.05,
)

FAR = 1000.0
"""The distance that the network's input calls 1."""
BANDS = 5
BOUT_SECONDS = 1.5
FLIGHT_SECONDS = 3.0
"""How long a bout's shots are given to land before it is judged."""
HIT_REWARD, KILL_REWARD = 0.5, 1.0
FULL_DAMAGE = 100

Slots = tuple[Annotated[int, msgspec.Meta(ge=0, lt=WEAPON_SLOTS)], ...]


def band_of(distance: float) -> float:
    """The middle of the distance's band: 0.1, 0.3 and so on to 0.9."""
    return (min(int(distance / FAR * BANDS), BANDS - 1) + 0.5) / BANDS


@dataclass
class Bout:
    slot: int
    band: float
    began_at: float
    reward: float = 0.0

    def covers(self, slot: int | None, fired_at: float) -> bool:
        return slot == self.slot and self.began_at <= fired_at < self.began_at + BOUT_SECONDS


class WeaponSelector(Learner[ReactiveFalcon]):
    class Config(LearnerConfig):
        reward: Literal["hits", "damage"] = "hits"
        """The paper's 0.5 for a hit and 1 for a kill, or the damage done, where the game reports it."""
        hold: Annotated[float, msgspec.Meta(ge=0, le=600)] = 4.0
        """Seconds for which a choice stands, since changing weapons takes time."""
        script: tuple[Slots, ...] = ()
        """For `choice = "script"`: slots from best to worst, for each band of distance from the nearest."""

        def __post_init__(self) -> None:
            ReactiveFalcon(VOCABULARY, tuned(SETTINGS, self.tuning)).insert("\n".join(self.rules))

    config: Config

    def empty_network(self) -> ReactiveFalcon:
        return ReactiveFalcon(VOCABULARY, tuned(SETTINGS, self.config.tuning), self.config.seed)

    def start(self) -> None:
        super().start()
        self._begin(None)

    def _begin(self, episode: int | None) -> None:
        self._episode = episode
        self._bouts: list[Bout] = []
        self._band, self._in_view = band_of(FAR / 3), False
        self._loaded: list[int] = []
        self._proposal: Proposal | None = None
        self._chosen_at = -math.inf

    @cams.on(Fired)
    def fired(self, shot: Fired) -> None:
        if self._in_view and not any(bout.covers(shot.slot, shot.time) for bout in self._bouts):
            self._bouts.append(Bout(shot.slot, self._band, shot.time))

    @cams.on(Hit, Killed)
    def landed(self, blow: Hit | Killed) -> None:
        """Credit the bout that fired the shot, whatever is in hand by now."""
        for bout in self._bouts:
            if blow.fired_at is not None and bout.covers(blow.slot, blow.fired_at):
                if isinstance(blow, Killed):
                    bout.reward = KILL_REWARD
                elif self.config.reward == "damage" and blow.damage is not None:
                    bout.reward = min(bout.reward + max(blow.damage, 0) / FULL_DAMAGE, 1.0)
                else:
                    bout.reward = max(bout.reward, HIT_REWARD)

    @cams.on(Situation, needed=True)
    def decide(self, seen: Situation) -> Proposal | None:
        now = seen.now
        if now.episode != self._episode:
            self._begin(now.episode)
        self._judge_bouts(now.time)
        aimed_at = min(now.enemies, key=lambda it: degrees_off_view(now.me, it.position), default=None)
        self._in_view = aimed_at is not None
        if aimed_at:
            self._band = band_of(math.dist(now.me.position, aimed_at.position))
        loaded = [slot for slot, shots in enumerate(now.me.shots) if shots > 0 and now.me.alive]
        if loaded != self._loaded or now.time - self._chosen_at >= self.config.hold:
            self._loaded, self._chosen_at, self._proposal = loaded, now.time, None
            if loaded:
                slot, why = self.choose([self._band], loaded, self._scripted(loaded))
                self._proposal = Proposal("weapon", weapon=slot, why=why)
        return self._proposal

    def _judge_bouts(self, time: float) -> None:
        while self._bouts and time >= self._bouts[0].began_at + BOUT_SECONDS + FLIGHT_SECONDS:
            bout = self._bouts.pop(0)
            if self.learning:
                self.network.learn([bout.band], bout.slot, bout.reward)
                self.network.end_trial()

    def _scripted(self, loaded: list[int]) -> int:
        orders = self.config.script or ((),)
        order = orders[min(int(self._band * BANDS), len(orders) - 1)]
        return next((slot for slot in order if slot in loaded), loaded[-1])
