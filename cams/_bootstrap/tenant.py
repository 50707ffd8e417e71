"""The processes that one society has on this host."""

import os
from collections import deque
from collections.abc import Callable, Mapping

from cams._bootstrap.governor import Usage
from cams._bootstrap.slot import Services, Slot
from cams._wire.control import PROTOCOL, Address, Assignment, Birth, Census, Orders, Process


class Tenant:
    def __init__(
        self, services: Services, sockets: str, bind: str, ports: str, log: Callable[[str, str], None] | None
    ) -> None:
        self.slots: dict[str, Slot] = {}
        self.attention = b""
        """The routing id from which the last orders came."""
        self.heard_at = services.clock()
        self.has_news = True
        self.session = os.urandom(4).hex()
        self._services = services
        self._sockets = sockets
        self._bind = bind
        self._ports = ports
        self._output: deque[tuple[str, str]] = deque(maxlen=200)
        self._log = log or (lambda source, text: self._output.append((source, text)))
        self._births = 0

    def obey(self, orders: Orders) -> None:
        self.heard_at = self._services.clock()
        if orders.session != self.session:
            self.has_news = True
            return
        wanted = {assignment.id: assignment for assignment in orders.assignments}
        for name, slot in self.slots.items():
            if name not in wanted:
                slot.stop()
        for name, assignment in wanted.items():
            if name in self.slots:
                self.slots[name].assign(assignment)
            else:
                self.slots[name] = Slot(
                    assignment, self._birth(assignment, orders), self._services, self._log, self._note_news
                )
                self.has_news = True

    def evict(self) -> None:
        """Stop everything. Orders given before now no longer count."""
        self.session = os.urandom(4).hex()
        for slot in self.slots.values():
            slot.stop()

    def tidy(self) -> None:
        """Forget what has gone, and start what was waiting for its predecessor to go."""
        for name in [name for name, slot in self.slots.items() if slot.is_gone]:
            self.slots.pop(name).remove_endpoint()
        leaving = {slot.assignment.name for slot in self.slots.values() if slot.is_stopping}
        for slot in self.slots.values():
            if not slot.has_begun and slot.assignment.name not in leaving:
                slot.begin_life()

    def census(self, usage: Mapping[int, Usage], closing: bool) -> Census:
        processes = {}
        for name, slot in self.slots.items():
            used = usage.get(slot.pid or 0, Usage())
            processes[name] = Process(slot.assignment.name, slot.report, slot.pid, used.memory, used.cpu)
        output = list(self._output)
        self._output.clear()
        self.has_news = False
        return Census(PROTOCOL, self.session, processes, closing, output)

    def _birth(self, assignment: Assignment, orders: Orders) -> Birth:
        self._births += 1
        return Birth(
            id=assignment.id,
            society=orders.society,
            name=assignment.name,
            node=assignment.node,
            inherited=assignment.inherited,
            incarnation=0,
            bootstrap=f"ipc://{self._sockets}/bootstrap",
            address=Address(f"ipc://{self._sockets}/{self.session}-{self._births}"),
            bind=(self._bind or orders.bind) if orders.networked else "",
            ports=self._ports or orders.ports,
        )

    def _note_news(self) -> None:
        self.has_news = True
