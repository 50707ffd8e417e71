"""All that one console holds: running societies, opened files, trials and contests."""

import itertools
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.metadata import entry_points
from pathlib import Path
from typing import Literal

import msgspec

import cams
from dca_nodes.console.live import LiveRoom
from dca_nodes.console.opening import kind_of, read_replay
from dca_nodes.console.player import PlayerRoom
from dca_nodes.console.replay import Replay, ReplayRoom
from dca_nodes.console.rooms import Room, TopicStore
from dca_nodes.console.runs.runs import Runs
from dca_nodes.console.societies import Societies
from dca_nodes.console.studies.studies import Studies
from dca_nodes.errors import BadInput
from dca_nodes.games.registry import find_game

MAX_OPEN_FILES = 100
LOBBY_SECONDS = 1.0


class _Source(msgspec.Struct, frozen=True):
    """One of the topic `sources`."""

    source: str
    name: str
    state: Literal["running", "ended", "file"]
    ended_at: float = 0.0


class Hub:
    """`link_to` makes a participant's address for a seat. With `only`, other societies are not offered."""

    def __init__(
        self, link_to: Callable[[PlayerRoom], str], out: Path, maps: Sequence[Path], only: str | None
    ) -> None:
        self.lobby = TopicStore()
        self._link_to = link_to
        self._out, self._maps = out.expanduser().absolute(), maps
        self.societies = Societies(only)
        self._replays: dict[str, Replay] = {}
        self.studies = Studies(self._out, self.link, self._post_lobby)
        self.runs = Runs(self._out, maps, only, self._post_lobby)
        self._links: dict[PlayerRoom, str] = {}
        self._lock = threading.RLock()
        self._closed = threading.Event()
        agents = sorted(entry_points(group="cams.agents").names)
        bots = sorted(name for name in cams.shipped_societies() if name != "human")
        self.lobby.post(choices={"agents": agents, "bots": bots, "arenas": find_game().arenas})
        self.societies.refresh()
        self._post_lobby()
        threading.Thread(target=self._keep_lobby, daemon=True).start()

    def take_leave(self) -> None:
        """Tell the pages how things stand, and that the console is stopping. The server must still run."""
        self.societies.close()
        self._post_lobby()
        seats = [seat for room in self.societies.rooms for seat in (room.guest_room, *room.entrance.rooms)]
        for store in self.lobby, *(seat.store for seat in seats):
            store.close()

    def close(self) -> None:
        self._closed.set()
        self.studies.close()
        self.runs.close()
        self.societies.close()

    def link(self, seat: PlayerRoom) -> str:
        with self._lock:
            if seat not in self._links:
                self._links[seat] = self._link_to(seat)
            return self._links[seat]

    def room(self, source: str) -> Room:
        """`live/NAME/RUN`, `live/NAME` for its newest run, `file/NAME`, or nothing for an empty room."""
        kind, _, name = source.partition("/")
        if kind == "file" and name in self._replays:
            return ReplayRoom(self._replays[name])
        if kind == "live":
            with suppress(BadInput):
                room = self.societies.find(*name.split("/", 1))
                room.store.post(invitation=self.link(room.guest_room), own_link=self.link(room.entrance.own))
                self._post_lobby()
                return room
        empty = Room()
        empty.store.post(gone=bool(source))
        return empty

    def live_room(self, name: str, run: str = "") -> LiveRoom:
        """For steering. With `run`, it is never that of a later society of the name."""
        room = self.societies.find(name, run)
        if room.ended_at or not room.client.running:
            raise BadInput(f"{'that run of ' * bool(run)}{name} has ended; choose a society that is running")
        return room

    def open(self, path: Path, name: str | None = None) -> str:
        """Open a file, whatever it is called. Returns its source, or "studies" for ratings."""
        if (kind := kind_of(path, name or path.name)) == "ratings":
            self.studies.show_ratings(path, name or path.name)
            return "studies"
        if len(self._replays) >= MAX_OPEN_FILES:
            raise BadInput(f"{MAX_OPEN_FILES} files are open, which is the limit; start another console")
        replay = read_replay(path, kind, self._maps)
        with self._lock:
            name = name or path.name
            names = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
            name = next(it for it in names if it not in self._replays)
            self._replays[name] = replay
        self._post_lobby()
        return f"file/{name}"

    def _keep_lobby(self) -> None:
        while not self._closed.wait(LOBBY_SECONDS):
            with suppress(OSError):  # A folder may go while it is read. The next turn does without it.
                self.societies.refresh()
                self._post_lobby()

    def _post_lobby(self) -> None:
        with self._lock:
            live = [
                _Source(it.source, it.name, "ended" if it.ended_at else "running", it.ended_at)
                for it in self.societies.rooms
            ]
            self.lobby.post(
                sources=live + [_Source(f"file/{name}", name, "file") for name in self._replays],
                **self.studies.topics(),
                **self.runs.topics(),
            )
