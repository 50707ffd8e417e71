"""The live society as `cams ps` shows it."""

from collections import Counter
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from cams._attention import requests
from cams._attention.changes import is_alive
from cams._attention.desired import Desired, Observed, Placement
from cams._errors import Notice
from cams._filesync.exchange import FILES
from cams._node.gathering import TICKS_PER_INCARNATION
from cams._society.wiring import link_ports
from cams._wire.channel import Transfer
from cams._wire.control import Process, Report


class LateTicks:
    """The late ticks of nodes that cannot count their own: programs, and agents in one long call.

    A gatherer knows only whose answer it lacked, which may be the doing of a link or of another node.
    """

    def __init__(self) -> None:
        self.late: Counter[str] = Counter()
        self._lacked: Counter[str] | None = None

    def follow(self, desired: Desired, observed: Observed) -> None:
        lacked: Counter[str] = Counter()
        for placement in desired.placements.values():
            lacked |= Counter(observed.report(placement).counts.late_senders)
        for name, ticks in (lacked - (lacked if self._lacked is None else self._lacked)).items():
            process = observed.process(desired.placements[name]) if name in desired.placements else None
            if process and (process.is_stuck or desired.placements[name].node.command):
                self.late[name] += ticks
        self._lacked = lacked | (self._lacked or Counter())


def describe_transfer(host: str, transfer: Transfer) -> str:
    if transfer.key.startswith("~") and transfer.key != FILES:
        return ""
    what = "files" if transfer.key == FILES else f"the state of {transfer.key}"
    way = f"fetching {what} from" if transfer.is_incoming else f"sending {what} to"
    return f"{way} {host}: {transfer.done / 1e6:.1f} of {transfer.total / 1e6:.1f} MB"


def breakpoints_passed(desired: Desired, observed: Observed) -> list[Notice]:
    names = [name for name, each in desired.placements.items() if observed.report(each).passed_breakpoint]
    return [Notice(f"{it} passed a breakpoint; to stop at it, run `cams debug {it}`", False) for it in names]


def status_of(
    name: str,
    desired: Desired,
    observed: Observed,
    attention: requests.AttentionStatus,
    late: Mapping[str, int] | None = None,
    problems: Iterable[Notice] = (),
) -> requests.Status:
    society, placements = desired.society, desired.placements
    reports = {node: observed.report(each) for node, each in placements.items()}
    links, ports, only = [], link_ports(society, desired.interfaces), society.only()
    for sender, receiver in society.links:
        giving, taking = placements[sender], placements[receiver]
        pairs = ports.get((sender, receiver), [])
        alive = is_alive(desired, observed, giving) and is_alive(desired, observed, taking)
        up = alive and giving.id not in reports[receiver].unlinked
        types = tuple(dict.fromkeys(out.name for out, _ in pairs))
        passed, delay = only.get((sender, receiver), ()), _delay(giving, taking, observed) if up else None
        links.append(requests.LinkStatus(sender, receiver, types, up, not types, passed, delay))
    hosts = []
    for host, view in observed.hosts.items():
        address, is_lost = society.hosts[host].address if host in society.hosts else "", host in desired.lost
        state = "lost" if is_lost else "up" if view.session else "connecting"
        hosts.append(requests.HostStatus(host, address, state, None if is_lost else view.round_trip))
    missed = max((_missed(each, desired, observed) for each in placements.values()), default=0)
    ticks = requests.Ticks(sum(report.counts.ticks for report in reports.values()), missed)
    for report in reports.values():
        if (report.age, report.round_trip) != (None, None):
            age = None if report.age is None else report.age + (report.round_trip or 0.0)
            ticks = replace(ticks, age=age, round_trip=report.round_trip)
    shown = dict(placements)
    for each in desired.everything_placed():
        shown.setdefault(each.name, each)
    nodes = [_node_status(each, desired, observed, (late or {}).get(node, 0)) for node, each in shown.items()]
    texts = tuple(each.text for each in problems)
    status = requests.Status(name, society.budget, attention, hosts, nodes, links, ticks, texts)
    status = replace(status, is_starting=desired.is_launching or not desired.revision, lapsed=desired.lapsed)
    return replace(status, purpose=desired.purpose, changes=desired.outside_changes)


def _delay(giving: Placement, taking: Placement, observed: Observed) -> float | None:
    delay = observed.report(taking).delays.get(giving.id)
    if delay is not None and giving.host != taking.host:
        there, here = (observed.hosts[each.host].clock_lead for each in (giving, taking))
        delay = None if there is None or here is None else delay + there - here
    return None if delay is None else max(0.0, delay)


def _missed(placement: Placement, desired: Desired, observed: Observed) -> int:
    """A gatherer counts the ticks that it never closed only when it is back at work."""
    counts = observed.report(placement).counts
    at_work = is_alive(desired, observed, placement) and not desired.society.is_paused(placement.name)
    if at_work or not counts.closed:
        return counts.missed
    sources = [each for each in desired.placements.values() if each.opens_ticks]
    newest = max((observed.report(each).counts.last_tick for each in sources), default=0)
    is_same_incarnation = newest // TICKS_PER_INCARNATION == counts.closed // TICKS_PER_INCARNATION
    return counts.missed + (max(0, newest - counts.closed) if is_same_incarnation else 0)


def _node_status(
    placement: Placement, desired: Desired, observed: Observed, late: int
) -> requests.NodeStatus:
    name = placement.name
    node = desired.society.nodes.get(name, placement.node)
    process = observed.process(placement) or Process(name, Report("starting"))
    report, counts = process.report, process.report.counts
    state: str = {"ready": "starting", "frozen": "swapping"}.get(report.state, report.state)
    if placement.host in desired.lost:
        state = "lost"
    elif desired.ending:
        state = "stopping" if observed.process(placement) else "stopped"
    elif state == "running" and name in desired.society.nodes and desired.society.is_paused(name):
        state = "paused"
    elif state == "running" and process.is_borrowed:
        state = "debugging"
    return requests.NodeStatus(
        name=name,
        agent=node.agent or " ".join(node.command),
        host=placement.host,
        pid=process.pid,
        state=state,
        restarts=counts.restarts,
        priority=node.priority,
        deadline=min(node.deadline or desired.society.budget, desired.society.budget),
        handled=counts.handled,
        sent=counts.sent,
        late=max(counts.late, late),
        skipped=counts.skipped,
        stale=counts.stale,
        dropped=counts.dropped,
        rate=report.rate,
        latency=requests.Latency(*report.latency),
        memory=process.memory,
        cpu=process.cpu,
        status=report.status,
        error=report.fault.text if report.fault else "",
        given_deadline=node.deadline,
        opens_ticks=placement.opens_ticks,
    )
