"""Finds a society's nodes by what they send, so that users may name them as they like."""

from collections import defaultdict
from importlib.metadata import entry_points
from pathlib import Path

import cams
from dca_nodes.errors import BadInput
from dca_nodes.games.address import parse_address
from dca_nodes.games.quake2.client import DEFAULT_PORT
from dca_nodes.messages import Moved

GAME_ROLES = ("body", "percept", "surveyor", "effector")
"""A game is the agents that are registered as NAME-body, NAME-percept and so on."""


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


def on_server(
    society: cams.Society, address: str, password: str = "", game: str | None = None
) -> cams.Society:
    """The same mind, set to join a server. The agents of `game` take the place of any other game's."""
    parse_address(address, DEFAULT_PORT)  # The body would refuse it too, but blame the society's file.
    if game is not None:
        society = _in_game(society, game)
    body = body_of(society)
    society = society.configure(body, server=address)
    return society.configure(body, password=password) if password or game else society


def _in_game(society: cams.Society, game: str) -> cams.Society:
    registered = entry_points(group="cams.agents").names
    prefixes = {name.rpartition("-")[0] for name in registered}
    games = sorted(it for it in prefixes if registered >= {f"{it}-{role}" for role in GAME_ROLES})
    if game not in games:
        raise BadInput(
            f"no game {game[:40]!r} is installed with all of {', '.join(GAME_ROLES)};"
            f" choose one of {', '.join(games)}"
        )
    agents = {}
    for name, node in society.nodes.items():
        prefix, _, role = node.agent.lower().rpartition("-")
        if prefix in games and role in GAME_ROLES:
            agents[name] = f"{game}-{role}"
    return society.with_agents(agents)
