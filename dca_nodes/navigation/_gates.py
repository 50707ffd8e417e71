"""What a traveller believes about the gates that do not open by themselves."""

import math
from collections.abc import Collection

from dca_nodes.messages.graph import Gate, Switch
from dca_nodes.navigation._movers import Movers

DETOUR_SECONDS = 4.0
REACTION_SECONDS = 1.5
GIVE_UP_SECONDS = 10.0


class Gates:
    def __init__(self, gates: tuple[Gate, ...], movers: Movers) -> None:
        self._gates = {index: gate for index, gate in enumerate(gates) if not gate.automatic}
        self._movers = movers
        self._keys: Collection[str] = ()
        self._open_for_good: set[int] = set()
        self._worked_at = dict.fromkeys(self._gates, -math.inf)
        self._unreachable_until = dict.fromkeys(self._gates, -math.inf)
        self._tries: dict[Switch, int] = {}
        self._time = 0.0
        self.shut_again: set[int] = set()
        self.delays = self._delays()
        """For each shut gate, a guess at the seconds needed to open it; infinite if it cannot be."""

    def observe(self, time: float, keys: Collection[str]) -> None:
        self._time, self._keys = time, keys
        self._open_for_good.update(
            n for n, it in self._gates.items() if it.once and self._movers.is_opening(it)
        )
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
            if any(switch.box == it.box for it in gate.switches):
                self._worked_at[index] = self._time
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
        self.shut_again |= delays.keys() - self.delays.keys()
        self.delays = delays

    def _delays(self) -> dict[int, float]:
        return {
            index: math.inf
            if self._time < self._unreachable_until[index]
            else min((delay for _, delay in self.switches(index)), default=math.inf)
            for index in self._gates
            if not self._is_open(index)
        }

    def _is_open(self, index: int) -> bool:
        gate, worked_at = self._gates[index], self._worked_at[index]
        if index in self._open_for_good or self._movers.is_opening(gate):
            return True
        noticed_at = self._movers.noticed_at.get(next(iter(gate.opened)), -math.inf)
        shuts_at = gate.opening_seconds + (gate.open_seconds or math.inf)
        return noticed_at < worked_at + REACTION_SECONDS and self._time - worked_at < shuts_at
