"""What a game tells the survey about a level, besides its solids."""

from collections.abc import Sequence
from dataclasses import dataclass

from dca_nodes.messages.base import Point
from dca_nodes.messages.graph import Gate, Lift
from dca_nodes.messages.solids import Box


@dataclass(frozen=True)
class Teleporter:
    box: Box
    destination: Point


@dataclass(frozen=True)
class Site:
    entrances: Sequence[Point]  # where players appear: the graph holds all that can be reached from them
    gates: Sequence[Gate] = ()
    lifts: Sequence[Lift] = ()
    teleporters: Sequence[Teleporter] = ()
    hazards: Sequence[Box] = ()  # air that hurts
