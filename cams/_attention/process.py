"""Attention's process: sockets and files around `reconcile`. No node's data passes through it."""

import logging
import os
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec

from cams._attention import changes, plans, requests
from cams._attention.callers import Caller, Callers
from cams._attention.checkpoints import Checkpoints
from cams._attention.desired import Desired, Observed, Origin, load_desired, save_desired
from cams._attention.handovers import Handovers
from cams._attention.history import History
from cams._attention.hosts import HostLink
from cams._attention.leases import Leases
from cams._attention.origins import packing_for
from cams._attention.reconcile import end, has_ended, reconcile, to_start, unsaved
from cams._attention.requests import Reply
from cams._attention.status import LateTicks, breakpoints_passed, describe_transfer, status_of
from cams._errors import CamsError, Notice, unknown
from cams._filesync import store
from cams._filesync.usage import paths_named
from cams._runs import LogReader, Run
from cams._society.granting import absence
from cams._society.problems import link_problems
from cams._society.society import Society
from cams._society.tables import texts_in
from cams._wire import control, keys
from cams._wire.control import HEARTBEAT, PROTOCOL, Fault
from cams._wire.loop import ActiveClock
from cams._wire.network import Network

_ANNOUNCE_WITHIN = 2.0
_TOO_OLD = "a node has a lease, as in a take-over, and this cams is too old for that; upgrade it, or wait"
_POLL_EVERY = 0.005
_FOLLOWER_LEASE = 60.0
_log = logging.getLogger("cams")


def host_keys(society: Society) -> dict[str, str]:
    return {name: keys.public_key() if it.local else keys.key_of(name) for name, it in society.hosts.items()}


def run_attention(birth: control.Birth) -> int:
    _Attention(msgspec.convert(birth.node.config, Run), birth.incarnation).run()
    return 0


class _Attention:
    def __init__(self, run: Run, restarts: int) -> None:
        self._run = run
        self._restarts = restarts
        self._network = Network()
        self._clock = ActiveClock(2 * HEARTBEAT)
        self._desired = load_desired(run)
        society = self._desired.society
        self._checkpoints = Checkpoints(Path(run.folder, "checkpoints"), may_keep=run.name == society.name)
        self._checkpoints.reclaim(society)
        self._keys = host_keys(society)
        self._assignments = plans.assignments(self._desired, self._keys)
        self._links = {host: self._connect(host) for host in self._assignments}
        self._far = [link for host, link in self._links.items() if host != society.home]
        self._handovers = Handovers(self._checkpoints, self._links)
        self._callers = Callers(self._network, run.attention, society.home, self._links, self._serve)
        self._late_ticks = LateTicks()
        self._history = History()
        self._leases = Leases()
        self._orders: dict[str, control.Orders] = {}
        self._phase_began = self._clock()
        self._is_sending_ahead = False
        self._fetched: set[str] = set()
        self._outcome: control.Ending | None = None
        self._applying: dict[Caller, requests.Apply] = {}
        self._awaiting_status: set[Caller] = set()
        self._stoppers: set[Caller] = set()
        self._followers: dict[Caller, tuple[tuple[str, ...], requests.Directory | None, float]] = {}
        self._network.loop.every(HEARTBEAT, self._heartbeat)

    def run(self) -> None:
        while not has_ended(self._desired, self._observe()):
            self._network.loop.turn()
            self._decide()
            self._fetch_files()
            self._send_orders()
            self._answer_clients()
        self._announce_end()
        while True:  # The bootstrap ends this process; an exit of its own would look like a crash.
            self._network.loop.turn()

    def _announce_end(self) -> None:
        desired = self._desired
        ending = desired.ending or control.Ending()
        flushed = self._checkpoints.flush()
        while not flushed.done():  # Silence over a slow disk would have this process killed as hung.
            self._network.loop.turn(time.monotonic() + _POLL_EVERY)
            self._send_orders()
        self._checkpoints.close()
        notices = (*ending.notices, *unsaved(desired, self._observe()), *self._notices())
        self._outcome = outcome = control.Ending(ending.fault, notices)
        self._run.write_ending(outcome)
        for notice in notices:
            self._run.write_log("attention", notice.text)
        for caller in self._followers:
            self._callers.reply(caller, requests.Directory((), ending))
        for caller in self._stoppers:
            self._callers.reply(caller, Reply(outcome=outcome))
        announcements = [link.announce_end(outcome) for link in self._far if link.view.connected]
        give_up_at = time.monotonic() + _ANNOUNCE_WITHIN
        while not all(each.is_done for each in announcements) and time.monotonic() < give_up_at:
            self._network.loop.turn(give_up_at)
        self._links[desired.society.home].send(outcome)

    def _connect(self, host: str) -> HostLink:
        society = self._desired.society
        endpoint = self._run.bootstrap if host == society.home else society.hosts[host].endpoint
        receive, log = partial(self._receive, host), partial(LogReader, self._run)
        return HostLink(self._network, endpoint, self._keys.get(host, ""), self._clock, receive, log)

    def _heartbeat(self) -> None:
        self._orders.clear()
        for link in self._links.values():
            link.channel.advance()
        for link in self._far:
            link.heartbeat()
        if self._progress():  # Time limits are for what is stuck, not for what is slow.
            self._phase_began = self._clock()

    def _progress(self) -> str:
        transfers = [(host, each) for host, link in self._links.items() for each in link.channel.transfers]
        return "; ".join(filter(None, (describe_transfer(*each) for each in transfers)))

    def _observe(self) -> Observed:
        views = {host: link.view for host, link in self._links.items()}
        now = self._clock()
        ages = self._leases.ages(self._desired, now)
        return Observed(views, now - self._phase_began, self._is_sending_ahead, ages)

    def _revisions(self) -> dict[str, int]:
        return {it.id: it.plan.revision for host in self._assignments.values() for it in host if it.plan}

    def _decide(self) -> None:
        before, self._is_sending_ahead = self._desired, self._handovers.send_ahead(self._desired)
        while (following := self._next_step()) != self._desired:
            self._want(following)
            self._is_sending_ahead = self._handovers.send_ahead(following)
        for placement in to_start(self._desired, self._observe(), self._revisions()):
            self._handovers.hand_over(self._desired, placement)
        for candidate in self._desired.change.candidates.values() if self._desired.change else ():
            if text := self._handovers.refusal(self._desired, candidate):
                self._fail_change(Fault(text, "input"))
        if self._desired != before:
            self._save()

    def _next_step(self) -> Desired:
        """Reconcile, or if that changes nothing, begin the next change that was asked for."""
        desired = self._desired
        if (following := reconcile(desired, self._observe(), self._revisions())) != desired:
            return following
        if desired.change is None and desired.ending is None:
            for caller, request in self._applying.items():
                if request.id not in desired.results and request.revision in (None, desired.revision):
                    return changes.begin(desired, request, _origin_of(request, caller.host, desired.society))
        return desired

    def _fail_change(self, fault: Fault) -> None:
        if change := self._desired.change:
            self._want(changes.conclude(self._desired, change.id, fault))

    def _want(self, desired: Desired) -> None:
        before, self._desired = self._desired, desired
        self._assignments = plans.assignments(desired, self._keys)
        self._handovers.follow(before, desired)
        phases = [(each.change and each.change.phase, bool(each.ending)) for each in (before, desired)]
        if phases[0] != phases[1]:
            self._phase_began = self._clock()
        for host in {*before.lost} ^ {*desired.lost}:
            _log.warning("host %s is %s", host, "lost" if host in desired.lost else "back")
        for asker, node in desired.absent - before.absent:
            _log.warning("%s", absence(asker, node, desired.society))
        for name in desired.lapsed.keys() - before.lapsed.keys():
            _log.warning("%s is removed: %s", name, desired.lapsed[name])
        for name, old in before.placements.items():
            if (new := desired.placements.get(name, old)).id != old.id:
                _log.info("%s is now %s on %s", name, new.node.agent or new.node.command[0], new.host)

    def _save(self) -> None:
        try:
            if self._desired.outside_changes:
                self._run.change_mark.touch()
            save_desired(self._run, self._desired)
        except OSError as error:
            _log.error("cannot save the society (%s); if attention dies now, this change is lost", error)

    def _fetch_files(self) -> None:
        """Files from a far host go through this one, which can then serve them if that host is lost."""
        for each in self._desired.everything_placed():
            if each.files and each.files not in self._fetched and each.origin:
                exchange = self._links[each.origin.host].exchange
                if exchange.error:
                    self._fail_change(Fault(f"host {self._desired.society.home} {exchange.error}"))
                    exchange.error = ""
                elif exchange.may_ask and (missing := store.missing(each.files, or_in_place=False)):
                    exchange.ask(missing)
                elif exchange.may_ask:
                    self._fetched.add(each.files)
                    self._orders.clear()  # So that the bootstrap here looks again.

    def _send_orders(self) -> None:
        desired, society = self._desired, self._desired.society
        for host, link in self._links.items():
            orders = control.Orders(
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
                seed=society.seed,
                log_levels=society.log_levels,
            )
            if here := society.hosts.get(host):
                orders.networked, orders.bind, orders.ports = True, here.bind or here.advertised, here.ports
            if orders != self._orders.get(host) and link.send(orders):
                self._orders[host] = orders

    def _receive(self, host: str, message: control.HostReport | control.Envelope | control.Relayed) -> None:
        desired = self._desired
        match message:
            case control.HostReport():
                for source, text in message.output:
                    self._run.write_log(source, text)
                self._handovers.count(desired, message)
                self._history.follow(message)
                self._late_ticks.follow(desired, self._observe())
            case control.Relayed(client, frame):
                self._callers.receive(Caller(host, client), frame)
            case control.Envelope() if not self._outcome:
                if answer := self._handovers.receive(desired, self._observe(), message):
                    reply = Reply(state=answer.state, tick=answer.tick)
                    self._callers.reply(Caller.of_token(answer.token), reply)

    def _serve(self, caller: Caller, request: requests.ClientRequest) -> None:
        desired, reply = self._desired, partial(self._callers.reply, caller)
        match request:
            case requests.AskStatus():
                self._awaiting_status.add(caller)
            case requests.AskSociety(reads_leases=False) if desired.society.leased:
                reply(Reply(Fault(_TOO_OLD, "input")))
            case requests.AskSociety():
                society, interfaces = desired.society, desired.interfaces
                reply(Reply(society=society, revision=desired.revision, interfaces=interfaces))
            case requests.AskState(node):
                self._fetch_state(caller, node)
            case requests.AskTimeline() | requests.AskLateTicks():
                reply(self._history.answer(request, desired))
            case requests.Apply():
                self._applying[caller] = request
                if progress := self._progress():
                    reply(Reply(progress=progress))
            case requests.Renew(node):
                self._leases.renew(node, self._clock())
                reply(Reply())
            case requests.Follow(nodes):
                self._followers[caller] = (nodes, None, self._clock())
            case requests.Stop() if self._outcome:
                reply(Reply(outcome=self._outcome))
            case requests.Stop():
                if not desired.ending:
                    self._want(end(desired, self._observe()))
                    self._save()
                self._stoppers.add(caller)
                reply(Reply(progress=self._progress()))

    def _fetch_state(self, caller: Caller, node: str) -> None:
        desired, reply = self._desired, partial(self._callers.reply, caller)
        placement = desired.placements.get(node)
        if placement is None:
            reply(Reply(Fault(unknown("node", node, desired.placements), "input")))
        elif placement.host in desired.lost or self._observe().report(placement).state == "failed":
            with suppress(CamsError, OSError):
                reply(Reply(state=self._checkpoints.get(desired.society, node, *placement.state_ids)))
        elif any(each.key == node for each in self._links[placement.host].channel.transfers):
            reply(Reply(progress=self._progress()))
        else:
            self._links[placement.host].send_to_node("~save", placement, control.Save(caller.token))

    def _answer_clients(self) -> None:
        desired, observed = self._desired, self._observe()
        for caller, request in list(self._applying.items()):
            if reply := _reply_to(desired, request):
                self._callers.reply(caller, reply)
                del self._applying[caller]
        # Just after a restart, attention has nothing true to say until the hosts have spoken.
        have_spoken = all(view.session or view.silence > 1 for view in observed.hosts.values())
        if self._awaiting_status and have_spoken:
            attention, problems = requests.AttentionStatus(os.getpid(), self._restarts), self._problems()
            status = status_of(self._run.name, desired, observed, attention, self._late_ticks.late, problems)
            while self._awaiting_status:
                self._callers.reply(self._awaiting_status.pop(), Reply(status=status, notices=problems))
        for caller, (nodes, sent, heard_at) in list(self._followers.items()):
            is_there = caller.host == desired.society.home or self._clock() - heard_at < _FOLLOWER_LEASE
            if is_there and (directory := self._directory(nodes, caller.host)) != sent:
                self._followers[caller] = (nodes, directory, heard_at)
                is_there = self._callers.reply(caller, directory)
            if not is_there:
                del self._followers[caller]

    def _notices(self) -> list[Notice]:
        hosts = [notice for link in self._links.values() for notice in link.view.notices]
        return [*hosts, *self._checkpoints.notices, *map(Notice, self._handovers.refused.values())]

    def _problems(self) -> tuple[Notice, ...]:
        links = link_problems(self._desired.society, self._desired.interfaces)
        failures, passed = (
            (each for each in links if each.is_failure),
            breakpoints_passed(self._desired, self._observe()),
        )
        return (*self._notices(), *failures, *self._run.disk_problems(), *passed)

    def _directory(self, nodes: tuple[str, ...], host: str) -> requests.Directory:
        desired = self._desired
        reachable = [each for each in desired.everything_placed() if each.host not in desired.lost]
        shown = [each for each in reachable if each.name in nodes or "*" in nodes]
        peers = plans.peers(shown, host, desired.society, self._keys)
        if "*" in nodes:
            return requests.Directory(peers, society=desired.society, interfaces=desired.interfaces)
        return requests.Directory(peers)


def _origin_of(request: requests.Apply, host: str, society: Society) -> Origin:
    """On this host nodes work in the launcher's folder, unless a new setting names a path in the caller's."""
    old, new = ({*texts_in([node.config for node in it.nodes.values()])} for it in (society, request.society))
    relative = [text for text in new - old if not text.startswith(("/", "~"))]
    is_meant = host != society.home or any(paths_named(relative, [Path(request.folder)]))
    return Origin(host, request.folder if is_meant else "")


def _reply_to(desired: Desired, request: requests.Apply) -> Reply | None:
    if request.id in desired.results:
        return Reply(desired.results[request.id])
    if desired.ending:
        change = desired.change
        has_launched = change and change.id == request.id and change.phase == "settling"
        return Reply(desired.ending.fault or (None if has_launched else Fault("the society is stopping")))
    if desired.change is None and request.revision not in (None, desired.revision):
        return Reply(outdated=True)
    return None
