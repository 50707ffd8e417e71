"""What a traveller believes about the gates that do not open by themselves."""

import math
from collections.abc import Collection, Mapping

from dca_nodes.messages.base import Point
from dca_nodes.messages.graph import Gate, Switch
from dca_nodes.messages.solids import Pose
from dca_nodes.navigation.geometry import Geometry

DETOUR_SECONDS = 4.0
REACTION_SECONDS = 1.5
GIVE_UP_SECONDS = 10.0
PLAIN_SIGHT = 200.0


class Gates:
    def __init__(self, gates: tuple[Gate, ...], geometry: Geometry | None) -> None:
        self._gates = {index: gate for index, gate in enumerate(gates) if not gate.automatic}
        self._geometry = geometry
        self._keys: Collection[str] = ()
        self._open_until = dict.fromkeys(self._gates, -math.inf)
        self._worked_at = dict.fromkeys(self._gates, -math.inf)
        self._unreachable_until = dict.fromkeys(self._gates, -math.inf)
        self._tries: dict[Switch, int] = {}
        self._time = 0.0
        self.delays = self._delays()
        """For each shut gate, a guess at the seconds needed to open it; infinite if it cannot be."""

    def observe(self, time: float, position: Point, keys: Collection[str], poses: Mapping[int, Pose]) -> None:
        self._time, self._keys = time, keys
        for index, gate in self._gates.items():
            model = next(iter(gate.opened))
            if not self._geometry:
                continue
            if model not in poses:
                if _in_plain_sight(gate, position, self._geometry):  # broken, or not there in this game mode
                    self._open_until[index] = math.inf
                    self._geometry.place(dict.fromkeys(gate.opened))
            elif poses[model] != self._geometry.solids.poses[model]:
                self._open_until[index] = time + (gate.open_seconds or math.inf)
            elif time > self._worked_at[index] + REACTION_SECONDS:
                self._open_until[index] = -math.inf
        self._update()

    def switches(self, index: int) -> list[tuple[Switch, float]]:
        """The switches that can be worked now, each with a delay that grows whenever it is tried."""
        return [
            (switch, DETOUR_SECONDS * (1 + self._tries.get(switch, 0) ** 2))
            for switch in self._gates[index].switches
            if switch.nodes and (switch.key is None or switch.key in self._keys)
        ]

    def worked(self, switch: Switch) -> None:
        """Take the switch's gates to be opening, until they are seen not to be."""
        self._tries[switch] = self._tries.get(switch, 0) + 1
        for index, gate in self._gates.items():
            if switch in gate.switches:
                self._worked_at[index] = self._time
                self._open_until[index] = self._time + gate.opening_seconds + (gate.open_seconds or math.inf)
                if self._geometry:
                    self._geometry.place(gate.opened)
        self._update()

    def mark_unreachable(self, index: int) -> None:
        """None of the gate's switches can be reached for now."""
        self._unreachable_until[index] = self._time + GIVE_UP_SECONDS
        self._update()

    def _update(self) -> None:
        delays = self._delays()
        if delays.keys() != self.delays.keys():  # a gate has opened or shut, so others may be in reach
            self._unreachable_until = dict.fromkeys(self._gates, -math.inf)
            delays = self._delays()
        self.delays = delays

    def _delays(self) -> dict[int, float]:
        return {
            index: math.inf
            if self._time < self._unreachable_until[index]
            else min((delay for _, delay in self.switches(index)), default=math.inf)
            for index in self._gates
            if self._time > self._open_until[index]
        }


def _in_plain_sight(gate: Gate, position: Point, geometry: Geometry) -> bool:
    centre = gate.box.centre
    return math.dist(position, centre) < PLAIN_SIGHT and geometry.trace(position, centre).model in gate.opened
