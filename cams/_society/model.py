"""The description of a society: plain, frozen data."""

from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import Annotated, Any, Self

import msgspec
from msgspec.structs import replace

from cams._addresses import join_address, split_address
from cams._errors import SocietyError, unknown
from cams._wishes import LONGEST_SECONDS, PRIORITY_LIMIT

HOME = "local"
"""The name of the host on which the society was launched, unless the file gives it another."""
DEFAULT_PORT = 7400

Seconds = Annotated[float, msgspec.Meta(gt=0, le=LONGEST_SECONDS)]
Seed = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
Link = tuple[str, str]


class Node(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One `[nodes.NAME]` table."""

    agent: str = ""
    config: dict[str, Any] = {}
    priority: Annotated[int, msgspec.Meta(ge=-PRIORITY_LIMIT, le=PRIORITY_LIMIT)] = 0
    deadline: Seconds | None = None
    """Seconds into each tick by which the node must answer; the society's budget if None."""
    patience: Seconds | None = None
    checkpoint: Seconds = 2.0
    keep: bool = False
    """Whether the saved state is restored by the next run too."""
    paused: bool = False
    host: str = ""
    fallback: tuple[str, ...] = ()
    """Hosts to which the node moves when its own is lost."""
    command: tuple[str, ...] = ()
    """A program that speaks the wire protocol, in place of an agent."""
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()


class Host(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One `[hosts.NAME]` table."""

    address: str
    """Where the others reach it: `HOST`, or `HOST:PORT` or `[IPV6]:PORT` if `cams host` has another port."""
    local: bool = False
    """Whether this is the machine that launches the society."""
    bind: str = ""
    ports: str = ""

    @property
    def advertised(self) -> str:
        return split_address(self.address)[0]

    @property
    def endpoint(self) -> str:
        host, port = split_address(self.address)
        return f"tcp://{join_address(host, DEFAULT_PORT if port is None else port)}"


class Layout(msgspec.Struct, frozen=True):
    """Nodes, the links between them and the hosts they run on. `Society` adds what needs the checks."""

    name: str
    nodes: dict[str, Node]
    links: tuple[Link, ...] = ()
    budget: Seconds = 0.08
    hosts: dict[str, Host] = {}
    host_timeout: Seconds = 3.0
    source: str = ""
    """The file that it came from, for error messages."""
    idle: tuple[Link, ...] = ()
    """Those of the links that may carry nothing, since an agent at one end was replaced."""
    held: tuple[str, ...] = ()
    """The nodes that a user has paused, which no agent may resume."""
    seed: Seed = 0
    """With a node's name, it fixes that node's `random`."""

    @property
    def home(self) -> str:
        return next((name for name, host in self.hosts.items() if host.local), HOME)

    def host_of(self, node: str) -> str:
        return self.nodes[node].host or self.home

    def node(self, name: str) -> Node:
        if name not in self.nodes:
            raise SocietyError(unknown("node", name, self.nodes))
        return self.nodes[name]

    def edited(self, node: str, /, **keys: Any) -> Self:
        """`with_node` without the check, for a change made in several steps."""
        return replace(self, nodes=self.nodes | {node: replace(self.node(node), **keys)})

    def paused(self, nodes: Iterable[str], paused: bool) -> Self:
        """An unchecked copy in which these nodes are paused by a user, or are not paused."""
        changed = {name: replace(self.node(name), paused=paused) for name in nodes}
        held = {*self.held, *changed} if paused else {*self.held} - {*changed}
        return replace(self, nodes=self.nodes | changed, held=tuple(sorted(held)))

    def without(self, node: str) -> Self:
        """An unchecked copy that lacks a node and its links."""
        self.node(node)
        nodes = {name: each for name, each in self.nodes.items() if name != node}
        return replace(self, nodes=nodes).unlinked([link for link in self.links if node in link])

    def unlinked(self, gone: Collection[Link]) -> Self:
        """An unchecked copy that lacks these links."""
        links, idle = (tuple(link for link in each if link not in gone) for each in (self.links, self.idle))
        return replace(self, links=links, idle=idle)


def parse_links(chains: Iterable[str]) -> tuple[Link, ...]:
    """The links in chains such as `"memory -> reflex, planner -> action"`."""
    links: list[Link] = []
    for chain in chains:
        steps = chain.replace("→", "->").split("->")
        stages = [[name.strip() for name in step.split(",")] for step in steps]
        if len(stages) < 2 or not all(name for stage in stages for name in stage):
            raise SocietyError(f'links: {chain!r} is not a chain of nodes; write it as "a -> b -> c"')
        links += [(a, b) for senders, receivers in pairwise(stages) for a in senders for b in receivers]
    return tuple(dict.fromkeys(links))
