"""The processes that one society has on this host."""

import os
from collections import deque
from collections.abc import Callable, Mapping

import msgspec

from cams._bootstrap.governor import Usage
from cams._bootstrap.guest import Guest
from cams._bootstrap.packer import Packer
from cams._bootstrap.slot import Services, Slot
from cams._errors import MALFORMED, Notice
from cams._travel import store
from cams._travel.exchange import Exchange
from cams._wire.control import (
    PROTOCOL,
    Address,
    Assignment,
    Birth,
    Cargo,
    Census,
    Checkpoint,
    Contents,
    Dismissal,
    Estate,
    Lines,
    Orders,
    Parcel,
    Process,
    Relayed,
    Save,
    Trouble,
    Want,
)
from cams._wire.courier import Courier, CourierMessage, Receipt
from cams._wire.packets import encode

_decode = msgspec.msgpack.Decoder(Cargo).decode


class Tenant:
    """`log` is given on the launching host. Elsewhere, output goes to attention with the census."""

    def __init__(
        self, services: Services, sockets: str, bind: str, ports: str, log: Callable[[str, str], None] | None
    ) -> None:
        self.slots: dict[str, Slot] = {}
        self.attention = b""
        """The routing id from which the last orders came."""
        self.has_news = True
        self.session = os.urandom(4).hex()
        self.is_abandoned = False
        self.guest: Guest | None = None
        self.dismissal: Dismissal | None = None
        self.courier = Courier(
            lambda message: services.send(self.attention, message),
            self._take,
            services.clock,
            is_local=bool(log),
        )
        self._services = services
        self._sockets = sockets
        self._bind = bind
        self._ports = ports
        self._is_home = log is not None
        self._output: deque[tuple[str, str]] = deque(maxlen=200)
        self._log = log or (lambda source, text: self._output.append((source, text)))
        self._births = 0
        self._heard_at = services.clock()
        self._attention_life = 0
        self._is_ending = False
        self._remarks: list[Notice] = []
        self._packer = Packer(services.loop, self._note_news)
        self._exchange = Exchange(self.courier, services.clock)

    def silence(self) -> float:
        return self._services.clock() - self._heard_at

    def obey(self, sender: bytes, orders: Orders) -> None:
        self._heard_at = self._services.clock()
        if sender != self.attention:
            self.attention, self.has_news = sender, True
            self.courier.resend()
        if orders.attention != self._attention_life:
            self._attention_life = orders.attention
            for slot in self.slots.values():  # The last one may have died before it wrote these.
                if slot.handover or (slot.estate and slot.estate.state):
                    self._ship(slot, slot.handover or Checkpoint(slot.state, is_last=slot.is_stopping))
        if orders.session != self.session:
            self.has_news = True
        elif orders.is_ending:
            self.end()
        elif not self._is_ending:
            self._follow(orders)

    def end(self) -> None:
        """Stop everything, and go on sending what is to be kept."""
        self._is_ending = True
        for slot in self.slots.values():
            slot.stop()

    def abandon(self) -> None:
        """Attention is out of reach. Orders given before now no longer count."""
        self.is_abandoned = True
        if not self._is_ending:
            self.session = os.urandom(4).hex()
            self.end()
        for slot in self.slots.values():
            if slot.is_gone and slot.shipment and not slot.shipment.is_done:
                self.courier.cancel(slot.shipment)
                slot.rescue()

    def hear_attention(self, message: CourierMessage) -> None:
        self.courier.receive(message)
        self.has_news |= isinstance(message, Receipt) and any(slot.is_gone for slot in self.slots.values())

    def hear_node(self, slot: Slot, message: Checkpoint | Estate) -> None:
        slot.keep(message)
        if (
            isinstance(message, Estate)
            and (heir := self.slots.get(message.heir))
            and heir.fits(message.state)
        ):
            heir.bequeath(message)
            slot.handover = None
            if message.state is None:
                return
            message = Checkpoint(message.state, is_last=not heir.saves)
        self._ship(slot, message)

    def tidy(self) -> None:
        """Forget what has gone, and start what was waiting for its files or for its predecessor to go."""
        for name, slot in list(self.slots.items()):
            if slot.is_gone and not self._awaits_delivery(slot):
                self.slots.pop(name).clean_up()
                is_kept = slot.assignment.node.keep
                self._remarks += [
                    each for each in slot.remarks if self._is_ending or (is_kept and each.is_failure)
                ]
        leaving = {slot.assignment.name for slot in self.slots.values() if slot.is_stopping}
        wanted = []
        for slot in self.slots.values():
            if slot.life.state != "waiting" or (files := slot.assignment.files) is None:
                continue
            if not (missing := store.missing(files, or_in_place=True) if files else []):
                if slot.assignment.name not in leaving:
                    slot.begin_life()
            elif self._exchange.error:
                slot.refuse(Trouble(self._exchange.error))
            wanted += missing
        self._exchange.error = ""
        if not self._is_home:  # There attention fills the store itself.
            self._exchange.ask(wanted)

    def census(self, usage: Mapping[int, Usage], closing: bool) -> Census:
        processes = {}
        for name, slot in self.slots.items():
            memory, cpu = (used.memory, used.cpu) if (used := usage.get(slot.pid or 0)) else (0, 0.0)
            processes[name] = Process(slot.assignment.name, slot.report, slot.pid, memory, cpu, slot.is_stuck)
        output = list(self._output)
        self._output.clear()
        self.has_news = False
        return Census(PROTOCOL, self.session, processes, closing, output, self._packer.packed, self._remarks)

    def _follow(self, orders: Orders) -> None:
        wanted = {assignment.id: assignment for assignment in orders.assignments}
        for name, slot in self.slots.items():
            if name not in wanted:
                slot.stop()
        for name, assignment in wanted.items():
            if name not in self.slots:
                birth = self._birth(assignment, orders)
                self.slots[name] = Slot(assignment, birth, self._services, self._log, self._note_news)
            self.slots[name].assign(assignment)
            self.has_news |= self.slots[name].life.state == "waiting"
        self._packer.follow(orders.packing)
        self.courier.keep_only({slot.assignment.name for slot in self.slots.values()})

    def _take(self, frame: bytes) -> None:
        try:
            cargo = _decode(frame)
        except MALFORMED as error:
            self._log("bootstrap", f"cannot read what attention sent: {error}")
            return
        match cargo:
            case Parcel(_, name, Estate() as estate) if name in self.slots:
                self.slots[name].bequeath(estate)
            case Parcel(_, name, Save() as request) if name in self.slots:
                self.slots[name].tell(request)
            case Want() | Contents():
                self._exchange.receive(cargo)
                self.has_news = True
            case Relayed() | Lines() if self.guest:
                self.guest.receive(cargo)
            case Dismissal():
                self.dismissal = cargo

    def _ship(self, slot: Slot, content: Checkpoint | Estate) -> None:
        is_routine = isinstance(content, Checkpoint) and not (content.token or content.is_last)
        name = slot.assignment.id
        parcel = encode(Parcel(name.partition("/")[0], name, content))
        is_urgent = isinstance(content, Estate) or content.is_last
        slot.shipment = self.courier.send(
            slot.assignment.name, parcel, is_routine=is_routine, is_urgent=is_urgent
        )

    def _awaits_delivery(self, slot: Slot) -> bool:
        """A slot stays in the census until its last state has arrived, so that attention waits."""
        if slot.shipment is None or slot.shipment.is_done:
            return False
        if slot.assignment.node.keep if self._is_ending else not slot.shipment.is_routine:
            return True
        if self._is_ending:
            self.courier.cancel(slot.shipment)
        return False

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
