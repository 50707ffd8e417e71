"""Mistakes that a society can run with. `cams check` fails on those that are sure, and a launch only warns.

A society that is being steered passes through such states, as between `cams add` and `cams link`.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from cams._errors import Notice, SocietyError
from cams._society.interface import OWN_IDS, Interface, Port, describe
from cams._society.loading import load_agent, registered
from cams._society.model import Layout
from cams._society.wiring import link_ports


def link_problems(
    society: Layout,
    interfaces: Mapping[str, Interface],
    agents_sending: Callable[[Port], list[str]] = lambda port: [],
) -> Iterator[Notice]:
    """Each with its fix. `agents_sending` suggests agents for a type that no node sends."""
    yield from dict.fromkeys(Notice(text) for each in interfaces.values() for text in each.obstacles)
    for name, interface in interfaces.items():
        for port in interface.inputs:
            if port.needed and not _may_arrive(port, name, society, interfaces):
                senders = [other for other, it in interfaces.items() if other != name and it.gives(port.name)]
                if narrow := [sender for sender in senders if (sender, name) in society.links]:
                    fix = f"add {port.name} to the types of the link {narrow[0]} -> {name}"
                elif senders:
                    fix = "add the link " + " or ".join(f'"{sender} -> {name}"' for sender in senders)
                else:
                    agents = " or ".join(agents_sending(port))
                    fix = f"add a node that sends it{agents and f' (agent {agents})'}, and link it to {name}"
                yield Notice(f"{name} needs {port.name}, which no link brings it; {fix}")
    for link, pairs in link_ports(society, interfaces).items():
        yield from dict.fromkeys(filter(None, (_collision(*link, *pair) for pair in pairs)))


def installed_agents_sending(port: Port) -> list[str]:
    """Slow, since it imports every registered agent."""
    found = []
    for name in sorted(registered("cams.agents")):
        with suppress(SocietyError):
            if describe(load_agent(name)).gives(port.name):
                found.append(name)
    return found


def _may_arrive(port: Port, receiver: str, society: Layout, interfaces: Mapping[str, Interface]) -> bool:
    """A program may send more than its table states, and an agent any subclass of what it declares."""
    ports = link_ports(society, interfaces) if society.filters else {}
    filtered = society.only().keys() & ports.keys()
    passed = [ports[link] for link in filtered if link[1] == receiver]
    return any(into == port for pairs in passed for _, into in pairs) or any(
        sender not in interfaces
        or society.nodes[sender].command
        or interfaces[sender].gives(port.name)
        or any(out.name in port.lineage for out in interfaces[sender].outputs)
        for sender, end in society.links
        if end == receiver and (sender, end) not in filtered
    )


def _collision(sender: str, receiver: str, out: Port, into: Port) -> Notice | None:
    """Two classes of one id may be meant as one type, unless each has fields that the other lacks."""
    # A program states no fields, and a host with an older cams no origins.
    if out.fields is None or into.fields is None or not (out.origins and into.origins):
        return None
    given, taken = out.origins[out.lineage.index(into.name)], into.origins[0]
    text = f"{sender} -> {receiver} joins two types named {into.name}"
    fix = OWN_IDS.format(into.name)
    same = f'if they are one type, import it from one module or mark both @cams.stable_id("{into.name}")'
    if (given or taken) and not ({*out.fields} <= {*into.fields} or {*into.fields} <= {*out.fields}):
        fields = f"({', '.join(out.fields)}) and ({', '.join(into.fields)})"
        return Notice(f"{text}, with the fields {fields}; {fix}, or {same}")
    if given and taken and taken not in out.origins:
        return Notice(f"{text}, {given} and {taken}; {fix}, or {same}", is_failure=False)
    return None
