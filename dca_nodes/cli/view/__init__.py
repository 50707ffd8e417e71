"""What `dca play` shows: a live screen on a terminal, and plain lines anywhere else."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from rich.console import Console
from rich.live import Live

import cams
from cams.commands import printable
from dca_nodes.cli.view.game import WATCHED, Game
from dca_nodes.errors import Failure
from dca_nodes.evaluation.roles import body_of, senders
from dca_nodes.games.quake2.campaign import Campaign
from dca_nodes.games.quake2.messages import Level, View

REDRAW_SECONDS = 0.2
LINE_SECONDS = 5.0
STATUS_SECONDS = 0.5
JOIN_SECONDS = 600.0
"""How much longer than its duration a game may take to begin: enough to download a big map."""


def watch(live: cams.Launched, campaign: Campaign | None, duration: float | None, address: str) -> None:
    """Show the game, and referee `campaign`, until it, the society or `duration` seconds of play end.

    `address` is that of the browser console, if one is served.
    """
    game = Game(live.name, body_of(live.society))
    console, screen = Console(), None
    try:
        with ExitStack() as stack:
            stack.enter_context(_polling_status(live, game))
            if console.is_terminal and not console.is_dumb_terminal:
                # Only a terminal needs the screen, which is slow to import.
                from dca_nodes.cli.view.screen import Screen

                screen = stack.enter_context(
                    Live(Screen(game, address), console=console, screen=True, auto_refresh=False)
                )
            shown_at = 0.0
            told: list[str] = []
            for _ in _follow(live, campaign, game, duration or math.inf):
                due = time.monotonic() - shown_at >= (REDRAW_SECONDS if screen else LINE_SECONDS)
                if screen and due:
                    screen.refresh()
                elif not screen:
                    _print_lines(game, with_state=due)
                    told = _print_new_problems(game, told)
                if due:
                    shown_at = time.monotonic()
    finally:
        if screen:
            print(*game.outcomes, sep="\n")
            _print_new_problems(game, [])  # The screen has taken them with it.
        if game.situation:
            print(game.summary(), flush=True)


def _follow(live: cams.Launched, campaign: Campaign | None, game: Game, duration: float) -> Iterator[None]:
    """Keeps `game` up to date, and yields after each change."""
    tap = live.tap(senders(live.society, *WATCHED), lossless=False)
    ends_at = time.monotonic() + JOIN_SECONDS + duration
    while live.running and time.monotonic() < ends_at and not (campaign and campaign.over):
        for seen in tap.receive(REDRAW_SECONDS):
            message = seen.message
            game.take(message)
            if isinstance(message, Level):
                game.title = campaign.course.title if campaign else printable(message.entered.map_name)
                game.news.append(f"entered {game.title}")
            elif isinstance(message, View) and campaign and (outcome := campaign.follow(message)):
                game.outcomes.append(outcome)
                game.news.append(str(outcome))
        if game.situation:
            ends_at = min(ends_at, time.monotonic() + duration)
        if campaign:
            campaign.server.check()
        yield
    if not live.running:
        live.wait()  # Raises if the society failed.
    elif game.situation is None:
        raise Failure(f"the game never began; the body was {game.waiting()}")


def _print_lines(game: Game, *, with_state: bool) -> None:
    while game.news:
        print(game.news.popleft(), flush=True)
    if with_state and (waiting := game.waiting()):
        print(f"  {waiting}", flush=True)
    elif with_state and game.situation:
        now = game.situation.now
        x, y, z = now.me.position
        nodes = game.status.nodes if game.status else ()
        latencies = ", ".join(f"{node.name} {node.latency.p50 * 1000:.2f}" for node in nodes)
        place = f"{now.time:.1f} s at ({x:.0f}, {y:.0f}, {z:.0f}), health {now.me.health}"
        print(f"  {place}", game.doing(), f"ms: {latencies}", *game.delays(), sep="; ", flush=True)


def _print_new_problems(game: Game, told: list[str]) -> list[str]:
    """Returns those that stand now."""
    for problem in (problems := game.problems()):
        if problem not in told:
            print(f"problem: {problem}", flush=True)
    return problems


@contextmanager
def _polling_status(live: cams.Launched, game: Game) -> Iterator[None]:
    """Asks on a thread of its own, since the game goes on while attention is down."""
    over = threading.Event()

    def poll() -> None:
        while True:
            with suppress(cams.CamsError):
                game.status = live.client.ps()
            if over.wait(STATUS_SECONDS):
                return

    threading.Thread(target=poll, name="status", daemon=True).start()
    try:
        yield
    finally:
        over.set()
