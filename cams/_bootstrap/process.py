"""The bootstrap's process: private to one society on the host that launches, a daemon on the others."""

import logging
import os
import resource
import shutil
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

import msgspec
import zmq

from cams._bootstrap.governor import Governor
from cams._bootstrap.hosted import HostedSociety
from cams._bootstrap.proxy import CUT_OFF_AFTER, AttentionProxy
from cams._bootstrap.slot import Services, Slot
from cams._bootstrap.spawner import Zygote
from cams._errors import MALFORMED, CamsError
from cams._runs import Run, all_runs
from cams._society.model import Node
from cams._wire import control
from cams._wire.channel import Ack, ChannelMessage, Offer, Piece, Pull
from cams._wire.control import ATTENTION, HEARTBEAT, PROTOCOL, Checkpoint, Ending, Fault, Handover, Report
from cams._wire.loop import ActiveClock
from cams._wire.network import UNLIMITED, Network

LEASE = 60.0
"""Seconds without orders after which a far host stops a society's nodes."""
_ATTENTION_PATIENCE = 5.0
_decode = msgspec.msgpack.Decoder(
    control.Orders | control.Ping | Ending | ChannelMessage | Report | Checkpoint | Handover
).decode
_log = logging.getLogger("cams")


class _Versioned(msgspec.Struct):
    protocol: int


class Bootstrap:
    """Keeps the processes that attention assigns, and tells it how they are."""

    def __init__(self, sockets: str, bind: str = "", ports: str = "") -> None:
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 1 << 16), most))
        self.outcome: Ending | None = None
        self._network = Network()
        self._loop = self._network.loop
        self._is_closing = False
        self._loop.on_signals([signal.SIGTERM, signal.SIGINT, signal.SIGHUP], self._begin_closing)
        self._router = self._network.socket(zmq.ROUTER, router_mandatory=1, linger=200, maxmsgsize=UNLIMITED)
        self._router.bind(f"ipc://{sockets}/bootstrap")
        clock = ActiveClock(2 * HEARTBEAT)
        self._services = Services(self._loop, Zygote(), clock, self._send, sockets, bind, ports)
        self._societies: dict[str, HostedSociety] = {}
        self._governor = Governor(self._loop, self._slots)
        self._loop.read(self._router, self._receive)
        self._loop.every(HEARTBEAT, self._heartbeat)

    def run(self) -> None:
        try:
            while not self._is_done():
                self._loop.turn()
                self._drop_ended_societies()
                for hosted in self._societies.values():
                    if hosted.must_report:
                        hosted.report(self._governor.usage, self._is_closing)
            self._write_ending()  # Before the sockets go, which is when a client looks for it.
        finally:
            self._services.zygote.close()
            self._network.close()
            shutil.rmtree(self._services.sockets, ignore_errors=True)

    def _is_done(self) -> bool:
        raise NotImplementedError

    def _drop_ended_societies(self) -> None:
        """Only a far host outlives them."""

    def _write_ending(self) -> None:
        """On a far host, each society's proxy does that."""

    def _slots(self) -> Iterator[Slot]:
        return (slot for hosted in self._societies.values() for slot in hosted.slots.values())

    def _send(self, to: bytes, message: control.Control) -> bool:
        return bool(to) and self._network.send(self._router, message, to)

    def _receive(self) -> None:
        sender, *_, frame = self._router.recv_multipart()
        try:
            message = _decode(frame)
        except MALFORMED:
            message = None
            with suppress(*MALFORMED):
                message = msgspec.msgpack.decode(frame, type=_Versioned)
        match message:
            case control.Orders(protocol=version) | _Versioned(protocol=version) if version != PROTOCOL:
                self._send(sender, control.HostReport(PROTOCOL, session=""))
            case control.Orders():
                self._follow_orders(sender, message)
            case control.Ping(sent_at):
                self._send(sender, control.Ping(sent_at, time.time()))
            case Offer() | Pull() | Piece() | Ack():
                for hosted in self._societies.values():
                    if hosted.attention == sender:
                        hosted.receive_from_attention(message)
            case Ending():
                self.outcome = message
            case Report() | Checkpoint() | Handover():
                self._receive_from_node(sender, message)

    def _follow_orders(self, sender: bytes, orders: control.Orders) -> None:
        if hosted := self._societies.get(orders.run):
            hosted.follow_orders(sender, orders)

    def _receive_from_node(self, sender: bytes, message: Report | Checkpoint | Handover) -> None:
        name = sender.decode(errors="replace").rpartition("#")[0]
        hosted = self._societies.get(name.partition("/")[0])
        slot = hosted.slots.get(name) if hosted else None
        if hosted is None or slot is None or slot.routing_id != sender:
            return
        if isinstance(message, Report):
            slot.receive_report(message)
        else:
            hosted.receive_from_node(slot, message)

    def _heartbeat(self) -> None:
        self._governor.measure()
        for slot in self._slots():
            slot.check()
        for hosted in self._societies.values():
            hosted.channel.advance()
            hosted.must_report = True

    def _begin_closing(self) -> None:
        if not self._is_closing:
            self._is_closing = True
            self._loop.after(0.0, self._heartbeat)


class RemoteBootstrap(Bootstrap):
    """`cams host`: serves any society whose launcher this machine trusts."""

    def serve(self, port: int, on_listening: Callable[[int], None]) -> None:
        try:
            ports = range(port, port + bool(port))
            on_listening(self._network.listen(self._router, self._services.bind, ports))
        except BaseException:
            self._begin_closing()
            raise
        finally:
            self.run()

    def _is_done(self) -> bool:
        return self._is_closing and not self._societies

    def _follow_orders(self, sender: bytes, orders: control.Orders) -> None:
        if orders.run not in self._societies and not self._is_closing:
            _log.info("serving the society %s", orders.society)
            self._abandon_earlier_run(orders)
            hosted = self._societies[orders.run] = HostedSociety(self._services, None)
            # Two hosts on one machine may share a home, where the society is known already.
            if not any(run.id == orders.run and run.is_running for run in all_runs()):
                try:
                    hosted.proxy = AttentionProxy(self._network, orders, hosted.channel, hosted.silence)
                except (OSError, CamsError) as error:
                    _log.error("commands on this host will not find %s: %s", orders.society, error)
        super()._follow_orders(sender, orders)

    def _abandon_earlier_run(self, orders: control.Orders) -> None:
        """A launcher that begins a society anew will never come back for the last run of it."""
        for hosted in self._societies.values():
            run = hosted.proxy.run if hosted.proxy else None
            is_same = run and (run.name, run.home) == (orders.name, orders.home)
            if is_same and hosted.silence() > CUT_OFF_AFTER:
                hosted.abandon()
                hosted.update_slots()
        self._drop_ended_societies()

    def _drop_ended_societies(self) -> None:
        cause = "`cams host` was stopped" if self._is_closing else "the launching host fell silent"
        for run, hosted in list(self._societies.items()):
            is_cut_off = hosted.silence() > (CUT_OFF_AFTER if self._is_closing else LEASE)
            if is_cut_off or hosted.is_abandoned or hosted.outcome:
                hosted.abandon()
            elif self._is_closing:
                hosted.end()
            else:
                continue
            if not hosted.slots:
                del self._societies[run]
                if hosted.proxy:
                    hosted.proxy.close(hosted.outcome or Ending(Fault(f"this host has left: {cause}")))


class HomeBootstrap(Bootstrap):
    """Also keeps attention alive, and ends the society when the launcher has gone."""

    def __init__(self, run: Run, launcher: int) -> None:
        super().__init__(run.sockets)
        self._run, self._launcher = run, launcher
        self._societies[run.id] = HostedSociety(self._services, run.write_log)
        node = Node(config=msgspec.to_builtins(run), patience=_ATTENTION_PATIENCE)
        address = control.Address(run.attention)
        birth = control.Birth(ATTENTION, run.name, ATTENTION, node, {}, 0, run.bootstrap, address)
        assignment = control.Assignment(ATTENTION, ATTENTION, 0, node)
        self._attention = Slot(assignment, birth, self._services, run.write_log, lambda: None)
        self._attention.spawn()

    def _is_done(self) -> bool:
        if fault := self._attention.report.state == "failed" and self._attention.report.fault:
            self.outcome = Ending(Fault(f"attention keeps failing ({fault.text}); see `cams logs`"))
        # Attention ends the society, and takes as long as the saving does.
        overdue = self._is_closing and any(it.silence() > CUT_OFF_AFTER for it in self._societies.values())
        if overdue and self.outcome is None:
            self.outcome = Ending(Fault("attention fell silent before all was saved; see `cams logs`"))
        return self.outcome is not None

    def _write_ending(self) -> None:
        outcome = self.outcome or Ending()
        if os.getppid() != self._launcher:  # Or whoever watched would take it for a normal end.
            killed = Fault("the command that ran it was killed; start it again")
            outcome = Ending(outcome.fault or killed, outcome.notices)
        self._run.write_ending(outcome)

    def _follow_orders(self, sender: bytes, orders: control.Orders) -> None:
        self._attention.receive_report(Report("running"))
        super()._follow_orders(sender, orders)

    def _heartbeat(self) -> None:
        if os.getppid() != self._launcher:
            self._begin_closing()
        self._attention.check()
        super()._heartbeat()


def main() -> None:
    """Be the bootstrap of the run in the arguments, and print how the society ended."""
    run, launcher = msgspec.json.decode(sys.argv[1], type=Run), int(sys.argv[2])
    bootstrap = HomeBootstrap(run, launcher)
    bootstrap.run()
    with suppress(BrokenPipeError):
        os.write(1, msgspec.json.encode(bootstrap.outcome or Ending()))
    os._exit(0)
