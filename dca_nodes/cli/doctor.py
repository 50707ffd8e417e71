"""dca doctor and dca conform"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast, get_args

from typer import Argument, Exit, Option

from dca_nodes.cli.options import Json, Password
from dca_nodes.cli.output import print_json
from dca_nodes.errors import BadInput, Failure

if TYPE_CHECKING:
    from dca_nodes.games.checkup import Finding
    from dca_nodes.games.transcript import Transcript


def doctor(
    server: Annotated[str | None, Option(metavar="HOST:PORT", help="A server of the game.")] = None,
    ut2004: Annotated[str | None, Option(metavar="HOST:PORT", help="A GameBots2004 bot port.")] = None,
    control: Annotated[str | None, Option(metavar="HOST:PORT", help="Its control port too.")] = None,
    password: Password = "",
    maps: Annotated[
        list[Path] | None, Option(metavar="PATH", help="A folder, .pak or .pkz with the server's map.")
    ] = None,
    save: Annotated[
        Path | None, Option(metavar="FILE", help="Save the raw transcript, without the password.")
    ] = None,
    replay: Annotated[Path | None, Option(metavar="FILE", help="Read a saved transcript again.")] = None,
    as_json: Json = False,
    game_name: Annotated[str | None, Option("--game", metavar="NAME", help="Default: quake2.")] = None,
) -> None:
    """Join a game server for a few seconds, and say what works. With no address, start one here.

    Example: dca doctor --ut2004 gamehost:3000 --save report.jsonl
    """
    from dca_nodes.games.registry import find_game
    from dca_nodes.games.transcript import GameName, Transcript

    if sum(given is not None for given in (server, ut2004, replay)) > 1:
        raise BadInput("give only one of --server, --ut2004 and --replay")
    if control is not None and ut2004 is None:
        raise BadInput("--control is for a UT2004 server; add --ut2004 HOST:PORT")
    if replay and save:
        raise BadInput("a replay makes no new transcript; leave out --save")
    if game_name is not None and (ut2004 is not None or replay):
        raise BadInput("--ut2004 and --replay already say which game it is; leave out --game")
    name = find_game(game_name or ("quake2" if ut2004 is None else "ut2004")).name
    if name not in get_args(GameName):
        raise BadInput(f"the doctor knows only the shipped games; run: dca conform {name}")
    transcript = Transcript(cast(GameName, name))
    if replay:
        checks = _replay(Transcript.load(replay))
    else:
        checks = _examine(server if ut2004 is None else ut2004, password, control, maps or [], transcript)
    try:
        works = _report(checks, as_json)
    finally:
        if save and transcript.entries:
            transcript.save(save)
    if save and transcript.entries and not as_json:
        print(f"The transcript is in {save}.")
    raise Exit(0 if works else 1)


def conform(
    game: Annotated[str, Argument(metavar="GAME", help="The name of an installed game.")],
    server: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Play there, and start no server.")
    ] = None,
    password: Password = "",
    as_json: Json = False,
) -> None:
    """Play a game for a few seconds, and check it against what its `Game` states.

    Example: dca conform quake2
    """
    from dca_nodes.games.registry import find_game
    from dca_nodes.match.conformance import examine_game

    find_game(game)  # One that cannot be loaded is an error, and no finding.
    raise Exit(0 if _report(examine_game(game, server, password), as_json) else 1)


def _report(checks: Iterator["Finding"], as_json: bool) -> bool:
    from dca_nodes.games.checkup import Finding

    findings: list[Finding] = []

    def report(found: Finding) -> None:
        findings.append(found)
        if not as_json:
            print(f"{'ok' if found.works else 'FAILED':7}{found.check:12}{found.detail}", flush=True)

    try:
        for found in checks:
            report(found)
    except Failure as error:
        report(Finding("connection", False, str(error)))
    works = all(found.works for found in findings)
    if as_json:
        print_json({"works": works, "findings": findings})
    return works


def _examine(
    address: str | None, password: str, control: str | None, maps: list[Path], transcript: "Transcript"
) -> Iterator["Finding"]:
    from dca_nodes.games.api import Ability, Hosting, Remote
    from dca_nodes.games.checkup import Finding
    from dca_nodes.games.registry import find_game

    game = find_game(transcript.game)
    if address is not None:
        yield from game.examine(Remote(address, password, control), maps, transcript)
        return
    game.require(Ability.HOST, "add --server HOST:PORT")
    with game.host(game.read_map(game.arenas[0]), Hosting()) as session:
        yield Finding("server", True, game.install())
        yield from game.examine(Remote(session.address), maps, transcript)


def _replay(transcript: "Transcript") -> Iterator["Finding"]:
    from dca_nodes.games.checkup import finding
    from dca_nodes.games.registry import find_game

    happenings, malformed = find_game(transcript.game).replay(transcript)
    counts = ", ".join(f"{n} {name}" for name, n in Counter(type(it).__name__ for it in happenings).items())
    yield finding("replay", happenings, counts, "the server said nothing about a game")
    yield finding("messages", not malformed, "all were understood", f"{malformed} could not be read")
