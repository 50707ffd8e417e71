"""What the percept nodes of the two Quake engines do alike."""

from collections.abc import Collection, Sequence
from typing import Annotated

import msgspec

import cams
from dca_nodes import navigation
from dca_nodes.games.human_aim import AimName, Senses, with_limits
from dca_nodes.games.prediction import extrapolate
from dca_nodes.games.sensors import read_sensors
from dca_nodes.games.sight import FIELD_OF_VIEW, Sight
from dca_nodes.messages import Heard, Kind, Percept, Player, Thing, Vector
from dca_nodes.messages.base import ZERO
from dca_nodes.messages.solids import Box, Matter, Solids

MAX_SPEED = 2500.0
"""Anything faster was teleported."""


class BasePerception(cams.Agent):
    class Config(cams.Config):
        field_of_view: Annotated[float, msgspec.Meta(ge=10, le=170)] = FIELD_OF_VIEW
        """Across a 16:9 screen, in degrees. The default is the game's own."""
        aim: AimName = "machine"
        """With "human", the view is no wider than the game's own, and enemies and sounds are noticed late."""

    config: Config

    @classmethod
    def prepare(cls) -> None:
        """Load the compiled tracing code, which takes longer than a frame."""
        nowhere = navigation.Geometry(Solids.of_boxes([(Box(ZERO, (1.0, 1.0, 1.0)), Matter.SOLID)]))
        read_sensors(nowhere, ZERO, 0.0)
        nowhere.clear(ZERO, ZERO)

    def _sight(self, viewer: Player, geometry: "navigation.Geometry") -> Sight:
        width = self.config.field_of_view
        return Sight(viewer, geometry, min(width, FIELD_OF_VIEW) if self.config.aim == "human" else width)

    def _noticed(self, senses: Senses, time: float, sounds: list[Heard]) -> list[Heard]:
        return senses.hear(time, sounds) if self.config.aim == "human" else sounds

    def _with_things(
        self,
        now: Percept,
        things: Sequence[Thing],
        friends: Collection[int],
        senses: Senses,
        geometry: "navigation.Geometry",
    ) -> Percept:
        """Adds the things in view as the aim allows, where they will be when this frame's action lands."""

        def is_friend(thing: Thing) -> bool:
            return thing.id in friends and thing.kind is Kind.PLAYER

        if self.config.aim == "human":  # A friend is seen at once, since the effector must not fire on one.
            others = (it for it in things if not is_friend(it))
            things = (*senses.see(now.time, others, now.viewer.eye), *filter(is_friend, things))
            now = with_limits(now)
        if now.lead:
            things = extrapolate(things, now.lead, now.me.position, geometry)
        ours = tuple(filter(is_friend, things))
        return msgspec.structs.replace(
            now, things=tuple([it for it in things if it not in ours]), friends=ours
        )


def velocity_of(before: Vector | None, now: Vector, seconds: float) -> Vector:
    """Of a thing that was last seen `seconds` ago, if it was."""
    if before is None or before == now or seconds <= 0:
        return ZERO
    x, y, z = ((a - b) / seconds for a, b in zip(now, before, strict=True))
    return (x, y, z) if x * x + y * y + z * z < MAX_SPEED**2 else ZERO
