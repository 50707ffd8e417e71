"""All that one console holds: running societies, opened files, trials and contests."""

import itertools
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.metadata import entry_points
from pathlib import Path

import cams
from dca_nodes.console.live import LiveRoom
from dca_nodes.console.player import PlayerRoom
from dca_nodes.console.replay import Replay, ReplayRoom, read_recording, read_trace
from dca_nodes.console.rooms import Room, TopicStore
from dca_nodes.console.studies.studies import Studies
from dca_nodes.errors import BadInput
from dca_nodes.games.registry import find_game

MAX_OPEN_FILES = 100
LOBBY_SECONDS = 1.0
_MCAP_MAGIC = b"\x89MCAP"


class Hub:
    """`link_to` makes a participant's address for a seat. With `only`, other societies are not offered."""

    def __init__(
        self, link_to: Callable[[PlayerRoom], str], out: Path, maps: Sequence[Path], only: str | None
    ) -> None:
        self.lobby = TopicStore()
        self._link_to = link_to
        self._out, self._maps, self._only = out.expanduser().absolute(), maps, only
        self._live: dict[str, LiveRoom] = {}
        self._replays: dict[str, Replay] = {}
        self.studies = Studies(self._out, self.link, self._post_lobby)
        self._links: dict[PlayerRoom, str] = {}
        self._lock = threading.RLock()
        self._closed = threading.Event()
        agents = sorted(entry_points(group="cams.agents").names)
        bots = sorted(name for name in cams.shipped_societies() if name != "human")
        self.lobby.post(choices={"agents": agents, "bots": bots, "arenas": find_game().arenas})
        self._post_lobby()
        threading.Thread(target=self._keep_lobby, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self.studies.close()
        with self._lock:
            rooms = list(self._live.values())
        for room in rooms:
            room.close()

    def link(self, seat: PlayerRoom) -> str:
        with self._lock:
            if seat not in self._links:
                self._links[seat] = self._link_to(seat)
            return self._links[seat]

    def room(self, source: str) -> Room:
        """`live/NAME`, `file/NAME`, or anything else for an empty room."""
        kind, _, name = source.partition("/")
        if kind == "file" and name in self._replays:
            return ReplayRoom(self._replays[name])
        if kind == "live":
            with suppress(BadInput, cams.CamsError):
                return self.live_room(name)
        empty = Room()
        empty.store.post(ended=kind == "live")
        return empty

    def live_room(self, name: str) -> LiveRoom:
        if self._only not in (None, name):
            raise BadInput(f"this console serves {self._only} alone; start another for {name}")
        with self._lock:
            room = self._live.get(name)
            if room is None or not room.client.running:
                room = self._live[name] = LiveRoom(cams.connect(name))
                room.store.post(invitation=self.link(room.guest_room))
            return room

    def open(self, path: Path, name: str | None = None) -> str:
        """Open a recording or a trace, whatever it is called. Returns its source."""
        if len(self._replays) >= MAX_OPEN_FILES:
            raise BadInput(f"{MAX_OPEN_FILES} files are open, which is the limit; start another console")
        try:
            with path.open("rb") as file:
                is_recording = file.read(len(_MCAP_MAGIC)) == _MCAP_MAGIC
        except OSError as error:
            raise BadInput(f"cannot read {path}: {error.strerror}; name a recording or a trace") from None
        replay = read_recording(path) if is_recording else read_trace(path, self._maps)
        with self._lock:
            name = name or path.name
            names = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
            name = next(it for it in names if it not in self._replays)
            self._replays[name] = replay
        self._post_lobby()
        return f"file/{name}"

    def _keep_lobby(self) -> None:
        while not self._closed.wait(LOBBY_SECONDS):
            self._post_lobby()

    def _post_lobby(self) -> None:
        with self._lock:
            running = [name for name in cams.running_societies() if self._only in (None, name)]
            self.lobby.post(
                sources=[f"live/{name}" for name in running] + [f"file/{name}" for name in self._replays],
                **self.studies.topics(),
            )
