"""The processes that one society has on this host."""

import os
from collections import deque
from collections.abc import Callable, Mapping

import msgspec

from cams._bootstrap.governor import Usage
from cams._bootstrap.packer import Packer
from cams._bootstrap.proxy import AttentionProxy
from cams._bootstrap.slot import Services, Slot
from cams._errors import MALFORMED, Notice
from cams._filesync import store
from cams._filesync.exchange import FileExchange
from cams._logs import level_of
from cams._wire import control
from cams._wire.channel import Ack, Channel, ChannelMessage
from cams._wire.control import PROTOCOL, Checkpoint, Handover, HostReport, Process
from cams._wire.packets import encode

_decode = msgspec.msgpack.Decoder(control.Payload).decode


class HostedSociety:
    """`log` is given on the launching host. Elsewhere, output goes to attention with the host's report."""

    def __init__(self, services: Services, log: Callable[[str, str], None] | None) -> None:
        self.slots: dict[str, Slot] = {}
        self.attention = b""
        """The routing id from which the last orders came."""
        self.must_report = True
        self.session = os.urandom(4).hex()
        self.is_abandoned = False
        self.proxy: AttentionProxy | None = None
        self.outcome: control.Ending | None = None
        self.channel = Channel(self._send, self._take, services.clock, is_local=bool(log))
        self._services = services
        self._is_home = log is not None
        self._output: deque[tuple[str, str]] = deque(maxlen=200)
        self._log = log or (lambda source, text: self._output.append((source, text)))
        self._births = 0
        self._heard_at = services.clock()
        self._attention_incarnation = 0
        self._is_ending = False
        self._notices: list[Notice] = []
        self._packer = Packer(services.loop, self._note_change)
        self._exchange = FileExchange(self.channel, services.clock)

    def silence(self) -> float:
        return self._services.clock() - self._heard_at

    def follow_orders(self, sender: bytes, orders: control.Orders) -> None:
        self._heard_at = self._services.clock()
        if sender != self.attention:
            self.attention, self.must_report = sender, True
            self.channel.resend()
        if orders.attention != self._attention_incarnation:
            self._attention_incarnation = orders.attention
            for slot in self.slots.values():  # The last one may have died before it wrote these.
                if slot.outgoing or slot.state:
                    self._send_state(slot, slot.outgoing or Checkpoint(slot.state, is_last=slot.is_stopping))
        if orders.session != self.session:
            self.must_report = True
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
            if slot.is_gone and slot.delivery and not slot.delivery.is_done:
                self.channel.cancel(slot.delivery)
                slot.save_locally()

    def receive_from_attention(self, message: ChannelMessage) -> None:
        self.channel.receive(message)
        self.must_report |= isinstance(message, Ack) and any(slot.is_gone for slot in self.slots.values())

    def receive_from_node(self, slot: Slot, message: Checkpoint | Handover) -> None:
        slot.keep(message)
        successor = self.slots.get(message.successor) if isinstance(message, Handover) else None
        if isinstance(message, Handover) and successor and successor.fits(message.state):
            successor.hand_over(message)
            slot.outgoing = None
            if message.state is None:
                return
            message = Checkpoint(message.state, is_last=not successor.interface.saves)
        self._send_state(slot, message)

    def update_slots(self) -> None:
        """Forget what has gone, and start what was waiting for its files or for its predecessor to go."""
        for name, slot in list(self.slots.items()):
            if slot.is_gone and not self._awaits_delivery(slot):
                self.slots.pop(name).clean_up()
                is_kept = slot.assignment.node.keep
                self._notices += [it for it in slot.notices if self._is_ending or (is_kept and it.is_failure)]
        leaving = {slot.assignment.name for slot in self.slots.values() if slot.is_stopping}
        wanted = []
        for slot in self.slots.values():
            if slot.life.state != "waiting" or (files := slot.assignment.files) is None:
                continue
            if not (missing := store.missing(files, or_in_place=True) if files else []):
                if slot.assignment.name not in leaving:
                    slot.spawn()
            elif self._exchange.error:
                slot.fail(control.Fault(self._exchange.error))
            wanted += missing
        self._exchange.error = ""
        if not self._is_home:  # There attention fills the store itself.
            self._exchange.ask(wanted)

    def report(self, usage: Mapping[int, Usage], closing: bool) -> None:
        self.update_slots()
        processes = {}
        for name, slot in self.slots.items():
            memory, cpu = (used.memory, used.cpu) if (used := usage.get(slot.pid or 0)) else (0, 0.0)
            processes[name] = Process(
                slot.assignment.name,
                slot.report,
                slot.pid,
                memory,
                cpu,
                slot.is_stuck,
                slot.is_borrowed,
                slot.activity,
            )
            slot.activity = []
        output, packed = list(self._output), self._packer.packed
        self._output.clear()
        self.must_report = False
        self._send(HostReport(PROTOCOL, self.session, processes, closing, output, packed, self._notices))

    def _send(self, message: control.Control) -> bool:
        return self._services.send(self.attention, message)

    def _follow(self, orders: control.Orders) -> None:
        wanted = {assignment.id: assignment for assignment in orders.assignments}
        for name, slot in self.slots.items():
            if name not in wanted:
                slot.stop()
        for name, assignment in wanted.items():
            if name not in self.slots:
                birth = self._birth(assignment, orders)
                self.slots[name] = Slot(assignment, birth, self._services, self._log, self._note_change)
            self.slots[name].assign(assignment)
            self.must_report |= self.slots[name].life.state == "waiting"
        self._packer.follow(orders.packing)
        self.channel.keep_only({slot.assignment.name for slot in self.slots.values()})

    def _take(self, frame: bytes) -> None:
        try:
            payload = _decode(frame)
        except MALFORMED as error:
            self._log("bootstrap", f"cannot read what attention sent: {error}")
            return
        match payload:
            case control.Envelope(_, name, Handover() as handover) if name in self.slots:
                self.slots[name].hand_over(handover)
            case control.Envelope(_, name, control.Save() as request) if name in self.slots:
                self.slots[name].send(request)
            case control.FileRequest() | control.FileContents():
                self._exchange.receive(payload)
                self.must_report = True
            case control.Relayed() | control.LogLines() if self.proxy:
                self.proxy.receive(payload)
            case control.Ending():
                self.outcome = payload

    def _send_state(self, slot: Slot, content: Checkpoint | Handover) -> None:
        is_routine = isinstance(content, Checkpoint) and not (content.token or content.is_last)
        name, key = slot.assignment.id, slot.assignment.name
        envelope = encode(control.Envelope(name.partition("/")[0], name, content))
        is_urgent = isinstance(content, Handover) or content.is_last
        slot.delivery = self.channel.send(key, envelope, is_routine=is_routine, is_urgent=is_urgent)

    def _awaits_delivery(self, slot: Slot) -> bool:
        """A slot stays in the host's report until its last state has arrived, so that attention waits."""
        if slot.delivery is None or slot.delivery.is_done:
            return False
        if slot.assignment.node.keep if self._is_ending else not slot.delivery.is_routine:
            return True
        if self._is_ending:
            self.channel.cancel(slot.delivery)
        return False

    def _birth(self, assignment: control.Assignment, orders: control.Orders) -> control.Birth:
        self._births += 1
        return control.Birth(
            id=assignment.id,
            society=orders.society,
            name=assignment.name,
            node=assignment.node,
            inherited=assignment.inherited,
            incarnation=0,
            bootstrap=f"ipc://{self._services.sockets}/bootstrap",
            address=control.Address(f"ipc://{self._services.sockets}/{self.session}-{self._births}"),
            bind=(self._services.bind or orders.bind) if orders.networked else "",
            ports=self._services.ports or orders.ports,
            seed=orders.seed,
            log_level=level_of(assignment.name, orders.log_levels),
        )

    def _note_change(self) -> None:
        self.must_report = True
