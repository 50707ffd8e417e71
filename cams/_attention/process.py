"""Attention's process: sockets and files around `reconcile`. No node's data passes through it."""

import logging
import os
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec

from cams._attention import changes, plans
from cams._attention.callers import Caller, Callers
from cams._attention.checkpoints import Checkpoints
from cams._attention.desired import Desired, Ending, Observed, Origin
from cams._attention.estates import Estates
from cams._attention.hosts import HostLink
from cams._attention.origins import packing_for
from cams._attention.reconcile import end, has_ended, reconcile, to_set_running, unsaved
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
from cams._attention.status import Blame, describe_transfer, status_of
from cams._attention.storage import load_desired, save_desired
from cams._errors import CamsError, Notice, unknown
from cams._runs import LogReader, Run
from cams._society.problems import link_problems
from cams._society.society import Society
from cams._society.tables import texts_in
from cams._travel import store
from cams._travel.usage import paths_named
from cams._wire import keys
from cams._wire.control import (
    HEARTBEAT,
    PROTOCOL,
    Birth,
    Census,
    Dismissal,
    Orders,
    Parcel,
    Relayed,
    Save,
    Trouble,
)
from cams._wire.loop import Stopwatch
from cams._wire.network import Network

_FAREWELL_WITHIN = 2.0
_GLANCE = 0.005
_FOLLOWER_LEASE = 60.0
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
        self._checkpoints.reclaim(society)
        self._keys = host_keys(society)
        self._assignments = plans.assignments(self._desired, self._keys)
        self._links = {host: self._connect(host) for host in self._assignments}
        self._far = [link for host, link in self._links.items() if host != society.home]
        self._estates = Estates(self._checkpoints, self._links)
        self._callers = Callers(self._network, run.attention, society.home, self._links, self._serve)
        self._blame = Blame()
        self._orders: dict[str, Orders] = {}
        self._phase_began = self._clock()
        self._is_sending_ahead = False
        self._fetched: set[str] = set()
        self._dismissal: Dismissal | None = None
        self._applying: dict[Caller, Apply] = {}
        self._awaiting_status: set[Caller] = set()
        self._stoppers: set[Caller] = set()
        self._followers: dict[Caller, tuple[tuple[str, ...], Directory | None, float]] = {}
        self._network.loop.every(HEARTBEAT, self._beat)

    def run(self) -> None:
        while not has_ended(self._desired, self._observe()):
            self._network.loop.turn()
            self._decide()
            self._fetch_files()
            self._give_orders()
            self._answer_clients()
        self._dismiss()
        while True:  # The bootstrap ends this process; an exit of its own would look like a crash.
            self._network.loop.turn()

    def _dismiss(self) -> None:
        desired = self._desired
        ending = desired.ending or Ending()
        flushed = self._checkpoints.flush()
        while not flushed.done():  # Silence over a slow disk would have this process killed as hung.
            self._network.loop.turn(time.monotonic() + _GLANCE)
            self._give_orders()
        self._checkpoints.close()
        remarks = (*ending.remarks, *unsaved(desired, self._observe()), *self._remarks())
        self._dismissal = dismissal = Dismissal(ending.trouble, remarks)
        self._run.write_ending(dismissal)
        for remark in remarks:
            self._run.write_log("attention", remark.text)
        for caller in self._followers:
            self._callers.reply(caller, Directory((), ending))
        for caller in self._stoppers:
            self._callers.reply(caller, Reply(dismissal=dismissal))
        farewells = [link.dismiss(dismissal) for link in self._far if link.view.connected]
        give_up_at = time.monotonic() + _FAREWELL_WITHIN
        while not all(each.is_done for each in farewells) and time.monotonic() < give_up_at:
            self._network.loop.turn(give_up_at)
        self._links[desired.society.home].send(dismissal)

    def _connect(self, host: str) -> HostLink:
        society = self._desired.society
        endpoint = self._run.bootstrap if host == society.home else society.hosts[host].endpoint
        hear, log = partial(self._hear, host), partial(LogReader, self._run)
        return HostLink(self._network, endpoint, self._keys.get(host, ""), self._clock, hear, log)

    def _beat(self) -> None:
        self._orders.clear()
        for link in self._links.values():
            link.courier.advance()
        for link in self._far:
            link.beat()
        if self._progress():  # Time limits are for what is stuck, not for what is slow.
            self._phase_began = self._clock()

    def _progress(self) -> str:
        transfers = [(host, each) for host, link in self._links.items() for each in link.courier.transfers]
        return "; ".join(filter(None, (describe_transfer(*each) for each in transfers)))

    def _observe(self) -> Observed:
        views = {host: link.view for host, link in self._links.items()}
        return Observed(views, self._clock() - self._phase_began, self._is_sending_ahead)

    def _revisions(self) -> dict[str, int]:
        return {
            each.id: each.plan.revision for host in self._assignments.values() for each in host if each.plan
        }

    def _decide(self) -> None:
        before, self._is_sending_ahead = self._desired, self._estates.send_ahead(self._desired)
        while (
            following := reconcile(self._desired, self._observe(), self._revisions())
        ) != self._desired or (following := self._begin_next_change()) != self._desired:
            self._want(following)
            self._is_sending_ahead = self._estates.send_ahead(following)
        for placement in to_set_running(self._desired, self._observe(), self._revisions()):
            self._estates.bequeath(self._desired, placement)
        for candidate in self._desired.change.candidates.values() if self._desired.change else ():
            if text := self._estates.refusal(self._desired, candidate):
                self._fail_change(Trouble(text, "input"))
        if self._desired != before:
            self._save()

    def _begin_next_change(self) -> Desired:
        desired = self._desired
        if desired.change is None and desired.ending is None:
            for caller, request in self._applying.items():
                if request.id not in desired.results and request.revision in (None, desired.revision):
                    asker = _origin_of(request, caller.host, desired.society)
                    return changes.begin(
                        desired,
                        request.id,
                        request.society,
                        request.swaps,
                        request.restarts,
                        asker,
                        request.named,
                        request.absent,
                    )
        return desired

    def _fail_change(self, trouble: Trouble) -> None:
        if change := self._desired.change:
            self._want(changes.conclude(self._desired, change.id, trouble))

    def _want(self, desired: Desired) -> None:
        before, self._desired = self._desired, desired
        self._assignments = plans.assignments(desired, self._keys)
        self._estates.follow(before, desired)
        phases = [(each.change and each.change.phase, bool(each.ending)) for each in (before, desired)]
        if phases[0] != phases[1]:
            self._phase_began = self._clock()
        for host in {*before.lost} ^ {*desired.lost}:
            _log.warning("host %s is %s", host, "lost" if host in desired.lost else "back")
        for name, old in before.placements.items():
            if (new := desired.placements.get(name, old)).id != old.id:
                _log.info("%s is now %s on %s", name, new.node.agent or new.node.command[0], new.host)

    def _save(self) -> None:
        try:
            save_desired(self._run, self._desired)
        except OSError as error:
            _log.error("cannot save the society (%s); if attention dies now, this change is lost", error)

    def _fetch_files(self) -> None:
        """Files from a far host go through this one, which can then serve them if that host is lost."""
        for each in self._desired.everything_placed():
            if each.files and each.files not in self._fetched and each.origin:
                exchange = self._links[each.origin.host].exchange
                if exchange.error:
                    self._fail_change(Trouble(f"host {self._desired.society.home} {exchange.error}"))
                    exchange.error = ""
                elif exchange.may_ask and (missing := store.missing(each.files, or_in_place=False)):
                    exchange.ask(missing)
                elif exchange.may_ask:
                    self._fetched.add(each.files)
                    self._orders.clear()  # So that the bootstrap here looks again.

    def _give_orders(self) -> None:
        desired = self._desired
        society = desired.society
        for host, link in self._links.items():
            orders = Orders(
                PROTOCOL,
                desired.run,
                society.name,
                desired.sessions.get(host, ""),
                self._assignments[host],
                name=self._run.name,
                home=society.home,
                attention=self._restarts,
                is_ending=desired.ending is not None,
                packing=packing_for(host, desired),
            )
            if here := society.hosts.get(host):
                orders.networked, orders.bind, orders.ports = True, here.bind or here.advertised, here.ports
            if orders != self._orders.get(host) and link.send(orders):
                self._orders[host] = orders

    def _hear(self, host: str, message: Census | Parcel | Relayed) -> None:
        desired = self._desired
        match message:
            case Census():
                for source, text in message.output:
                    self._run.write_log(source, text)
                self._estates.count(desired, message)
                self._blame.follow(desired, self._observe())
            case Relayed(client, frame):
                self._callers.hear(Caller(host, client), frame)
            case Parcel() if not self._dismissal:
                if answer := self._estates.receive(desired, self._observe(), message):
                    reply = Reply(state=answer.state, tick=answer.tick)
                    self._callers.reply(Caller.of_token(answer.token), reply)

    def _serve(self, caller: Caller, request: ClientRequest) -> None:
        desired, reply = self._desired, partial(self._callers.reply, caller)
        match request:
            case AskStatus():
                self._awaiting_status.add(caller)
            case AskSociety():
                reply(
                    Reply(society=desired.society, revision=desired.revision, interfaces=desired.interfaces)
                )
            case AskState(node):
                self._fetch_state(caller, node)
            case Apply():
                self._applying[caller] = request
                if progress := self._progress():
                    reply(Reply(progress=progress))
            case Follow(nodes):
                self._followers[caller] = (nodes, None, self._clock())
            case Stop() if self._dismissal:
                reply(Reply(dismissal=self._dismissal))
            case Stop():
                if not desired.ending:
                    self._want(end(desired, self._observe()))
                    self._save()
                self._stoppers.add(caller)
                reply(Reply(progress=self._progress()))

    def _fetch_state(self, caller: Caller, node: str) -> None:
        desired, reply = self._desired, partial(self._callers.reply, caller)
        placement = desired.placements.get(node)
        if placement is None:
            reply(Reply(Trouble(unknown("node", node, desired.placements), "input")))
        elif placement.host in desired.lost or self._observe().report(placement).state == "failed":
            with suppress(CamsError, OSError):
                reply(Reply(state=self._checkpoints.get(desired.society, node, *placement.state_ids)))
        elif any(each.key == node for each in self._links[placement.host].courier.transfers):
            reply(Reply(progress=self._progress()))
        else:
            self._links[placement.host].ship("~save", Parcel(desired.run, placement.id, Save(caller.token)))

    def _answer_clients(self) -> None:
        desired, observed = self._desired, self._observe()
        for caller, request in list(self._applying.items()):
            if reply := _verdict(desired, request):
                self._callers.reply(caller, reply)
                del self._applying[caller]
        # Just after a restart, attention has nothing true to say until the hosts have spoken.
        if self._awaiting_status and all(
            view.session or view.silence > 1 for view in observed.hosts.values()
        ):
            attention = AttentionStatus(os.getpid(), self._restarts)
            status = status_of(
                self._run.name, desired, observed, attention, self._blame.late, self._problems()
            )
            while self._awaiting_status:
                self._callers.reply(self._awaiting_status.pop(), Reply(status=status))
        for caller, (nodes, sent, heard_at) in list(self._followers.items()):
            is_there = caller.host == desired.society.home or self._clock() - heard_at < _FOLLOWER_LEASE
            if is_there and (directory := self._directory(nodes, caller.host)) != sent:
                self._followers[caller] = (nodes, directory, heard_at)
                is_there = self._callers.reply(caller, directory)
            if not is_there:
                del self._followers[caller]

    def _remarks(self) -> list[Notice]:
        hosts = [remark for link in self._links.values() for remark in link.view.remarks]
        return [*hosts, *self._checkpoints.remarks, *map(Notice, self._estates.refused.values())]

    def _problems(self) -> tuple[str, ...]:
        links = link_problems(self._desired.society, self._desired.interfaces)
        notices = [*self._remarks(), *(each for each in links if each.is_failure)]
        return (*(each.text for each in notices), *self._run.disk_problems())

    def _directory(self, nodes: tuple[str, ...], host: str) -> Directory:
        desired = self._desired
        reachable = [each for each in desired.everything_placed() if each.host not in desired.lost]
        shown = [each for each in reachable if each.name in nodes or "*" in nodes]
        return Directory(plans.peers(shown, host, desired.society, self._keys))


def _origin_of(request: Apply, host: str, society: Society) -> Origin:
    """On this host nodes work in the launcher's folder, unless a new setting names a path in the caller's."""
    old, new = (
        {*texts_in([node.config for node in each.nodes.values()])} for each in (society, request.society)
    )
    relative = [text for text in new - old if not text.startswith(("/", "~"))]
    is_meant = host != society.home or any(paths_named(relative, [Path(request.folder)]))
    return Origin(host, request.folder if is_meant else "")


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
