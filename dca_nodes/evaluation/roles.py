"""Finds a society's nodes by what they send, so that users may name them as they like."""

from collections import defaultdict
from importlib.metadata import entry_points
from pathlib import Path

import cams
from dca_nodes.errors import BadInput
from dca_nodes.messages import Moved


def senders(society: cams.Society, *types: type[cams.Message]) -> dict[str, list[type[cams.Message]]]:
    """What to tap for these types: the first node that sends each. Types that none sends are left out."""
    wanted = defaultdict(list)
    for each in dict.fromkeys(types):
        if nodes := society.senders(each):
            wanted[nodes[0]].append(each)
    return dict(wanted)


def body_of(society: cams.Society) -> str:
    if bodies := society.senders(Moved):
        return bodies[0]
    raise BadInput(f"the society {society.name} has no body; add a node with the agent quake2-body")


def recording(society: cams.Society, folder: Path | None) -> cams.Society:
    """The society, set to record demos in `folder` if there is one."""
    if folder is None:
        return society
    if "demos" not in society.settings(body := body_of(society)):
        raise BadInput("only a Quake II body records demos; leave out --demos")
    return society.configure(body, demos=str(folder.expanduser().absolute()), author=society.name)


def for_game(society: cams.Society, game: str, address: str, password: str = "") -> cams.Society:
    """The same mind on a server of `game`, whose agents are registered as GAME-body, GAME-percept, etc."""
    registered = entry_points(group="cams.agents").names
    games = sorted(name.removesuffix("-body") for name in registered if name.endswith("-body"))
    if (game := game.strip().lower()) not in games:
        raise BadInput(f"no game {game[:40]!r} is installed; choose one of {', '.join(games)}")
    if not address.strip():
        raise BadInput("the server's address is empty; write HOST:PORT")
    agents = {}
    for name, node in society.nodes.items():
        present, _, role = node.agent.lower().rpartition("-")
        if present in games:
            agents[name] = f"{game}-{role}"
    body = body_of(society)
    society = society.with_agents(agents).configure(body, server=address)
    return society.configure(body, password=password) if password else society
