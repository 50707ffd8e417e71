"""The weapon node: reactive FALCON from the opponent's distance to a weapon slot.

It judges each weapon in *bouts*: a moment's fighting at one distance. It is told nothing about them,
unless a surveyor is linked to it and the game states their reach: then it tries only those that suit.
"""

import math
from typing import Annotated, Literal

import msgspec

import cams
from dca_nodes.learning.falcon import ReactiveFalcon, ReactiveSettings, Vocabulary
from dca_nodes.messages import (
    WEAPON_SLOTS,
    Action,
    Fired,
    Hit,
    Killed,
    Percept,
    Proposal,
    Situation,
    Terrain,
    Weapon,
)
from dca_nodes.nodes.falcon.bouts import BANDS, FAR, BoutsInView, BoutsOfFire, band_of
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
RATE_SETTINGS = msgspec.structs.replace(
    SETTINGS, rate=0.06, decay=0.0, penalty=0.0, epsilon=0.3, epsilon_decay=0.0001, epsilon_floor=0.04
)
SWITCHING_MARGIN = 1.5
"""A change of weapon costs a second of a fight, so another must be this many times better."""
SENSIBLE_SHARE = 0.8
USUAL_DISTANCE_SECONDS = 30.0
FACING = 15.0
"""Degrees. A weapon is not to blame for the time in which the player runs past an opponent."""

Slots = tuple[Annotated[int, msgspec.Meta(ge=0, lt=WEAPON_SLOTS)], ...]


class WeaponSelector(Learner[ReactiveFalcon]):
    class Config(LearnerConfig):
        reward: Literal["hits", "damage", "rate"] = "hits"
        """The paper's 0.5 for a hit and 1 for a kill; the damage done; or that for each second in view."""
        hold: Annotated[float, msgspec.Meta(ge=0, le=600)] = 4.0
        """Seconds for which a choice stands, since changing weapons takes time."""
        script: tuple[Slots, ...] = ()
        """For `choice = "script"`: slots from best to worst, for each band of distance from the nearest."""

        def __post_init__(self) -> None:
            _empty_network(self).insert("\n".join(self.rules))

    config: Config

    def empty_network(self, like: Vocabulary | None = None) -> ReactiveFalcon:
        return _empty_network(self.config)

    def is_obeyed(self, action: Action) -> bool | None:
        return action.winners.get("weapon") == self.name if self._proposal else None

    def start(self) -> None:
        super().start()
        self._stated: dict[str, Weapon] = {}
        self._names: dict[int, str] = {}
        self._begin(None)

    def _begin(self, episode: int | None) -> None:
        self._episode, reward = episode, self.config.reward
        self._bouts = BoutsInView() if reward == "rate" else BoutsOfFire(by_damage=reward == "damage")
        self._distance = self._usual_distance = FAR / 3
        self._band, self._in_view = band_of(self._usual_distance), False
        self._loaded: list[int] = []
        self._proposal: Proposal | None = None
        self._chosen_at = self._seen_at = -math.inf

    @cams.on(Terrain)
    def survey(self, terrain: Terrain) -> None:
        self._stated = {it.name: it for it in terrain.weapons if it.reach}

    @cams.on(Fired)
    def fired(self, shot: Fired) -> None:
        if self._in_view and self.obedience.now:
            self._bouts.fired(shot, self._band)

    @cams.on(Hit, Killed)
    def landed(self, blow: Hit | Killed) -> None:
        self._bouts.landed(blow)

    @cams.on(Situation, needed=True)
    def decide(self, seen: Situation) -> Proposal | None:
        now = seen.now
        if now.episode != self._episode:
            self._begin(now.episode)
        self._observe(now)
        for bout in self._bouts.ended(now, self._band if self._is_facing and self.obedience.now else None):
            if self.learning:
                self.network.learn([bout.band], bout.slot, min(bout.reward, 1.0))
                self.network.end_trial()
        loaded = [slot for slot, shots in enumerate(now.me.shots) if shots > 0 and now.me.alive]
        loaded = self._sensible(loaded, now.me.weapon)
        if loaded != self._loaded or now.time - self._chosen_at >= self.config.hold:
            self._loaded, self._chosen_at = loaded, now.time
            self._proposal = self._choose(now) if loaded else None
        return self._proposal

    def _sensible(self, loaded: list[int], in_hand: int | None) -> list[int]:
        """Without those that the game's own word puts far behind the best at this distance."""
        if not self._stated:
            return loaded
        sidearm, worths = next(iter(self._stated.values())), {}
        for slot in loaded:
            worth = self._stated.get(self._names.get(slot, ""), sidearm).worth_at(self._distance)
            worths[slot] = worth * (SWITCHING_MARGIN if slot == in_hand else 1.0)
        return [slot for slot in loaded if worths[slot] >= SENSIBLE_SHARE * max(worths.values())]

    def _observe(self, now: Percept) -> None:
        self._names.update((it.slot, it.name) for it in now.things if it.slot is not None)
        aimed_at = min(now.enemies, key=lambda it: degrees_off_view(now.me, it.position), default=None)
        self._in_view = aimed_at is not None
        self._is_facing = aimed_at is not None and degrees_off_view(now.me, aimed_at.position) < FACING
        if aimed_at:
            self._distance = distance = math.dist(now.me.position, aimed_at.position)
            self._seen_at = now.time
            self._band = band_of(distance)
            self._usual_distance += (distance - self._usual_distance) * now.period / USUAL_DISTANCE_SECONDS
        elif now.time > self._seen_at + self.config.hold:
            self._distance = self._usual_distance

    def _choose(self, now: Percept) -> Proposal:
        band, loaded, in_hand = self._band, self._loaded, now.me.weapon
        if self.config.reward == "rate" and self.config.choice == "network":
            band = band if self._in_view else band_of(self._usual_distance)
            if self._in_view and in_hand in loaded:
                values = self.network.values([band])
                if max(values[slot] for slot in loaded) < SWITCHING_MARGIN * values[in_hand]:
                    loaded = [in_hand]
        slot, why = self.choose([band], loaded, self._scripted(loaded))
        return Proposal("weapon", weapon=slot, why=why)

    def _scripted(self, loaded: list[int]) -> int:
        orders = self.config.script or ((),)
        order = orders[min(int(self._band * BANDS), len(orders) - 1)]
        return next((slot for slot in order if slot in loaded), loaded[-1])


def _empty_network(config: WeaponSelector.Config) -> ReactiveFalcon:
    settings = RATE_SETTINGS if config.reward == "rate" else SETTINGS
    return ReactiveFalcon(VOCABULARY, tuned(settings, config.tuning), config.seed)
