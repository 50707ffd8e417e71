"""A human trial: one participant plays the ladder, and each level leaves a trace as `dca trial` would."""

import hashlib
import re
import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from msgspec.structs import replace

import cams
from dca_nodes.console.player import Participant, Phase, in_words, is_play
from dca_nodes.console.rooms import Page, PageMessage, Ready
from dca_nodes.console.studies.seat import NOBODY, StudySeat, Void
from dca_nodes.console.studies.study import FAULT, Link, Study, Summary, reason_for
from dca_nodes.console.topics import place_of
from dca_nodes.errors import BadInput
from dca_nodes.evaluation.names import author_of, person_key
from dca_nodes.evaluation.trials.jobs import Done, Job, Result
from dca_nodes.evaluation.trials.logbook import Logbook
from dca_nodes.evaluation.trials.participants import Plan, read_plan
from dca_nodes.evaluation.trials.results import claim_results
from dca_nodes.games.api import Hosting, Map
from dca_nodes.games.referee import Outcome
from dca_nodes.games.registry import find_game
from dca_nodes.match.loop import Match
from dca_nodes.match.observers import Verdicts
from dca_nodes.match.tracer import Tracer


def folder_name(name: str) -> str:
    """A plain name stays as it is. Any other gets a digest, so that no two people share a folder."""
    key = person_key(name)
    plain = re.sub(r"[^a-z0-9]+", "-", key).strip("-")[:60]
    if plain == key:
        return plain
    return f"{plain or 'participant'}-{hashlib.sha256(key.encode()).hexdigest()[:6]}"


def trial_summary(plan: Plan, results: Sequence[Result]) -> Summary:
    numbers, kept = plan.numbers, [it for it in results if not it.error]
    played = [it for it in kept if it.level in numbers]
    return {
        "participant": plan.participant,
        "levels": plan.levels,
        "seed": plan.seed,
        "played": len(played),
        "found": sum(it.completed for it in played),
        "total": len(numbers),
        "others": len(kept) - len(played),
        "finished": len(played) == len(numbers),
        "dropped": [
            {"what": f"Level {it.level}", "began": it.began, "reason": it.reason} for it in plan.dropped
        ],
    }


def _terms(plan: Plan) -> Job:
    return Job(cams.load_society("human"), plan.numbers[0], plan.seed)


class Trial(Study):
    """Levels that the participant's folder holds already are skipped."""

    def __init__(self, folder: Path, seat: StudySeat) -> None:
        with ExitStack() as undo:
            super().__init__(folder, undo.enter_context(claim_results(folder)))
            plan = read_plan(folder)
            self._logbook = Logbook(folder, self._claim, plan, _terms(plan))
            undo.pop_all()
        self._seat, self._game = seat, find_game()
        self._phase = Phase("trial", "closed")

    @property
    def _plan(self) -> Plan:
        return self._logbook.plan

    def resume(self) -> None:
        self.change(None, None)

    def change(self, levels: str | None, seed: int | None, name: str = "") -> None:
        """None leaves a term as it is. `name` is for a folder that names nobody yet."""
        with self._lock:
            self._require_saved()
            old, is_begun = self._plan, bool(self._logbook.results or self._plan.playing)
            plan = replace(old, levels=old.levels if levels is None else levels.strip(), cancelled=False)
            plan.seed = old.seed if seed is None else seed
            if is_begun and plan.seed != old.seed:
                raise BadInput(
                    f"{old.participant} has played with seed {old.seed}, and another seed makes other levels;"
                    " keep that seed, or use another name"
                )
            if name and not is_begun and old.participant == self.path.name:
                plan.participant = name
            elif name and person_key(name) != person_key(old.participant):
                raise BadInput(
                    f"{self.path} holds the trial of {old.participant}; move it, or use another name"
                )
            self._logbook.go_on_with(plan, _terms(plan))
            self._seat.listener = self._receive
            self._save()
            if not plan.playing:
                self._offer(self._phase.note)

    def summary(self, link: Link) -> Summary:
        with self._lock:
            step = self._phase.step
            about = trial_summary(self._plan, self._logbook.results) | {"unsaved": self._unsaved}
        step_shown = step if self._seat.is_taken or step == "done" else "away"
        return about | {"step": step_shown, "link": link(self._seat)}

    def _to_do(self) -> list[int]:
        played = {it.level for it in self._logbook.results if not it.error}
        return [level for level in self._plan.numbers if level not in played]

    def _write(self) -> None:
        self._logbook.save()

    def _write_elsewhere(self, folder: Path) -> None:
        self._logbook.save_elsewhere(folder)

    def _mark_cancelled(self, is_cancelled: bool) -> None:
        self._plan.cancelled = is_cancelled

    def _close_seats(self) -> None:
        self._seat.close()

    def _announce(self, phase: Phase) -> None:
        self._phase = phase
        self._seat.store.post(phase=phase)

    def _offer(self, note: str) -> None:
        if not (to_do := self._to_do()):
            self._announce(Phase("trial", "done", note=note))
            return
        played, total = self._game.ladder_map(to_do[0], self._plan.seed), len(self._plan.numbers)
        title, number = f"Level {to_do[0]}", total - len(to_do) + 1
        self._seat.show({"place": place_of(self._game, title, played.data)})
        self._announce(Phase("trial", "briefing", title, number, total, played.time_limit, note))

    def _receive(self, page: Page, message: PageMessage | None) -> None:
        if message is None:
            return
        if not isinstance(message, Ready):
            raise BadInput("a trial has no opponents to rate")
        with self._lock:
            if self._phase.step == "briefing" and not self._ending:
                self._seat.give_to(page)
                self._logbook.begin(level := self._to_do()[0])
                self._save()
                self._announce(replace(self._phase, step="starting", note=""))
                self._start(partial(self._attempt, level, page))

    def _attempt(self, level: int, page: Page) -> None:
        began, done, reason = time.monotonic(), None, ""
        try:
            outcome, tracer = self._play(self._game.ladder_map(level, self._plan.seed))
            trace = tracer.traces(author_of(self._plan.participant, page.scripted), outcome)[0]
            if not any(is_play(frame.action) for frame in trace.frames if frame.action):
                raise Void(NOBODY)
            done, note = Done.of(level, outcome, trace, began), in_words(outcome)
        except Exception as error:
            reason = reason_for(error)
            note = f"{reason.capitalize()}, so the level starts again."
            if reason.startswith(FAULT):
                note = "Something went wrong, so the level starts again. Please tell whoever runs the trial."
        with self._lock:
            if done:
                self._logbook.keep(done)
            else:
                self._logbook.drop(reason)
            self._seat.player = None
            self._save()
            self._offer(note)

    def _play(self, played: Map) -> tuple[Outcome, Tracer]:
        tracer = Tracer(self._game, played)
        with self._game.host(played, Hosting()) as session, Match(session) as match:
            verdicts = Verdicts(session, played)
            seat = Participant(self._seat, self._game).join(match, "participant", verdicts, tracer)

            def is_over() -> bool:
                if verdicts.is_over and verdicts.outcomes[0].verdict == "found":
                    return True
                if reason := self._ending or self._seat.absence(at_end=verdicts.is_over):
                    raise Void(reason)
                if seat.now and self._phase.step == "starting":
                    self._seat.start_clock()
                    self._announce(replace(self._phase, step="playing"))
                return verdicts.is_over

            match.play(is_over)
        return verdicts.outcomes[0], tracer
