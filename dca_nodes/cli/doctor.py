"""dca doctor"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dca_nodes.cli.options import Json, Password
from dca_nodes.errors import BadInput, Failure

if TYPE_CHECKING:
    from dca_nodes.games.checkup import Finding
    from dca_nodes.games.transcript import Transcript


def doctor(
    server: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="A Quake II server.")] = None,
    ut2004: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="A GameBots2004 bot port.")] = None,
    control: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Its control port too.")] = None,
    password: Password = "",
    maps: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="A folder or pak with the Quake II server's map."),
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the raw transcript, without the password.")
    ] = None,
    replay: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Read a saved transcript again.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Join a game server for a few seconds, and say what works. With no address, start one here.

    Example: dca doctor --ut2004 gamehost:3000 --save report.jsonl
    """
    import msgspec

    from dca_nodes.games.checkup import Finding
    from dca_nodes.games.transcript import Transcript

    if sum(given is not None for given in (server, ut2004, replay)) > 1:
        raise BadInput("give only one of --server, --ut2004 and --replay")
    if control is not None and ut2004 is None:
        raise BadInput("--control is for a UT2004 server; add --ut2004 HOST:PORT")
    if replay and save:
        raise BadInput("a replay makes no new transcript; leave out --save")
    transcript = Transcript("quake2" if ut2004 is None else "ut2004")
    if replay:
        checks = _replay(Transcript.load(replay))
    elif ut2004 is not None:
        checks = _ut2004(ut2004, control, password, transcript)
    else:
        checks = _quake2(server, password, maps or [], transcript)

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
    finally:
        if save and transcript.entries:
            transcript.save(save)
    works = all(found.works for found in findings)
    if as_json:
        print(msgspec.json.encode({"works": works, "findings": findings}).decode())
    elif save and transcript.entries:
        print(f"The transcript is in {save}.")
    raise typer.Exit(0 if works else 1)


def _quake2(
    address: str | None, password: str, maps: list[Path], transcript: "Transcript"
) -> Iterator["Finding"]:
    from dca_nodes.games.checkup import Finding
    from dca_nodes.games.quake2.checkup import examine

    if address is not None:
        yield from examine(address, password, maps, transcript)
        return
    from dca_nodes.games.quake2.install import find_server
    from dca_nodes.games.quake2.levels import ARENAS, arena
    from dca_nodes.games.quake2.server import Server

    with Server(lockstep=False) as own:
        level = arena(next(iter(ARENAS)))
        own.load(level.name, level.bsp())
        yield Finding("server", True, str(find_server()))
        yield from examine(own.address, "", maps, transcript)


def _ut2004(
    address: str, control: str | None, password: str, transcript: "Transcript"
) -> Iterator["Finding"]:
    from dca_nodes.games.ut2004.checkup import examine, examine_control

    yield from examine(address, password, transcript)
    if control is not None:
        yield from examine_control(control, password)


def _replay(transcript: "Transcript") -> Iterator["Finding"]:
    from dca_nodes.games.checkup import finding
    from dca_nodes.games.quake2 import checkup as quake2
    from dca_nodes.games.ut2004 import checkup as ut2004

    happenings, malformed = (quake2.replay if transcript.game == "quake2" else ut2004.replay)(transcript)
    counts = ", ".join(f"{n} {name}" for name, n in Counter(type(it).__name__ for it in happenings).items())
    yield finding("replay", happenings, counts, "the server said nothing about a game")
    yield finding("messages", not malformed, "all were understood", f"{malformed} could not be read")
