"""Short-term memory of the fixtures that have been seen, and of how lately each was tried."""

import math
from typing import get_args

import msgspec
import numpy as np

from dca_nodes.angles import flat_distance, yaw_to
from dca_nodes.messages import Fixture, FixtureKind, Percept
from dca_nodes.nodes.bpnn.surroundings import DIRECTIONS, RADIANS, Floats

KINDS = get_args(FixtureKind)
MOST = 32
AT_HAND, SAME_STOREY = 64.0, 128.0
DECAYS_IN, RECOVERS_IN = 3.0, 30.0
"""Seconds in which a fixture at hand loses its novelty, and one left behind regains it."""
OUT_OF_VIEW = 0.6


class _Landmark(msgspec.Struct):
    fixture: Fixture
    reached_at: float | None = None
    """Set while it is at hand."""
    left_at: float | None = None

    def novelty(self, time: float) -> float:
        if self.reached_at is not None:
            return math.exp(-max(0.0, time - self.reached_at) / DECAYS_IN)
        return 1.0 if self.left_at is None else 1 - math.exp(-max(0.0, time - self.left_at) / RECOVERS_IN)


class Landmarks(msgspec.Struct):
    known: list[_Landmark] = []
    keys: int = 0

    def note(self, now: Percept) -> None:
        known = {it.fixture for it in self.known}
        self.known = [*self.known, *(_Landmark(it) for it in now.fixtures if it not in known)][-MOST:]
        here = now.me.position
        doors_may_open, self.keys = len(now.me.keys) > self.keys, len(now.me.keys)
        for landmark in self.known:
            there = landmark.fixture.position
            at_hand = flat_distance(here, there) < AT_HAND and abs(here[2] - there[2]) < SAME_STOREY
            if at_hand and landmark.reached_at is None:
                landmark.reached_at = now.time
            elif not at_hand and landmark.reached_at is not None:
                landmark.reached_at, landmark.left_at = None, now.time
                doors_may_open |= landmark.fixture.kind == "button"
        for landmark in self.known if doors_may_open else ():
            if landmark.fixture.kind == "door":
                landmark.left_at = None

    def read(self, now: Percept) -> tuple[list[Floats], list[float]]:
        """For each kind and direction, how fresh and near a fixture lies that way; and inputs with none."""
        me = now.me
        pointers = np.zeros((len(KINDS) + 1, DIRECTIONS), np.float32)
        appeal, nearness, height = [0.0] * len(KINDS), [0.0] * len(KINDS), 0.0
        for landmark in self.known:
            kind, there = KINDS.index(landmark.fixture.kind), landmark.fixture.position
            distance = flat_distance(me.position, there)
            strength = landmark.novelty(now.time) * math.exp(-distance / 1024)
            strength *= 1.0 if landmark.fixture in now.fixtures else OUT_OF_VIEW
            cosines = np.cos(RADIANS - math.radians(yaw_to(me.position, there) - me.yaw))
            np.maximum(pointers[kind], strength * np.exp(12 * (cosines - 1)), out=pointers[kind])
            if strength > max(appeal):
                pointers[-1], height = strength * cosines, math.tanh((there[2] - me.position[2]) / 48)
            appeal[kind] = max(appeal[kind], strength)
            nearness[kind] = max(nearness[kind], math.exp(-distance / 64))
        return list(pointers), [*appeal, *nearness, height]
