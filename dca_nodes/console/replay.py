"""A file's frames, as the topics that a live society would have given at each."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from dca_nodes.console.curves import Course, chart_of
from dca_nodes.console.networks import Network
from dca_nodes.console.rooms import Page, PageMessage, Room, Seek, Topics, encoded
from dca_nodes.console.topics import ScreenFrame
from dca_nodes.errors import BadInput

MAX_FRAMES = 108_000
"""Three hours of Quake II, or half that of OpenArena."""


class Replay(NamedTuple):
    frames: list[Topics]
    """The topics that change with time. Frames share the values that they have in common."""
    fixed: Topics
    networks: Mapping[str, Network] = {}


class ReplayRoom(Room):
    """Each page has its own, since each has its own place in time."""

    def __init__(self, replay: Replay) -> None:
        super().__init__()
        self._frames, self.networks = replay.frames, replay.networks
        self.store.post(**replay.fixed, **replay.frames[0])

    def receive(self, page: Page, message: PageMessage) -> None:
        if isinstance(message, Seek):
            self.store.post(**self._frames[min(message.frame, len(self._frames) - 1)])
        else:
            super().receive(page, message)


class Timeline:
    """Collects topics as they change. Its one clock is the slider's: the frames so far, by their period."""

    def __init__(self, path: Path, player: str) -> None:
        self.frames: list[Topics] = []
        self.period = 0.0
        self._path = path
        self._current = encoded({"mind": None, "endings": []})
        self._track: list[tuple[int, int, int]] = []
        self._lines: list[tuple[int, str]] = []
        self._course = Course(player)

    def add(self, topics: dict[str, object]) -> None:
        self._current = self._current | encoded(topics)
        if isinstance(frame := topics.get("frame"), ScreenFrame):
            self._add_frame(frame)
        elif self.frames:  # A decision follows the frame that it answers.
            self.frames[-1] |= {name: self._current[name] for name in ("mind", "endings") if name in topics}

    def log(self, frame: int, source: str, text: str) -> None:
        self._lines.append((frame, f"{source}: {text}"))

    def replay(self, about: str, note: str = "", **fixed: object) -> Replay:
        """`note` goes under the curve."""
        if not self.frames:
            raise BadInput(f"{self._path} holds no frame of a game; record while a body is playing")
        last = len(self.frames) - 1
        lines = sorted(((min(frame, last), text) for frame, text in self._lines), key=lambda line: line[0])
        timeline = {"about": about, "frames": len(self.frames), "period": self.period, "track": self._track}
        fixed |= {
            "timeline": timeline | {"lines": [frame for frame, _ in lines]},
            "logs": [f"{_clock(frame * self.period)} {text}" for frame, text in lines],
            "curve": chart_of([self._course], note),
        }
        return Replay(self.frames, encoded(fixed))

    def _add_frame(self, frame: ScreenFrame) -> None:
        if (position := len(self.frames)) == MAX_FRAMES:
            raise BadInput(f"{self._path} has over {MAX_FRAMES:,} frames; record shorter stretches")
        self.frames.append(self._current | encoded({"position": position}))
        self._track.append((frame.episode, round(frame.me.position[0]), round(frame.me.position[1])))
        self.period, course = frame.period, self._course
        course.end = position * frame.period
        course.kills += [course.end for it in frame.notices if it.kind == "killed"]
        course.deaths += [course.end for it in frame.notices if it.kind == "died"]
        for notice in frame.notices:
            if notice.text:
                self.log(position, "game", notice.text)


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(int(10 * seconds + 1e-6), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
