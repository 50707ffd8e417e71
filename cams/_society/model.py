"""The description of a society: plain, frozen data."""

from collections.abc import Collection, Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec
from msgspec.structs import replace

from cams._agent import Agent
from cams._errors import SocietyError, unknown
from cams._messages import Message
from cams._society.addresses import join_address, split_address
from cams._society.loading import load_agent, reference_to
from cams._society.tables import fields_of, fitting

HOME = "local"
"""The name of the host on which the society was launched, unless the file gives it another."""
DEFAULT_PORT = 7400

Seconds = Annotated[float, msgspec.Meta(gt=0, le=86_400)]
Link = tuple[str, str]


class Node(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One `[nodes.NAME]` table."""

    agent: str = ""
    config: dict[str, Any] = {}
    priority: Annotated[int, msgspec.Meta(ge=-1000, le=1000)] = 0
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


class Society(msgspec.Struct, frozen=True):
    """Nodes, the links between them and the hosts they run on. Methods return checked copies."""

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

    @classmethod
    def of(
        cls,
        nodes: Mapping[str, "Node | str | type[Agent]"],
        links: Iterable[str] = (),
        *,
        name: str = "society",
        budget: float = 0.08,
    ) -> Self:
        """A society written in Python: `Society.of({"a": Source, "b": "reflex"}, ["a -> b"])`."""
        described = {
            key: node if isinstance(node, Node) else Node(reference_to(node, Path.cwd()))
            for key, node in nodes.items()
        }
        return cls(name, described, parse_links(links), budget).checked()

    @property
    def home(self) -> str:
        return next((name for name, host in self.hosts.items() if host.local), HOME)

    def host_of(self, node: str) -> str:
        return self.nodes[node].host or self.home

    def node(self, name: str) -> Node:
        if name not in self.nodes:
            raise SocietyError(unknown("node", name, self.nodes))
        return self.nodes[name]

    def senders(self, message_type: type[Message]) -> list[str]:
        """The nodes that give this type, or a subclass of it."""
        from cams._society.checks import check

        return [
            name
            for name, interface in check(self).items()
            if any(message_type.__name__ in port.lineage for port in interface.outputs)
        ]

    def settings(self, node: str) -> tuple[str, ...]:
        """The names of the settings that a node's agent takes."""
        agent = self.node(node).agent
        return tuple(fields_of(load_agent(agent).Config)) if agent else ()

    def checked(self) -> Self:
        from cams._society.checks import check

        check(self)
        return self

    def configure(self, node: str, /, **settings: Any) -> Self:
        """Change some of a node's settings."""
        return self.with_node(node, config=self.node(node).config | msgspec.to_builtins(settings))

    def with_agent(self, node: str, agent: str | type[Agent]) -> Self:
        """Give a node another agent, which keeps the settings that fit it."""
        return self.with_agents({node: agent})

    def with_agents(self, agents: Mapping[str, str | type[Agent]]) -> Self:
        """Change several agents at once, as when neighbours must change together."""
        from cams._society.checks import idle_links, interfaces_of

        society = self
        for node, agent in agents.items():
            reference = reference_to(agent, Path.cwd())
            config = fitting(self.node(node).config, load_agent(reference).Config)
            society = society.edited(node, agent=reference, config=config)
        idle = idle_links(society, interfaces_of(society), self.links, agents)
        return replace(society, idle=idle).checked()

    def with_node(self, node: str, /, **keys: Any) -> Self:
        """Change keys of a node's table, such as `priority` or `keep`."""
        return self.edited(node, **keys).checked()

    def with_budget(self, seconds: float) -> Self:
        return replace(self, budget=seconds).checked()

    def with_name(self, name: str) -> Self:
        """The name picks the folder of saved learning, and is what `--society` takes."""
        return replace(self, name=name).checked()

    def edited(self, node: str, /, **keys: Any) -> Self:
        """`with_node` without the check, for a change made in several steps."""
        return replace(self, nodes=self.nodes | {node: replace(self.node(node), **keys)})

    def paused(self, nodes: Iterable[str], paused: bool) -> Self:
        """An unchecked copy in which these nodes are paused, or are not."""
        return replace(
            self, nodes=self.nodes | {name: replace(self.node(name), paused=paused) for name in nodes}
        )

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
