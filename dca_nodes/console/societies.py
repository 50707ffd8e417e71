"""The rooms of the societies that run on this host, and of the latest that have ended."""

import threading
from contextlib import suppress

import cams
from dca_nodes.console.counting import chart_for
from dca_nodes.console.live import LiveRoom
from dca_nodes.errors import BadInput

MAX_ENDED_SOCIETIES = 20


class Societies:
    """One room for each run, so that a new society is never taken for an old one of its name."""

    def __init__(self, only: str | None) -> None:
        self._only = only
        self._rooms: dict[str, LiveRoom] = {}
        self._is_closed = False
        self._lock = threading.RLock()

    @property
    def rooms(self) -> list[LiveRoom]:
        """The oldest first."""
        with self._lock:
            return list(self._rooms.values())

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        for room in self.rooms:
            room.close()
        self._post_curves()

    def refresh(self) -> None:
        self._discover()
        self._post_curves()

    def find(self, name: str, run: str = "") -> LiveRoom:
        """That very run, or else the newest of the name."""
        if self._only not in (None, name):
            raise BadInput(f"this console serves {self._only} alone; start another for {name}")
        if run not in self._rooms:
            self._discover()
        for room in reversed(self.rooms):
            if room.name == name and run in ("", room.client.run.id):
                self._post_curve(room)
                return room
        raise BadInput(f"{'that run of ' * bool(run)}{name} is not running; choose another society")

    def _discover(self) -> None:
        with self._lock:
            for name in () if self._is_closed else cams.running_societies():
                if self._only not in (None, name):
                    continue
                with suppress(cams.CamsError):  # It may have ended since.
                    if (client := cams.connect(name)).run.id not in self._rooms:
                        self._rooms[client.run.id] = LiveRoom(name, client)
            ended = sorted((it for it in self.rooms if it.ended_at), key=lambda it: it.ended_at)
            for room in ended[:-MAX_ENDED_SOCIETIES]:
                del self._rooms[room.client.run.id]

    def _post_curves(self) -> None:
        for room in self.rooms:
            if room.store.has_readers:
                self._post_curve(room)

    def _post_curve(self, room: LiveRoom) -> None:
        room.store.post(curve=chart_for(room.count, {it.client.run.id: it.count for it in self.rooms}))
        self._post_teams(room)

    def _post_teams(self, room: LiveRoom) -> None:
        """A duel counts the sides' scores even in a game that shows none."""
        others = (it.activity for it in self.rooms if not it.ended_at and room.count.played_with(it.count))
        teams = room.count.standing.scores.teams if room.count.standing else []
        scores = {it.name: it.score for it in teams if it.name}
        room.store.post(mates=room.activity.mates_among(others), duel_scores=scores)
