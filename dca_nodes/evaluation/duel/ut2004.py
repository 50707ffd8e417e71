"""Setting a UT2004 server up for a duel, through its control connection."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from dca_nodes.errors import Failure
from dca_nodes.games.address import parse_address
from dca_nodes.games.ut2004.control import Control

BOT_PORT = 3000
OPPONENT_SKILL = 3


@contextmanager
def prepared_server(
    address: str, control_address: str | None, password: str, map_name: str | None, opponents: int
) -> Iterator[None]:
    """Change the map and add the game's own bots, which leave again at the end."""
    host, port = parse_address(address, BOT_PORT)
    with ExitStack() as stack:
        if map_name or opponents:
            control = stack.enter_context(Control(control_address or f"{host}:{port + 1}", password))
            if map_name:
                control.change_map(map_name)
            for number in range(1, opponents + 1):
                control.add_bot(name := f"opponent{number}", OPPONENT_SKILL)
                stack.callback(_dismiss, control, name)
        yield


def _dismiss(control: Control, name: str) -> None:
    with suppress(Failure):  # A server that has gone is no reason to lose the scores.
        control.kick(name)
