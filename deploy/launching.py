"""The society files of this folder, for scripts that run beside the game server."""

from pathlib import Path

from msgspec.structs import replace

import cams


def from_the_game_host(name: str) -> cams.Society:
    """The society of a file that is launched on the AI host, with each node where the file has it."""
    society = cams.load_society(Path(__file__).with_name(name))
    game, ai = society.hosts["game"], society.hosts["ai"]
    hosts = {"game": replace(game, local=True, ports=ai.ports), "ai": replace(ai, local=False, ports="")}
    nodes = {name: replace(node, host=society.host_of(name)) for name, node in society.nodes.items()}
    return replace(society, hosts=hosts, nodes=nodes)
