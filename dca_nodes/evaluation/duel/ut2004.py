"""Setting a UT2004 server up for a duel, through its control connection."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from dca_nodes.errors import Failure
from dca_nodes.evaluation.duel.scores import Record
from dca_nodes.games.address import Address, parse_address
from dca_nodes.games.ut2004.control import Control
from dca_nodes.games.ut2004.protocol.session import BOT_PORT

OPPONENT_SKILL = 3


def control_beside(address: str) -> str:
    """The usual control address of the server with this bot address."""
    host, port = parse_address(address, BOT_PORT.usual)
    return str(Address(host, port + 1))


@contextmanager
def prepared_server(
    control_address: str, password: str, map_name: str | None, opponents: int, speed: float | None
) -> Iterator[Callable[[], list[Record]]]:
    """Change the map and the speed, and add the game's own bots. Yields a reader of those bots' scores.

    At the end the bots leave and the speed is 1 again. A server that has gone by then is no error.
    """
    if not (map_name or opponents or speed):
        yield list
        return
    names = [f"opponent{number}" for number in range(1, opponents + 1)]
    with Control(control_address, password) as control, ExitStack() as undo:
        if map_name:
            control.change_map(map_name)
        if speed:
            control.set_speed(speed)
            undo.callback(_if_possible, lambda: control.set_speed(1))
        for name in names:
            control.add_bot(name, OPPONENT_SKILL)
            undo.callback(_if_possible, partial(control.kick, name))
        yield lambda: _records(control, names)


def _records(control: Control, names: list[str]) -> list[Record]:
    """As the server counts them, with no times."""
    with suppress(Failure):
        table = control.scores() if names else {}
        rows = ((name, *table[name]) for name in names if name in table)
        return [Record("ut2004", name, kills, deaths, kills - deaths) for name, kills, deaths in rows]
    return []


def _if_possible(step: Callable[[], None]) -> None:
    with suppress(Failure):
        step()
