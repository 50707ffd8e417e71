"""What each node must know of the society around it, worked out from links and interfaces.

A gatherer should close a tick as soon as nothing more can come. So every node on the way from the
source of ticks to a gatherer tells the next when it has *ended* a tick, even if it sent nothing, and
ends a tick itself once all the senders that it *awaits* have. Links that lead back towards the source,
and links of retained messages or slow thoughts alone, are not awaited. Ticks are ended on the way to a
thinker too, which in lockstep must know that it has its newest input.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

import msgspec
from msgspec.structs import replace

from cams._society.interface import Interface, Port, shared
from cams._society.model import Layout, Link

_LONGEST_LULL = 0.01


class Inlet(msgspec.Struct, frozen=True):
    """A link, as its receiver sees it."""

    sender: str
    types: tuple[str, ...]
    awaited: bool = False
    answers: bool = False
    """Whether the link carries a type that the receiver gathers."""
    priority: int = 0
    deadline: float = 0.0
    far: bool = False
    """Whether a tick crosses between hosts on its way here through this link."""
    paused: bool = False
    """Whether one of its ends is. Ends and marks are still asked for, so that a resume misses none."""
    keeps_time: bool = False
    """Whether it joins the source and a thinker, which in lockstep wait for each other."""
    is_filtered: bool = False
    """Whether it carries only `types`, whatever else the receiver takes."""
    is_feedback: bool = False
    """Whether it tells a node before a gatherer what that has decided. The tick does not wait for this."""
    follows: tuple[str, ...] = ()
    """The receiver's other senders through which every tick passes on its way to this one."""


class Wiring(msgspec.Struct, frozen=True):
    budget: float
    deadline: float
    inlets: tuple[Inlet, ...] = ()
    anytime: tuple[str, ...] = ()
    """The node's output types that some gatherer waits for."""
    readers: dict[str, tuple[str, ...]] = {}
    """The types that each linked receiver takes."""
    is_answered: bool = False
    """For the source: whether what a gatherer decides comes back to it."""
    patience: float | None = None
    """For a thinker: the seconds that one thought may take, if its table says."""

    @property
    def lull(self) -> float:
        """Seconds after a node's work on a tick by which the nodes after it have most likely done theirs.

        What can wait does so, since a host has few processors, and those nodes need them.
        """
        return min(_LONGEST_LULL, self.budget / 8)


def link_ports(society: Layout, interfaces: Mapping[str, Interface]) -> dict[Link, list[tuple[Port, Port]]]:
    """For each link whose two ends are known, the outputs and inputs that it joins."""
    known = [link for link in society.links if interfaces.keys() >= {*link}]
    ports = {link: shared(interfaces[link[0]], interfaces[link[1]]) for link in known}
    for link, only in society.only().items():
        if link in ports:
            ports[link] = [pair for pair in ports[link] if not {*only}.isdisjoint(pair[0].lineage)]
    return ports


def wire(society: Layout, interfaces: Mapping[str, Interface]) -> dict[str, Wiring]:
    nodes = {name: node for name, node in society.nodes.items() if name in interfaces}
    deadlines = {name: min(node.deadline or society.budget, society.budget) for name, node in nodes.items()}
    carried, filters = link_ports(society, interfaces), society.only()
    source = next((name for name in nodes if interfaces[name].opens_ticks), None)
    gatherers = [name for name in nodes if interfaces[name].gathers]
    thinkers = [name for name in nodes if interfaces[name].thinks]
    # Pausing the source changes no one's wiring, or its first tick could overtake the others' new plans.
    paused = {name for name in nodes if society.is_paused(name) and name != source}
    ticking = [
        link
        for link, pairs in carried.items()
        if any(out.kind != "retained" and not out.slow for out, _ in pairs) and paused.isdisjoint(link)
    ]
    forward = _forward(ticking, source, gatherers) if source else []
    backward = [(receiver, sender) for sender, receiver in forward]
    leads_to_gatherer = _distances(backward, gatherers + thinkers)
    awaited = {link for link in forward if link[1] in leads_to_gatherer}
    # Pausing a node on the way back must not hide the ticks that it leaves unanswered.
    stateful = [link for link, pairs in carried.items() if any(out.kind == "state" for out, _ in pairs)]
    is_answered = source not in gatherers and source in _distances(stateful, gatherers)

    @cache
    def hosts_on_the_way(node: str) -> set[str]:
        return {society.host_of(each) for each in _distances(backward, [node])}

    def is_far(sender: str, receiver: str) -> bool:
        return len(society.hosts) > 1 and hosts_on_the_way(sender) != {society.host_of(receiver)}

    def follows(sender: str, receiver: str) -> tuple[str, ...]:
        """Gatherers and thinkers wait by their own rules, and other programs need not mark their sends."""
        if not source or receiver in gatherers + thinkers or (sender, receiver) not in forward:
            return ()
        return tuple(each for each in _causes((sender, receiver), forward, source) if not nodes[each].command)

    def is_feedback(sender: str, receiver: str) -> bool:
        """The answer goes on to the source, and the receiver has no way there but through this gatherer."""
        if sender not in gatherers or source not in _distances(stateful, [sender]):
            return False
        reached = _distances((link for link in carried if link[0] != sender), [receiver])
        return sender in reached and source not in reached

    inlets: dict[str, dict[str, Inlet]] = {name: {} for name in nodes}
    anytime: dict[str, list[str]] = {name: [] for name in nodes}
    readers: dict[str, dict[str, tuple[str, ...]]] = {name: {} for name in nodes}
    for (sender, receiver), pairs in carried.items():
        only = filters.get((sender, receiver), ())
        types = tuple(dict.fromkeys(_asked_for(*pair, only) for pair in pairs))
        gathered = [out.name for out, into in pairs if into.gathered]
        # An idle link stays open, so that nothing is lost when a successor begins to use it.
        taken = tuple(port.name for port in interfaces[receiver].inputs if not only or port.name in only)
        waits, far = (sender, receiver) in awaited, is_far(sender, receiver)
        priority, is_paused = nodes[sender].priority, sender in paused or receiver in paused
        inlets[receiver][sender] = Inlet(
            sender,
            types or taken,
            waits,
            bool(gathered),
            priority,
            deadlines[sender],
            far,
            is_paused,
            is_filtered=bool(only),
            is_feedback=not (waits or gathered) and is_feedback(sender, receiver),
            follows=follows(sender, receiver),
        )
        anytime[sender] += gathered
        readers[sender][receiver] = types
    for gatherer in gatherers:
        if source and source != gatherer:
            # It hears of each tick from the source itself, so it can close one that no decider answers.
            inlets[gatherer].setdefault(source, Inlet(source, (), awaited=True, deadline=society.budget))
    for thinker in thinkers:
        for sender, receiver in [(source, thinker), (thinker, source)] if source else []:
            inlet = inlets[receiver].get(sender, Inlet(sender, (), paused=thinker in paused))
            inlets[receiver][sender] = replace(inlet, keeps_time=True)
    wirings = {}
    for name in nodes:
        links = tuple(inlets[name].values()), tuple(anytime[name]), readers[name]
        patience = nodes[name].patience if name in thinkers else None
        wirings[name] = Wiring(
            society.budget, deadlines[name], *links, is_answered and name == source, patience
        )
    return wirings


def _asked_for(out: Port, into: Port, only: tuple[str, ...]) -> str:
    """The widest type that the receiver takes and the filter lets through."""
    widest = max((index for index, name in enumerate(out.lineage) if name in only), default=len(out.lineage))
    return out.lineage[min(widest, out.lineage.index(into.name))]


def _forward(links: list[Link], source: str, gatherers: list[str]) -> list[Link]:
    """The links along which a tick moves away from its source."""
    links = [link for link in links if link[1] != source]
    # A gatherer ends every tick, even one that reaches it by no link.
    depth = _distances(links, [source, *gatherers]) | _distances(links, [source])
    reached_from = cache(lambda node: _distances(links, [node]))
    return [
        (sender, receiver)
        for sender, receiver in links
        if sender in depth and (depth[sender] < depth[receiver] or sender not in reached_from(receiver))
    ]


def _causes(link: Link, forward: list[Link], source: str) -> tuple[str, ...]:
    """The receiver's other senders without which no tick would get from the source to this link."""
    sender, receiver = link
    others = [each for each, to in forward if to == receiver and each != sender]
    if not others or sender not in _distances(forward, [source]):
        return ()
    return tuple(
        other
        for other in others
        if sender not in _distances((each for each in forward if each[0] != other), [source])
    )


def _distances(links: Iterable[Link], starts: Iterable[str]) -> dict[str, int]:
    """How many links away each node is that can be reached from `starts`."""
    following = defaultdict(list)
    for sender, receiver in links:
        following[sender].append(receiver)
    distances = dict.fromkeys(starts, 0)
    queue = list(distances)
    for node in queue:
        for each in following[node]:
            if each not in distances:
                distances[each] = distances[node] + 1
                queue.append(each)
    return distances
