"""A human trial: one participant plays the ladder, and each level leaves a trace as `dca trial` would."""

import hashlib
import logging
import re
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

import cams
from dca_nodes.console.rooms import Ready, Said
from dca_nodes.console.seat import Phase, Seat, Sitting, checked_name, sitting
from dca_nodes.console.topics import place_of
from dca_nodes.errors import BadInput, Failure
from dca_nodes.evaluation.traces import Author
from dca_nodes.evaluation.tracing import Tracer
from dca_nodes.evaluation.trials.jobs import Done, Job, Result
from dca_nodes.evaluation.trials.ledger import Ledger
from dca_nodes.games.quake2.campaign import Course, Outcome, judge, ladder_course
from dca_nodes.games.quake2.messages import View
from dca_nodes.games.quake2.server import Server
from dca_nodes.messages import Action, Percept

POLL_SECONDS = 0.1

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

    def __init__(self, participant: str, levels: Sequence[int], seed: int, out: Path) -> None:
        self.participant = checked_name(participant)
        self.seat = Seat(self._hear)
        self._seed = seed
        self._jobs = [Job(cams.load_society("human"), level, seed) for level in levels]
        self._ledger = Ledger(out / folder_name(self.participant), self._jobs)
        self.folder = self._ledger.folder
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
        results = self._ledger.results()
        return {
            "participant": self.participant,
            "folder": str(self.folder),
            "step": self._phase.step if self.seat.is_taken or self.is_done else "away",
            "played": len(results.levels),
            "found": results.completed,
            "total": len(self._jobs),
        }

    def _hear(self, said: Said | None) -> None:
        if said is None:
            self._page_left = True
        elif not isinstance(said, Ready):
            raise BadInput("a trial has no opponents to rate")
        elif self._phase.step == "briefing":
            self._page_left = False
            self._ready.set()

    def _announce(self, phase: Phase) -> None:
        self._phase = phase
        self.seat.bulletin.post(phase=phase)

    def _run(self) -> None:
        note = ""
        while not self._closed and (jobs := self._ledger.to_do()):
            level = jobs[0].level
            assert isinstance(level, int)
            course, total = ladder_course(level, self._seed), len(self._jobs)
            self.seat.show({"place": place_of(f"Level {level}", course.bsp)})
            number = total - len(jobs) + 1
            self._announce(
                Phase("trial", "briefing", f"Level {level}", number, total, course.time_limit, note)
            )
            self._ready.wait()
            if self._closed:
                return
            self._announce(replace(self._phase, step="starting", note=""))
            self._ready.clear()
            note = self._attempt(level, course)
        self._announce(Phase("trial", "done", note=note))

    def _attempt(self, level: int, course: Course) -> str:
        """Play the level and keep its result. Returns what to tell the participant."""
        began, tracer = time.monotonic(), Tracer()
        try:
            with Server(lockstep=False) as server:
                server.load(course.name, course.bsp)
                with sitting(self.seat, server.address, "participant") as player:
                    outcome = self._play(server, player, course, tracer)
            author = Author("human", self.participant)
            if self.seat.scripted:
                author = Author("society", f"scripted browser ({self.participant})")
            found, seconds = outcome.verdict == "found", round(time.monotonic() - began, 3)
            result = Result(level, found, outcome.verdict, outcome.frames, outcome.health, seconds)
            self._ledger.enter(
                Done(result, tracer.trace(author, course, outcome, level, self._seed).encode())
            )
        except _Abandoned as reason:
            return str(reason)
        except (BadInput, Failure, cams.CamsError, OSError) as error:
            log.error("%s's level %d was not kept: %s", self.participant, level, error)
            return "Something went wrong, and that attempt was not kept. Please tell whoever runs the trial."
        if found:
            return f"You found the CD in {outcome.frames / 10:.1f} s, with {outcome.health} health."
        return "You died on that level." if outcome.verdict == "died" else "Time ran out on that level."

    def _play(self, server: Server, player: Sitting, course: Course, tracer: Tracer) -> Outcome:
        outcome: Outcome | None = None
        last_tick, played = 0, False
        while True:
            if self._closed or self._page_left:
                raise _Abandoned("The page was closed during the level, so it starts again.")
            server.check()
            for seen in player.receive(POLL_SECONDS):
                if isinstance(seen.message, View):
                    if outcome:
                        continue
                    self._announce(replace(self._phase, step="playing"))
                    outcome, last_tick = judge(seen.message, course), seen.tick or 0
                tracer.take([seen])
                played |= isinstance(seen.message, Action) and _is_play(seen.message)
                if outcome and isinstance(seen.message, Percept) and (seen.tick or 0) >= last_tick:
                    if not played:
                        raise _Abandoned("Nobody was at the controls, so the level starts again.")
                    return outcome
