"""dca console"""

import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

import cams
from cams.commands import printable
from dca_nodes.cli.options import MapFolders
from dca_nodes.errors import BadInput, Failure

if TYPE_CHECKING:
    from dca_nodes.console.studies.studies import Studies


def console(
    files: Annotated[
        list[Path] | None,
        Argument(
            metavar="[FILE]...",
            help="Recordings and traces to open, or a contest's ratings.json to go on with.",
        ),
    ] = None,
    society: Annotated[str | None, Option(metavar="NAME", help="Offer only this running society.")] = None,
    trial: Annotated[
        list[str] | None, Option(metavar="NAME", help="Begin or resume a human trial, and print its link.")
    ] = None,
    levels: Annotated[
        str | None, Option(help="The levels of those trials, such as 1-10,42. Default: as before, or all.")
    ] = None,
    seed: Annotated[
        int | None, Option(min=0, max=2**32 - 1, help="Which ladder. Default: as before, or 1.")
    ] = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where studies and the results of runs go.")] = Path(
        "studies"
    ),
    maps: MapFolders = None,
    bind: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[
        int | None, Option(min=0, max=65535, help="Default: 7480, or any free port if that is taken.")
    ] = None,
    host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A name by which others reach this machine.")
    ] = None,
) -> None:
    """Serve a page on which to watch and steer running societies, replay files, and let people play.

    Example: dca console --trial P01 --levels 1-10
    """
    from dca_nodes.console import Console
    from dca_nodes.console.opening import kind_of

    if society:
        cams.connect(society)
    with Console(society, bind=bind, port=port, hosts=host or (), out=out, maps=maps or ()) as served:
        contests = [path for path in files or () if kind_of(path, path.name) == "ratings"]
        for path in files or ():
            if path in contests:
                show_contest(served.hub.studies, path)
            else:
                served.hub.open(path)
        links = [
            f"Trial of {name}: {served.hub.studies.begin_trial(name, levels, seed)}" for name in trial or ()
        ]
        if not served.is_private:
            echo("Other machines can connect, without encryption. Use a network that you trust.", err=True)
        view = "#studies" if contests or trial else ""
        print(*links, f"Console: {served.address}{view}", "Ctrl-C stops it.", sep="\n", flush=True)
        with suppress(KeyboardInterrupt):
            threading.Event().wait()
    if not served.hub.studies.are_saved:
        raise Failure("a study could not be saved in its own folder; see above for where its results are")


def show_contest(studies: "Studies", path: Path) -> None:
    """A contest whose map or bot is gone is shown all the same, and can be changed on the page."""
    from dca_nodes.files import Taken

    ratings = studies.list_contest(path)
    try:
        if not (ratings.is_finished or ratings.cancelled):
            studies.resume_contest(path)
    except Taken:
        raise
    except (BadInput, cams.SocietyError) as error:
        echo(printable(f"{path} is shown, but cannot go on: {error}"), err=True)
