"""The bootstrap's process: private to one society on the host that launches, a daemon on the others."""

import logging
import os
import resource
import shutil
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress

import msgspec
import zmq

from cams._bootstrap.governor import Governor
from cams._bootstrap.guest import CUT_OFF_AFTER, Guest
from cams._bootstrap.keeper import Zygote
from cams._bootstrap.slot import Services, Slot
from cams._bootstrap.tenant import Tenant
from cams._bootstrap.zygote import ATTENTION
from cams._errors import MALFORMED, CamsError
from cams._runs import Run, all_runs, socket_folder
from cams._society.model import Node
from cams._wire.control import (
    HEARTBEAT,
    PROTOCOL,
    Address,
    Assignment,
    Birth,
    Census,
    Checkpoint,
    Control,
    Dismissal,
    Estate,
    Orders,
    Ping,
    Report,
    Trouble,
)
from cams._wire.courier import CourierMessage, Offer, Piece, Pull, Receipt
from cams._wire.loop import Stopwatch
from cams._wire.network import UNLIMITED, Network

LEASE = 60.0
"""Seconds without orders after which a far host stops a society's nodes."""
_ATTENTION_PATIENCE = 5.0
_decode = msgspec.msgpack.Decoder(
    Orders | Ping | Dismissal | CourierMessage | Report | Checkpoint | Estate
).decode
_log = logging.getLogger("cams")


class _Versioned(msgspec.Struct):
    protocol: int


class Bootstrap:
    """Keeps the processes that attention assigns, and tells it how they are."""

    def __init__(self, sockets: str, bind: str = "", ports: str = "") -> None:
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 1 << 16), most))
        self._sockets, self._bind, self._ports = sockets, bind, ports
        self._network = Network()
        self._loop = self._network.loop
        self._is_closing = False
        self._clock = Stopwatch(2 * HEARTBEAT)
        self._loop.on_signals([signal.SIGTERM, signal.SIGINT, signal.SIGHUP], self._begin_closing)
        self._router = self._network.socket(zmq.ROUTER, router_mandatory=1, linger=200, maxmsgsize=UNLIMITED)
        self._router.bind(f"ipc://{sockets}/bootstrap")
        self._services = Services(self._loop, Zygote(), self._clock, self._send)
        self._tenants: dict[str, Tenant] = {}
        self._governor = Governor(self._loop, self._slots)
        self._loop.read(self._router, self._receive)
        self._loop.every(HEARTBEAT, self._beat)

    def run(self) -> None:
        try:
            while not self._is_done():
                self._loop.turn()
                self._part_with_tenants()
                for tenant in self._tenants.values():
                    if tenant.has_news:
                        tenant.tidy()
                        self._send(tenant.attention, tenant.census(self._governor.usage, self._is_closing))
        finally:
            self._services.zygote.close()
            self._network.close()
            shutil.rmtree(self._sockets, ignore_errors=True)

    def _is_done(self) -> bool:
        raise NotImplementedError

    def _tenant_for(self, orders: Orders) -> Tenant | None:
        return self._tenants.get(orders.run)

    def _part_with_tenants(self) -> None:
        """Only a far host outlives them."""

    def _dismiss(self, dismissal: Dismissal) -> None:
        """Only the bootstrap that started attention ends with the society."""

    def _slots(self) -> Iterator[Slot]:
        return (slot for tenant in self._tenants.values() for slot in tenant.slots.values())

    def _send(self, to: bytes, message: Control) -> bool:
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
            case Orders(protocol=version) | _Versioned(protocol=version) if version != PROTOCOL:
                self._send(sender, Census(PROTOCOL, session=""))
            case Orders():
                self._obey(sender, message)
            case Ping():
                self._send(sender, message)
            case Offer() | Pull() | Piece() | Receipt():
                for tenant in self._tenants.values():
                    if tenant.attention == sender:
                        tenant.hear_attention(message)
            case Dismissal():
                self._dismiss(message)
            case Report() | Checkpoint() | Estate():
                self._hear_node(sender, message)

    def _obey(self, sender: bytes, orders: Orders) -> None:
        if tenant := self._tenant_for(orders):
            tenant.obey(sender, orders)

    def _hear_node(self, sender: bytes, message: Report | Checkpoint | Estate) -> None:
        name = sender.decode(errors="replace").rpartition("#")[0]
        tenant = self._tenants.get(name.partition("/")[0])
        slot = tenant.slots.get(name) if tenant else None
        if tenant is None or slot is None or slot.routing_id != sender:
            return
        if isinstance(message, Report):
            slot.hear_report(message)
        else:
            tenant.hear_node(slot, message)

    def _beat(self) -> None:
        self._governor.measure()
        for slot in self._slots():
            slot.check()
        for tenant in self._tenants.values():
            tenant.courier.advance()
            tenant.has_news = True

    def _begin_closing(self) -> None:
        if not self._is_closing:
            self._is_closing = True
            self._loop.after(0.0, self._beat)


class FarBootstrap(Bootstrap):
    """`cams host`: serves any society whose launcher this machine trusts."""

    def __init__(self, bind: str, port: int, ports: str) -> None:
        super().__init__(socket_folder(), bind, ports)
        self._port = port

    def serve(self, on_listening: Callable[[int], None]) -> None:
        try:
            on_listening(
                self._network.listen(
                    self._router, self._bind, range(self._port, self._port + bool(self._port))
                )
            )
        except BaseException:
            self._begin_closing()
            raise
        finally:
            self.run()

    def _is_done(self) -> bool:
        return self._is_closing and not self._tenants

    def _tenant_for(self, orders: Orders) -> Tenant | None:
        if orders.run not in self._tenants and not self._is_closing:
            _log.info("serving the society %s", orders.society)
            self._abandon_forerunner(orders)
            tenant = self._tenants[orders.run] = Tenant(
                self._services, self._sockets, self._bind, self._ports, None
            )
            # Two hosts on one machine may share a home, where the society is known already.
            if not any(run.id == orders.run and run.is_running for run in all_runs()):
                try:
                    tenant.guest = Guest(self._network, orders, tenant.courier, tenant.silence)
                except (OSError, CamsError) as error:
                    _log.error("commands on this host will not find %s: %s", orders.society, error)
        return self._tenants.get(orders.run)

    def _abandon_forerunner(self, orders: Orders) -> None:
        """A launcher that begins a society anew will never come back for the last run of it."""
        for tenant in self._tenants.values():
            run = tenant.guest.run if tenant.guest else None
            if (
                run
                and (run.name, run.home) == (orders.name, orders.home)
                and tenant.silence() > CUT_OFF_AFTER
            ):
                tenant.abandon()
                tenant.tidy()
        self._part_with_tenants()

    def _part_with_tenants(self) -> None:
        for run, tenant in list(self._tenants.items()):
            is_cut_off = tenant.silence() > (CUT_OFF_AFTER if self._is_closing else LEASE)
            if is_cut_off or tenant.is_abandoned or tenant.dismissal:
                tenant.abandon()
            elif self._is_closing:
                tenant.end()
            else:
                continue
            if not tenant.slots:
                del self._tenants[run]
                if tenant.guest:
                    cause = (
                        "`cams host` was stopped" if self._is_closing else "the launching host fell silent"
                    )
                    tenant.guest.close(tenant.dismissal or Dismissal(Trouble(f"this host has left: {cause}")))


class HomeBootstrap(Bootstrap):
    """Also keeps attention alive, and ends the society when the launcher has gone."""

    def __init__(self, run: Run, launcher: int) -> None:
        super().__init__(run.sockets)
        self.dismissal: Dismissal | None = None
        self._launcher = launcher
        self._tenants[run.id] = Tenant(self._services, run.sockets, "", "", run.write_log)
        node = Node(config=msgspec.to_builtins(run), patience=_ATTENTION_PATIENCE)
        birth = Birth(ATTENTION, run.name, ATTENTION, node, {}, 0, run.bootstrap, Address(run.attention))
        self._attention = Slot(
            Assignment(ATTENTION, ATTENTION, 0, node), birth, self._services, run.write_log, lambda: None
        )
        self._attention.begin_life()

    def _is_done(self) -> bool:
        if trouble := self._attention.report.state == "failed" and self._attention.report.trouble:
            self.dismissal = Dismissal(Trouble(f"attention keeps failing ({trouble.text}); see `cams logs`"))
        # Attention ends the society, and takes as long as the saving does.
        overdue = self._is_closing and any(each.silence() > CUT_OFF_AFTER for each in self._tenants.values())
        if overdue and self.dismissal is None:
            self.dismissal = Dismissal(Trouble("attention fell silent before all was saved; see `cams logs`"))
        return self.dismissal is not None

    def _obey(self, sender: bytes, orders: Orders) -> None:
        self._attention.hear_report(Report("running"))
        super()._obey(sender, orders)

    def _dismiss(self, dismissal: Dismissal) -> None:
        self.dismissal = dismissal

    def _beat(self) -> None:
        if os.getppid() != self._launcher:
            self._begin_closing()
        self._attention.check()
        super()._beat()


def main() -> None:
    """Be the bootstrap of the run in the arguments, and print how the society ended."""
    bootstrap = HomeBootstrap(msgspec.json.decode(sys.argv[1], type=Run), int(sys.argv[2]))
    bootstrap.run()
    with suppress(BrokenPipeError):
        os.write(1, msgspec.json.encode(bootstrap.dismissal or Dismissal()))
    os._exit(0)
