"""A human trial: one participant plays the ladder, and each level leaves a trace as `dca trial` would."""

import hashlib
import logging
import re
import threading
import time
from pathlib import Path

from msgspec.structs import replace

import cams
from dca_nodes.console.player import Participant, Phase, PlayerRoom, checked_name
from dca_nodes.console.rooms import PageMessage, Ready
from dca_nodes.console.topics import place_of
from dca_nodes.errors import BadInput, Failure
from dca_nodes.evaluation.trials.jobs import Done, Job
from dca_nodes.evaluation.trials.results import ResultsFolder
from dca_nodes.games.api import Hosting, Map
from dca_nodes.games.referee import Outcome
from dca_nodes.games.registry import find_game
from dca_nodes.games.traces import Author
from dca_nodes.match.loop import Match
from dca_nodes.match.observers import Verdicts
from dca_nodes.match.tracer import Tracer
from dca_nodes.messages import Action

log = logging.getLogger(__name__)


class _Abandoned(Exception):
    """The attempt counts for nothing, and the level is offered again. The text says why."""


def _is_play(action: Action) -> bool:
    """A page repeats its keys even when none is held, so a proposal alone shows nobody."""
    return bool(action.winners and (action.move.speed or action.trigger))


def folder_name(name: str) -> str:
    """A plain name stays as it is. Any other gets a digest, so that no two people share a folder."""
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")
    if plain == name.lower():
        return plain
    return f"{plain or 'participant'}-{hashlib.sha256(name.lower().encode()).hexdigest()[:6]}"


class Trial:
    """Levels that the participant's folder holds already are skipped."""

    def __init__(self, participant: str, levels: str, seed: int, out: Path) -> None:
        self.participant = checked_name(participant)
        self.seat = PlayerRoom(self._receive)
        self._game, self._seed = find_game(), seed
        human = cams.load_society("human")
        self._jobs = [Job(human, level, seed) for level in self._game.parse_levels(levels)]
        self._results = ResultsFolder(out / folder_name(self.participant), self._jobs)
        self.folder = self._results.path
        self._phase = Phase("trial", "starting")
        self._ready = threading.Event()
        self._page_left = False
        self._closed = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed = True
        self._ready.set()
        self._thread.join()

    @property
    def is_done(self) -> bool:
        return self._phase.step == "done"

    def summary(self) -> dict[str, object]:
        results = self._results.results()
        return {
            "participant": self.participant,
            "folder": str(self.folder),
            "step": self._phase.step if self.seat.is_taken or self.is_done else "away",
            "played": len(results.levels),
            "found": results.completed,
            "total": len(self._jobs),
        }

    def _receive(self, message: PageMessage | None) -> None:
        if message is None:
            self._page_left = True
        elif not isinstance(message, Ready):
            raise BadInput("a trial has no opponents to rate")
        elif self._phase.step == "briefing":
            self._page_left = False
            self._ready.set()

    def _announce(self, phase: Phase) -> None:
        self._phase = phase
        self.seat.store.post(phase=phase)

    def _run(self) -> None:
        note = ""
        while not self._closed and (jobs := self._results.to_do()):
            level = jobs[0].level
            assert isinstance(level, int)
            played, total = self._game.ladder_map(level, self._seed), len(self._jobs)
            title, number = f"Level {level}", total - len(jobs) + 1
            self.seat.show({"place": place_of(self._game, title, played.data)})
            self._announce(Phase("trial", "briefing", title, number, total, played.time_limit, note))
            self._ready.wait()
            if self._closed:
                return
            self._announce(replace(self._phase, step="starting", note=""))
            self._ready.clear()
            note = self._attempt(level, played)
        self._announce(Phase("trial", "done", note=note))

    def _attempt(self, level: int, played: Map) -> str:
        """Play the level and keep its result. Returns what to tell the participant."""
        began = time.monotonic()
        try:
            outcome, tracer = self._play(played)
            author = Author("human", self.participant)
            if self.seat.scripted:
                author = Author("society", f"scripted browser ({self.participant})")
            trace = tracer.traces(author, outcome)[0]
            if not any(_is_play(frame.action) for frame in trace.frames if frame.action):
                raise _Abandoned("Nobody was at the controls, so the level starts again.")
            self._results.add(Done.of(level, outcome, trace, began))
        except _Abandoned as reason:
            return str(reason)
        except (BadInput, Failure, cams.CamsError, OSError) as error:
            log.error("%s's level %d was not kept: %s", self.participant, level, error)
            return "Something went wrong, and that attempt was not kept. Please tell whoever runs the trial."
        if outcome.verdict == "found":
            return f"You found the CD in {outcome.seconds:.1f} s, with {outcome.health} health."
        return "You died on that level." if outcome.verdict == "died" else "Time ran out on that level."

    def _play(self, played: Map) -> tuple[Outcome, Tracer]:
        tracer = Tracer(self._game, played)
        with self._game.host(played, Hosting()) as session, Match(session) as match:
            verdicts = Verdicts(session, played)
            seat = Participant(self.seat, self._game).join(match, "participant", verdicts, tracer)

            def is_over() -> bool:
                if self._closed or self._page_left:
                    raise _Abandoned("The page was closed during the level, so it starts again.")
                if seat.now:
                    self._announce(replace(self._phase, step="playing"))
                return verdicts.is_over

            match.play(is_over)
        return verdicts.outcomes[0], tracer
