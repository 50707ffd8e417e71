"""Attention's process: sockets and files around `reconcile`. No node's data passes through it."""

import logging
import os
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec
import zmq
from msgspec.structs import replace

from cams._attention import changes, plans
from cams._attention.checkpoints import Checkpoints
from cams._attention.desired import Desired, Ending, Observed, Placement
from cams._attention.hosts import HostLink
from cams._attention.reconcile import has_ended, reconcile, to_set_running
from cams._attention.requests import (
    Apply,
    AskSociety,
    AskState,
    AskStatus,
    AttentionStatus,
    ClientRequest,
    Directory,
    Follow,
    Reply,
    Stop,
)
from cams._attention.status import status_of
from cams._attention.storage import load_desired, save_desired
from cams._errors import CamsError, unknown
from cams._node.core import Counts
from cams._runs import Run
from cams._society.model import Society
from cams._wire import keys
from cams._wire.control import (
    HEARTBEAT,
    PROTOCOL,
    Birth,
    Census,
    Checkpoint,
    Control,
    Dismissal,
    Estate,
    Orders,
    Parcel,
    Save,
    Trouble,
)
from cams._wire.loop import Stopwatch
from cams._wire.network import Network
from cams._wire.packets import MALFORMED

_RESEND_AFTER = 1.0
_decode = msgspec.msgpack.Decoder(ClientRequest).decode
_log = logging.getLogger("cams")


def host_keys(society: Society) -> dict[str, str]:
    return {
        name: keys.public_key() if host.local else keys.key_of(name) for name, host in society.hosts.items()
    }


def run_attention(birth: Birth) -> int:
    _Attention(msgspec.convert(birth.node.config, Run), birth.incarnation).run()
    return 0


class _Attention:
    def __init__(self, run: Run, restarts: int) -> None:
        self._run = run
        self._restarts = restarts
        self._network = Network()
        self._clock = Stopwatch(2 * HEARTBEAT)
        self._desired = load_desired(run)
        society = self._desired.society
        self._checkpoints = Checkpoints(Path(run.folder, "checkpoints"), may_keep=run.name == society.name)
        self._keys = host_keys(society)
        self._assignments = plans.assignments(self._desired, self._keys)
        self._links = {host: self._connect(host) for host in self._assignments}
        self._orders: dict[str, Orders] = {}
        self._phase_began = self._clock()
        self._counts: dict[str, tuple[str, Counts]] = {}
        self._leaving: dict[str, tuple[Society, str]] = {}
        """Removed nodes whose last checkpoint is still to be kept, by id."""
        self._estate_sent_at: dict[str, float] = {}
        self._applying: dict[bytes, Apply] = {}
        self._awaiting_status: set[bytes] = set()
        self._followers: dict[bytes, tuple[tuple[str, ...], Directory | None]] = {}
        self._clients = self._network.socket(zmq.ROUTER, router_mandatory=1, router_handover=1, linger=200)
        self._clients.bind(run.attention)
        self._network.loop.read(self._clients, self._serve)
        self._network.loop.every(HEARTBEAT, self._orders.clear)

    def run(self) -> None:
        while not has_ended(self._desired, self._observe()):
            self._network.loop.turn()
            self._decide()
            self._give_orders()
            self._answer_clients()
        ending = self._desired.ending or Ending()
        self._checkpoints.close()
        for client in self._followers:
            self._reply(client, Directory((), ending))
        self._links[self._desired.society.home].send(Dismissal(ending.trouble))
        while True:  # The bootstrap ends this process; an exit of its own would look like a crash.
            self._network.loop.turn()

    def _connect(self, host: str) -> HostLink:
        society = self._desired.society
        endpoint = self._run.bootstrap if host == society.home else society.hosts[host].endpoint
        return HostLink(
            self._network, endpoint, self._keys.get(host, ""), self._clock, partial(self._hear, host)
        )

    def _observe(self) -> Observed:
        return Observed(
            {host: link.view for host, link in self._links.items()}, self._clock() - self._phase_began
        )

    def _revisions(self) -> dict[str, int]:
        return {
            each.id: each.plan.revision for host in self._assignments.values() for each in host if each.plan
        }

    def _decide(self) -> None:
        before = self._desired
        while (
            following := reconcile(self._desired, self._observe(), self._revisions())
        ) != self._desired or (following := self._begin_next_change()) != self._desired:
            self._want(following)
        if self._desired != before:
            self._save()
        for placement in to_set_running(self._desired, self._observe(), self._revisions()):
            self._send_estate(placement, None)

    def _begin_next_change(self) -> Desired:
        desired = self._desired
        if desired.change is None and desired.ending is None:
            for request in self._applying.values():
                if request.id not in desired.results and request.revision in (None, desired.revision):
                    return changes.begin(
                        desired, request.id, request.society, request.swaps, request.restarts
                    )
        return desired

    def _want(self, desired: Desired) -> None:
        before, self._desired = self._desired, desired
        self._assignments = plans.assignments(desired, self._keys)
        if (before.change and before.change.phase) != (desired.change and desired.change.phase):
            self._phase_began = self._clock()
        for host in {*before.lost} ^ {*desired.lost}:
            _log.warning("host %s is %s", host, "lost" if host in desired.lost else "back")
        for name, old in before.placements.items():
            new = desired.placements.get(name)
            if new is None:
                self._checkpoints.forget(name)
                self._counts.pop(name, None)
                if before.society.nodes[name].keep:
                    self._leaving[old.id] = (before.society, name)
            elif new.id != old.id:
                _log.info("%s is now %s on %s", name, new.node.agent or new.node.command[0], new.host)

    def _save(self) -> None:
        try:
            save_desired(self._run, self._desired)
        except OSError as error:
            _log.error("cannot save the society (%s); if attention dies now, this change is lost", error)

    def _give_orders(self) -> None:
        desired = self._desired
        society = desired.society
        for host, link in self._links.items():
            orders = Orders(
                PROTOCOL, desired.run, society.name, desired.sessions.get(host, ""), self._assignments[host]
            )
            if here := society.hosts.get(host):
                orders.networked, orders.bind, orders.ports = True, here.bind or here.advertised, here.ports
            if orders != self._orders.get(host) and link.send(orders):
                self._orders[host] = orders

    def _hear(self, host: str, message: Census | Parcel) -> None:
        desired = self._desired
        if isinstance(message, Census):
            for source, text in message.output:
                self._run.write_log(source, text)
            for name, process in message.processes.items():
                current = desired.placements.get(process.name)
                if current and current.id == name and process.report.state in ("running", "failed"):
                    self._counts[process.name] = (name, process.report.counts)
            return
        content = message.content
        if message.id in self._leaving and isinstance(content, Checkpoint) and content.state:
            self._checkpoints.put(*self._leaving[message.id], content.state)
        placement = next(
            (each for each in desired.placements.values() if message.id in (each.id, each.follows)), None
        )
        if placement is None or isinstance(content, Save):
            return  # From a stale copy.
        is_superseded = message.id != placement.id and self._observe().report(placement).state == "running"
        if content.state and not is_superseded:
            self._checkpoints.put(desired.society, placement.name, content.state)
        if isinstance(content, Checkpoint):
            if content.token:
                self._reply(bytes.fromhex(content.token), Reply(state=content.state, tick=content.tick))
        elif (change := desired.change) and change.phase == "handing":
            successor = change.candidates.get(placement.name)
            if successor and successor.id == content.heir:
                self._send_estate(successor, content)

    def _send_estate(self, placement: Placement, estate: Estate | None) -> None:
        """Pass on a predecessor's estate, or make one from the last checkpoint."""
        now = self._clock()
        self._estate_sent_at = {
            name: at for name, at in self._estate_sent_at.items() if now - at < _RESEND_AFTER
        }
        if placement.id in self._estate_sent_at:
            return
        if estate is None:
            counted_for, counts = self._counts.get(placement.name, (placement.id, Counts()))
            estate = Estate(counts=replace(counts, restarts=counts.restarts + (counted_for != placement.id)))
        # An agent that is swapped back in finds its own state again, and so cannot overwrite it with none.
        if estate.state is None or estate.state.agent != placement.agent_class:
            try:
                estate.state = self._checkpoints.get(
                    self._desired.society, placement.name, placement.agent_class
                )
            except (CamsError, OSError) as error:
                self._estate_sent_at[placement.id] = now
                _log.error("%s cannot start: %s", placement.name, error)
                if change := self._desired.change:
                    self._want(changes.conclude(self._desired, change.id, Trouble(str(error), "input")))
                    self._save()
                return
        if self._links[placement.host].send(Parcel(self._desired.run, placement.id, estate)):
            self._estate_sent_at[placement.id] = now

    def _serve(self) -> None:
        client, *_, frame = self._clients.recv_multipart()
        desired = self._desired
        try:
            request = _decode(frame)
        except MALFORMED as error:
            self._reply(client, Reply(Trouble(f"attention cannot read the request: {error}", "input")))
            return
        match request:
            case AskStatus():
                self._awaiting_status.add(client)
            case AskSociety():
                interfaces = {
                    name: each.interface for name, each in desired.placements.items() if each.interface
                }
                self._reply(
                    client, Reply(society=desired.society, revision=desired.revision, interfaces=interfaces)
                )
            case AskState(node):
                self._fetch_state(client, node)
            case Apply():
                self._applying[client] = request
            case Follow(nodes):
                self._followers[client] = (nodes, None)
            case Stop():
                self._want(replace(desired, ending=desired.ending or Ending()))
                self._save()
                self._reply(client, Reply())

    def _fetch_state(self, client: bytes, node: str) -> None:
        desired = self._desired
        placement = desired.placements.get(node)
        if placement is None:
            self._reply(client, Reply(Trouble(unknown("node", node, desired.placements), "input")))
        elif placement.host in desired.lost or self._observe().report(placement).state == "failed":
            with suppress(CamsError, OSError):
                self._reply(
                    client, Reply(state=self._checkpoints.get(desired.society, node, placement.agent_class))
                )
        else:
            self._links[placement.host].send(Parcel(desired.run, placement.id, Save(client.hex())))

    def _answer_clients(self) -> None:
        desired, observed = self._desired, self._observe()
        for client, request in list(self._applying.items()):
            if reply := _verdict(desired, request):
                self._reply(client, reply)
                del self._applying[client]
        # Just after a restart, attention has nothing true to say until the hosts have spoken.
        if self._awaiting_status and all(
            view.session or view.silence > 1 for view in observed.hosts.values()
        ):
            status = status_of(
                self._run.name, desired, observed, AttentionStatus(os.getpid(), self._restarts)
            )
            while self._awaiting_status:
                self._reply(self._awaiting_status.pop(), Reply(status=status))
        for client, (nodes, sent) in list(self._followers.items()):
            if (directory := self._directory(nodes)) != sent:
                self._followers[client] = (nodes, directory)
                if not self._reply(client, directory):
                    del self._followers[client]

    def _directory(self, nodes: tuple[str, ...]) -> Directory:
        desired = self._desired
        reachable = [each for each in desired.everything_placed() if each.host not in desired.lost]
        shown = [each for each in reachable if each.name in nodes or "*" in nodes]
        return Directory(plans.peers(shown, desired.society.home, desired.society, self._keys))

    def _reply(self, client: bytes, message: Control) -> bool:
        return self._network.send(self._clients, message, client)


def _verdict(desired: Desired, request: Apply) -> Reply | None:
    if request.id in desired.results:
        return Reply(desired.results[request.id])
    if desired.ending:
        is_launch_that_finished = (
            desired.change is not None
            and desired.change.id == request.id
            and desired.change.phase == "settling"
        )
        return Reply(
            desired.ending.trouble
            or (None if is_launch_that_finished else Trouble("the society is stopping"))
        )
    if desired.change is None and request.revision not in (None, desired.revision):
        return Reply(outdated=True)
    return None
