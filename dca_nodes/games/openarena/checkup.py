"""A walk through a live OpenArena server, and the replay of its transcript."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from dca_nodes.angles import flat_distance, wrap
from dca_nodes.errors import BadInput, Failure
from dca_nodes.games.checkup import TURN_TOLERANCE, Finding, finding
from dca_nodes.games.client import POLL_SECONDS
from dca_nodes.games.openarena.client import Client
from dca_nodes.games.openarena.maps import find_map
from dca_nodes.games.openarena.protocol import FRAME_MS, Frame, Happening, LevelEntered, Motion, Move
from dca_nodes.games.openarena.protocol.channel import Channel
from dca_nodes.games.openarena.protocol.commands import CONNECTIONLESS
from dca_nodes.games.openarena.protocol.connection import Connection, Unplayable, plain_text
from dca_nodes.games.openarena.protocol.moves import MAX_KEY
from dca_nodes.games.openarena.protocol.reader import Malformed
from dca_nodes.games.transcript import Transcript

TIMED_FRAMES = 10

_CHALLENGE = re.compile(rb"\xff{4}(challenge|connect)Response(?: (-?\d{1,10}))?")


def examine(
    address: str, password: str, folders: Sequence[Path], transcript: Transcript
) -> Iterator[Finding]:
    """Joins as "dca-doctor", takes a few steps and leaves. Raises Failure where it cannot go on."""
    with Client(address, "dca-doctor", password=password, transcript=transcript) as client:
        level = _enter(client)
        info = {key: plain_text(value) for key, value in level.server_info.items()}
        yield Finding("kind", True, f"{info.get('gamename', '?')[:40]} on {info.get('version', '?')[:80]}")
        yield Finding("join", True, f"in slot {level.client} of {info.get('sv_maxclients', '?')[:9]}")
        try:
            name = find_map(level.map_name, folders).name
            yield Finding("map", True, f"{name}, game type {info.get('g_gametype', '?')[:9]}")
        except BadInput as error:
            yield Finding("map", False, str(error))

        # The client itself asks an intermission to end.
        first = _hold(client, Move(), lambda it: it.player.motion == Motion.NORMAL, seconds=30)
        yield finding("spawn", first, f"health {first and first.player.health}", f"we are {client.status}")
        if first is None:
            return
        times: list[int] = []

        def is_timed(frame: Frame) -> bool:
            times.append(frame.time)
            return len(times) > TIMED_FRAMES

        began = time.monotonic()
        if not _hold(client, Move(), is_timed):
            yield Finding("frames", False, "under one a second comes")
            return
        gap = min(after - before for before, after in pairwise(times))
        rate = len(times) / (time.monotonic() - began)
        yield finding(
            "frames",
            gap == FRAME_MS,
            f"{rate:.0f} a second",
            f"they are {gap} ms apart; set sv_fps to 20 or 40",
        )

        yaw = wrap(first.player.view_angles[1] + 90)
        turned = _hold(
            client, Move(yaw), lambda it: abs(wrap(it.player.view_angles[1] - yaw)) < TURN_TOLERANCE
        )
        yield finding("turn", turned, "the view follows", "the server ignores our moves")

        def is_away(frame: Frame) -> bool:
            return flat_distance(frame.player.origin, first.player.origin) > 32

        walks = (Move(yaw + turn, forward=MAX_KEY) for turn in (-90, 0, 90))  # there may be walls
        moved = any(_hold(client, walk, is_away, seconds=3) for walk in walks)
        yield finding("move", moved, "the player walks", "the player stays where it is")
        bad = client.malformed
        yield finding("messages", not bad, "all were understood", f"{bad} could not be read")


def replay(transcript: Transcript) -> tuple[list[Happening], int]:
    """What the server said, and how many of its messages could not be read."""
    happenings: list[Happening] = []
    connection: Connection | None = None
    challenge = malformed = 0
    for entry in transcript.entries:
        data = entry.data
        if answer := _CHALLENGE.match(data):
            challenge = int(answer[2] or challenge)
            if answer[1] == b"connect":
                malformed += connection.malformed if connection else 0
                connection = Connection(Channel(0, challenge))
        elif connection and not data.startswith(CONNECTIONLESS):
            with suppress(Malformed, Unplayable):
                if entry.direction == "sent":
                    connection.channel.overhear(data)
                else:
                    happenings += connection.receive(data)
    return happenings, malformed + (connection.malformed if connection else 0)


def _enter(client: Client) -> LevelEntered:
    """The client has its own limits, but for watching, which it would do for ever."""
    while not (level := client.wait_for(LevelEntered, seconds=POLL_SECONDS)):
        if client.status.startswith("cannot play"):
            raise Failure(client.status)
    return level


def _hold(client: Client, move: Move, until: Callable[[Frame], bool], seconds: float = 10) -> Frame | None:
    def answer(frame: Frame) -> bool:
        client.move(move)
        return until(frame)

    return client.wait_for(Frame, answer, seconds)
