"""Everything that can be found wrong with a society before it starts."""

import re
from collections.abc import Collection, Mapping

import msgspec

from cams._addresses import is_wildcard, split_address
from cams._errors import SocietyError, explained, unknown
from cams._society.interface import OWN_IDS, Interface, Port, describe, make_config, shared
from cams._society.loading import AgentMissing, load_agent
from cams._society.model import Host, Layout, Link, Node
from cams._society.tables import convert, located
from cams._society.wiring import link_ports

NODE_LIMIT = 500
LINK_LIMIT = 10_000
_NAME = re.compile(r"\w[\w.-]{0,63}")
_RESERVED = ("attention", "bootstrap")


def check(society: Layout, *, everything_here: bool = False) -> dict[str, Interface]:
    """Check it all, and return the interfaces. An agent that only a far host has is checked at launch."""
    interfaces = interfaces_of(society, everything_here=everything_here)
    with located(society.source and f"{society.source}: "):
        check_links(society, interfaces)
    return interfaces


def interfaces_of(society: Layout, *, everything_here: bool = False) -> dict[str, Interface]:
    """`check` without the types of the links."""
    with located(society.source and f"{society.source}: "):
        check_layout(society)
        interfaces = {}
        for name, node in society.nodes.items():
            try:
                interfaces[name] = _check_node(name, node)
            except AgentMissing:
                if everything_here or society.host_of(name) == society.home:
                    raise
    return interfaces


def described(society: Layout) -> dict[str, Interface]:
    """The interfaces that `check` gives, with no check of the settings or the links."""
    interfaces = {}
    for name, node in society.nodes.items():
        try:
            interfaces[name] = declared_interface(node) if node.command else describe(load_agent(node.agent))
        except SocietyError:
            return check(society)  # It says where the mistake is, or leaves out a far host's agent.
    return interfaces


def check_layout(society: Layout) -> None:
    """The checks that need no agent's code."""
    _check_name("name", society.name)
    if not 0 < len(society.nodes) <= NODE_LIMIT:
        count = len(society.nodes)
        raise SocietyError(f"nodes: a society has 1 to {NODE_LIMIT} [nodes.NAME] tables, not {count}")
    check_link_count(len(society.links))
    numbers = {key: getattr(society, key) for key in ("budget", "host_timeout", "seed")}
    convert({"name": "", "nodes": {}, **numbers}, Layout)
    _check_hosts(society.hosts)
    hosts = {society.home, *society.hosts}
    for name, node in society.nodes.items():
        _check_name("nodes", name)
        with located(f"nodes.{name}."):
            convert(msgspec.structs.asdict(node), Node)
            failure = "config: a value cannot be sent to the node"
            with explained(failure, OverflowError, TypeError, RecursionError):
                msgspec.msgpack.encode(node.config)
            if bool(node.agent) == bool(node.command):
                raise SocietyError('agent: give either an agent, as in agent = "reflex", or a command')
            if node.agent and (node.inputs or node.outputs):
                raise SocietyError("inputs: an agent declares its own types; these keys go with a command")
            if node.relieves and not node.lease:
                raise SocietyError("relieves: this needs a lease; add one, as in lease = 5, or use `paused`")
            for other in node.relieves:
                if other == name or other not in society.nodes:
                    raise SocietyError(f"relieves: {unknown('other node', other, {*society.nodes} - {name})}")
            for key, host in [("host", society.host_of(name)), *(("fallback", it) for it in node.fallback)]:
                if host not in hosts:
                    raise SocietyError(f"{key}: {unknown('host', host, hosts)}")
    for link in society.links:
        for end in link:
            if end not in society.nodes:
                raise SocietyError(f"links: {unknown('node', end, society.nodes)}")
        if link[0] == link[1]:
            raise SocietyError(f"links: {link[0]} is linked to itself; remove that link")
    for sender, receiver in set(society.idle) - set(society.links):
        advice = "add it there, or remove it here"
        raise SocietyError(f"idle: {sender} -> {receiver} is not among the links; {advice}")


def check_link_count(count: int) -> None:
    if count > LINK_LIMIT:
        raise SocietyError(f"links: a society has up to {LINK_LIMIT:,} links, not {count:,}; remove some")


def check_links(society: Layout, interfaces: Mapping[str, Interface]) -> None:
    """Check the links whose two ends have known interfaces."""
    sources = [name for name in society.nodes if name in interfaces and interfaces[name].opens_ticks]
    if len(sources) > 1:
        raise SocietyError(f"nodes: {' and '.join(sources)} each open ticks; give each its own society")
    filters = society.only()
    for (sender, receiver), pairs in link_ports(society, interfaces).items():
        with located(f"links: {sender} -> {receiver}: "):
            if (only := filters.get((sender, receiver))) and (sender, receiver) not in society.idle:
                _check_filter(only, interfaces[sender], interfaces[receiver])
            if not pairs and (sender, receiver) not in society.idle:
                gives, takes = _names(interfaces[sender].outputs), _names(interfaces[receiver].inputs)
                raise SocietyError(f"no type in common: {sender} gives {gives}, and {receiver} takes {takes}")
            for out, into in pairs:
                _check_fields(sender, out, into)


def idle_links(
    society: Layout, interfaces: Mapping[str, Interface], older: Collection[Link], replaced: Collection[str]
) -> tuple[Link, ...]:
    """The `older` links of the `replaced` nodes may carry nothing, unless that cuts a node off."""
    empty = {link for link, pairs in link_ports(society, interfaces).items() if not pairs}
    ends_in_use = {end for link in society.links if link not in empty for end in enumerate(link)}

    def may_idle(link: Link) -> bool:
        ends = {(side, node) for side, node in enumerate(link) if node in replaced}
        return link in society.idle or (link in older and bool(ends) and ends <= ends_in_use)

    return tuple(link for link in society.links if link in empty and may_idle(link))


def declared_interface(node: Node) -> Interface:
    """The interface of a program, which its table states."""
    inputs = tuple(Port((name,)) for name in node.inputs)
    return Interface(inputs, tuple(Port((name,)) for name in node.outputs))


def parse_ports(text: str) -> range:
    """The ports of a range such as `7401-7499`; none for the empty text, which means any."""
    if not text:
        return range(0)
    match = re.fullmatch(r"\s*(\d{1,5})\s*-\s*(\d{1,5})\s*", text)
    if not match or not 0 < int(match[1]) <= int(match[2]) < 65536:
        raise SocietyError(f'ports: {text!r} is not a range of ports; write it as "7401-7499"')
    return range(int(match[1]), int(match[2]) + 1)


def _check_name(key: str, name: str) -> None:
    if not _NAME.fullmatch(name):
        raise SocietyError(f"{key}: {name!r} will not do as a name; use up to 64 letters, digits, - . and _")
    if key == "nodes" and name in _RESERVED:
        raise SocietyError(f"nodes: the name {name!r} belongs to the runtime; choose another")


def _check_hosts(hosts: Mapping[str, Host]) -> None:
    if hosts and sum(host.local for host in hosts.values()) != 1:
        raise SocietyError("hosts: mark exactly one host, the one that launches, with local = true")
    for name, host in hosts.items():
        _check_name("hosts", name)
        with located(f"hosts.{name}."):
            with located("address: "):
                machine, port = split_address(host.address)
            if is_wildcard(machine) or port == 0:
                raise SocietyError(
                    f"address: {host.address!r} will not do; give the name or address at which "
                    'the others reach this host, as in "10.0.0.2" or "10.0.0.2:7400"'
                )
            if not host.local and (host.bind or host.ports):
                raise SocietyError("bind: a far host takes these from its `cams host` command; remove them")
            parse_ports(host.ports)


def _check_node(name: str, node: Node) -> Interface:
    if node.command:
        return declared_interface(node)
    with located(f"nodes.{name}.agent: "):
        agent_class = load_agent(node.agent)
        interface = describe(agent_class)
    with located(f"nodes.{name}."):
        make_config(agent_class, node.config)
    return interface


def _check_filter(only: tuple[str, ...], sender: Interface, receiver: Interface) -> None:
    common = {name for out, _ in shared(sender, receiver) for name in out.lineage}
    for name in only:
        if common and name not in common:
            raise SocietyError(f"among the types that the two share, {unknown('type', name, common)}")


def _check_fields(sender: str, out: Port, into: Port) -> None:
    if out.fields is not None and (missing := [key for key in into.required if key not in out.fields]):
        unlike = f"two unlike types are named {into.name}: that of {sender} lacks {', '.join(missing)}"
        raise SocietyError(f"{unlike}; {OWN_IDS.format(into.name)}")


def _names(ports: tuple[Port, ...]) -> str:
    return ", ".join(port.name for port in ports) or "nothing"
