"""Commands that change a running society. Each returns once its change holds."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import cams
from cams._cli.options import AGENT_HELP, NodeName, Settings, SocietyFile, Which, until_interrupted
from cams.commands import parse_settings

Sender = Annotated[str, Argument(help="The node that sends.")]
Receiver = Annotated[str, Argument(help="The node that receives.")]
Nodes = Annotated[list[str], Argument(metavar="NODE...", help="One or more nodes.")]


def swap(
    node: NodeName,
    agent: Annotated[
        str | None, Argument(help=f"{AGENT_HELP} Default: its own, as it is on disk now.")
    ] = None,
    settings: Settings = None,
    watch: Annotated[bool, Option("--watch", help="Swap again whenever its code or data is saved.")] = False,
    society: Which = None,
) -> None:
    """Replace a node between two ticks. If the new agent fails, the old one plays on.

    Example: cams swap reflex dodge.py:Dodge --watch
    """
    from cams._society.loading import reference_to, source_of

    client, values = cams.connect(society), parse_settings(settings)
    reference = reference_to(agent, Path.cwd()) if agent else client.society().node(node).agent

    def once() -> None:
        try:
            client.swap(node, agent, **values)
        except cams.CamsError as error:
            if "\n" not in str(error):
                raise
            raise type(error)(f"{error}\n{node} is as it was") from None
        values.clear()  # The node has them now, and a later `cams configure` must hold.
        print(f"{node} now runs {agent or reference}", flush=True)

    if not watch:
        once()
        return
    from cams._cli.file_watch import saves

    def settings_now() -> dict[str, Any]:
        with suppress(cams.CamsError):  # The society may just have ended.
            return client.society().node(node).config | values
        return values

    try:
        source = source_of(reference)
    except cams.SocietyError as error:
        raise cams.SocietyError(f"{error}; --watch must run on the host that has the agent's files") from None
    with until_interrupted():
        for _ in saves(source, settings_now, lambda: client.running):
            try:
                once()
            except cams.CamsError as error:
                print(f"cams: {error}", file=sys.stderr, flush=True)


def move(
    node: NodeName, host: Annotated[str, Argument(help="A host in the society file.")], society: Which = None
) -> None:
    """Move a node to another host between two ticks, with its state.

    Example: cams move planner ai
    """
    cams.connect(society).move(node, host)
    print(f"{node} is on {host}")


def add(
    node: NodeName,
    agent: Annotated[str, Argument(help=AGENT_HELP)],
    links: Annotated[
        list[str] | None, Option("--link", metavar="'A -> B'", help="A chain of links; may be repeated.")
    ] = None,
    priority: Annotated[int, Option(help="Higher wins.")] = 0,
    host: Annotated[str, Option(help="Where it runs; the launching host by default.")] = "",
    settings: Settings = None,
    society: Which = None,
) -> None:
    """Add a node.

    Example: cams add dodge dodge.py:Dodge --link 'memory -> dodge -> action' --priority 20
    """
    client, config = cams.connect(society), parse_settings(settings)
    client.add(node, agent, links=tuple(links or ()), priority=priority, host=host, config=config)
    print(f"{node} is running")


def remove(node: NodeName, society: Which = None) -> None:
    """Stop a node, and remove it with its links.

    Example: cams remove dodge
    """
    with _saving(cams.connect(society)) as client:
        client.remove(node)
    print(f"{node} is removed")


def link(
    sender: Sender,
    receiver: Receiver,
    types: Annotated[list[str] | None, Argument(metavar="[TYPE]...", help="Carry only these types.")] = None,
    society: Which = None,
) -> None:
    """Carry the types that two nodes share from one to the other, or change which of them a link carries.

    Example: cams link dodge action
    """
    cams.connect(society).link(sender, receiver, *types or ())
    print(f"{sender} -> {receiver} is linked" + (f" for {', '.join(types)} only" if types else ""))


def unlink(sender: Sender, receiver: Receiver, society: Which = None) -> None:
    """Remove a link.

    Example: cams unlink dodge action
    """
    cams.connect(society).unlink(sender, receiver)
    print(f"{sender} -> {receiver} is unlinked")


def configure(
    node: NodeName,
    settings: Annotated[list[str], Argument(metavar="KEY=VALUE...", help="The settings to change.")],
    society: Which = None,
) -> None:
    """Change a node's settings, keeping its saved state.

    Example: cams configure reflex seed=7
    """
    cams.connect(society).configure(node, **parse_settings(settings))
    print(f"{node} is reconfigured")


def priority(
    node: NodeName, value: Annotated[int, Argument(help="-1000 to 1000; higher wins.")], society: Which = None
) -> None:
    """Set whose answer wins, and who gets the processor when the host is short.

    Example: cams priority planner 20
    """
    cams.connect(society).priority(node, value)
    print(f"{node} has priority {value}")


def deadline(
    node: Annotated[str | None, Argument(help="The node; leave out with --tick.")] = None,
    seconds: Annotated[float | None, Argument(help="Leave out to give it the whole tick again.")] = None,
    tick: Annotated[float | None, Option(metavar="SECONDS", help="Set the budget of every tick.")] = None,
    society: Which = None,
) -> None:
    """Set how many seconds into each tick a node, or the whole society, must have answered.

    Example: cams deadline planner 0.02
    """
    if node is None and tick is None:
        raise cams.SocietyError("name a node and its seconds, or give --tick SECONDS")
    client = cams.connect(society)
    if tick is not None:
        client.budget(tick)
        print(f"each tick has {1000 * tick:g} ms")
    if node is not None:
        client.deadline(node, seconds)
        if seconds is not None and seconds > (budget := client.society().budget):
            held = f"but a tick has only {1000 * budget:g} ms; --tick changes that"
            print(f"{node} has a deadline of {1000 * seconds:g} ms, {held}")
        else:
            print(f"{node} has {'the whole' if seconds is None else f'{1000 * seconds:g} ms'} of each tick")


def pause(nodes: Nodes, society: Which = None) -> None:
    """Stop nodes acting. No one waits for them, and they keep their events.

    Example: cams pause planner
    """
    cams.connect(society).pause(*nodes)
    print(f"paused {', '.join(nodes)}")


def resume(nodes: Nodes, society: Which = None) -> None:
    """Let paused nodes act again.

    Example: cams resume planner
    """
    cams.connect(society).resume(*nodes)
    print(f"resumed {', '.join(nodes)}")


def restart(node: NodeName, society: Which = None) -> None:
    """Stop a node and start it from its checkpoint, also after it has failed for good.

    Example: cams restart body
    """
    with _saving(cams.connect(society)) as client:
        client.restart(node)
    print(f"{node} is running")


def apply(file: SocietyFile, society: Which = None) -> None:
    """Move the running society to an edited one, touching only what differs.

    Example: cams apply edited.toml
    """
    from cams._society.file import read_society

    client, target = cams.connect(society), read_society(file)
    before = client.society()
    with _saving(client):
        client.apply(target)
    print("\n".join(_differences(before, client.society())) or "nothing differs")
    if target.seed not in (0, before.seed):
        print(f"cams: the seed stays {before.seed} until the society is run again", file=sys.stderr)


@contextmanager
def _saving(client: "cams.Client") -> Iterator["cams.Client"]:
    """For a change that stops a node: it holds even if its last state is lost, but that is a failure."""
    before = client.ps().problems
    yield client
    if losses := [it.text for it in client.notices() if it.is_unsaved_state and it.text not in before]:
        raise cams.CamsError("\n".join(["the change holds, but:", *losses]))


def _differences(old: "cams.Society", new: "cams.Society") -> list[str]:
    lines = [f"added {name}" for name in new.nodes if name not in old.nodes]
    lines += [f"removed {name}" for name in old.nodes if name not in new.nodes]
    for name, node in new.nodes.items():
        was = old.nodes.get(name, node)
        if keys := [key for key in node.__struct_fields__ if getattr(node, key) != getattr(was, key)]:
            lines.append(f"changed {name}: {', '.join(keys)}")
    had = set(old.spelled_links())
    lines += [f"linked {each}" for each in new.spelled_links() if each not in had]
    lines += [f"unlinked {' -> '.join(each)}" for each in old.links if each not in new.links]
    keys = [key for key in ("budget", "host_timeout") if getattr(old, key) != getattr(new, key)]
    return lines + [f"changed {key}" for key in keys]
