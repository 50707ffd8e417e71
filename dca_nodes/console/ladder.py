"""A person on the ladder, under `dca play`. Each level waits for the controls, and is saved as in a trial."""

import time
from collections.abc import Callable, Iterable, Sequence

import cams
from dca_nodes.console.player import Phase, in_words, is_play
from dca_nodes.console.studies.seat import NOBODY
from dca_nodes.console.studies.study import cause_of, rescue
from dca_nodes.errors import BadInput, Failure
from dca_nodes.evaluation.names import author_of
from dca_nodes.evaluation.trials.jobs import Done
from dca_nodes.evaluation.trials.logbook import Logbook
from dca_nodes.games.api import Game, Map, Session, Snapshot
from dca_nodes.games.referee import Outcome, Referee, judge
from dca_nodes.games.traces import Author
from dca_nodes.match.notices import post
from dca_nodes.match.seat import Observer
from dca_nodes.match.tracer import Tracer
from dca_nodes.messages import Action, Percept
from dca_nodes.nodes.human import Grip

ABSENT_SECONDS = 3.0
"""A level that is lost this long after the controls were let go is no result."""
LAST_WORD_SECONDS = 5.0
"""How long the other nodes get to deal with the frame of a verdict."""


def _is_bots(action: Action) -> bool:
    return bool(action.winners) and (action.layer != "human" or len({*action.winners.values()}) > 1)


class _Attempt:
    """One episode: the first after `earlier`."""

    def __init__(self, tracer: Tracer, earlier: int, is_scripted: bool) -> None:
        self.tracer, self.is_scripted = tracer, is_scripted
        self.began = time.monotonic()
        self.outcome: Outcome | None = None
        self.has_bot = self.has_played = False
        self._earlier = earlier
        self._first: Snapshot | None = None
        self._time = self._driven_at = 0.0
        self._last_tick = 0
        self._heard = {Percept: 0, Action: 0}

    @property
    def is_whole(self) -> bool:
        """Whether the trace has the frame of the verdict."""
        if self.outcome is None:
            return False
        has_waited = self._time > self.outcome.seconds + LAST_WORD_SECONDS
        return has_waited or min(self._heard.values()) >= self._last_tick

    def take(self, seen: cams.Seen) -> None:
        message = seen.message
        if isinstance(message, Snapshot) and message.episode != self._earlier:
            self._first, self._time = self._first or message, message.time
            if self.outcome is None:
                self._last_tick = seen.tick or 0
        elif isinstance(message, Grip):
            self.is_scripted |= message.scripted
        elif isinstance(message, Action) and message.winners and self._first:
            self._driven_at = self._time
            self.has_bot |= _is_bots(message)
            self.has_played |= is_play(message)
        if type(message) in self._heard:
            self._heard[type(message)] = seen.tick or 0
        if not (isinstance(message, Snapshot | Percept) and message.episode == self._earlier):
            self.tracer.see([seen], 0.0)

    def is_in(self, now: Snapshot) -> bool:
        return self._first is not None and now.episode == self._first.episode

    def was_left_for(self, now: Snapshot) -> bool:
        return self._first is not None and now.episode not in (self._earlier, self._first.episode)

    def was_abandoned(self, outcome: Outcome) -> bool:
        is_absent = not self.has_played or outcome.seconds - self._driven_at > ABSENT_SECONDS
        return is_absent and outcome.verdict != "found"


class Ladder(Referee, Observer):
    """The world is frozen between attempts, and a level is loaded when the controls are taken.

    Call `offer` once the society runs, and `close` at the end.
    """

    types = (*Tracer.types, Grip)

    def __init__(
        self, game: Game, session: Session, played: Map, following: Iterable[Map], logbook: Logbook
    ) -> None:
        super().__init__(session, played, following)
        self._game, self._logbook = game, logbook
        self._attempt: _Attempt | None = None
        self._episode: int | None = None
        self._grip: Grip | None = None
        """That which is to begin the next attempt."""
        self._last_grip: Grip | None = None
        self._freeze()

    def offer(self, live: cams.Launched, tell: Callable[[str], None]) -> None:
        """`tell` takes a line for the terminal."""
        self._live, self._client, self._tell = live, live.client, tell
        self._brief("")

    def close(self) -> str:
        """Returns where the results are. Raises `Failure` if any still cannot be saved."""
        if self._attempt and self._attempt.outcome:
            self._keep(self._attempt)
        elif self._attempt:
            self._logbook.drop("the game was stopped")
        if not (self._logbook.results or self._logbook.plan.dropped):
            return "no level was begun, so nothing was saved"
        try:
            self._logbook.save()
        except (BadInput, Failure) as error:
            raise Failure(rescue(cause_of(error), self._logbook.save_elsewhere)) from None
        if not self._logbook.results:
            return f"no level was played to its end; the dropped attempts are noted in {self._logbook.folder}"
        return f"results and traces are in {self._logbook.folder}"

    def see(self, batch: Sequence[cams.Seen], seconds: float) -> None:
        for seen in batch:
            match seen.message:
                case Snapshot(episode=episode):
                    self._episode = episode
                case Grip() as grip if grip != self._last_grip:  # A tap may be sent it again.
                    self._grip, self._last_grip = None if self._attempt else grip, grip
                case Action() as action if not self._attempt and _is_bots(action):
                    self._grip = Grip(0, scripted=True)
            if self._attempt:
                self._attempt.take(seen)
        if self._attempt and self._attempt.is_whole:
            self._go_on(self._attempt)
        elif self._grip and self._episode is not None and not self.is_over:
            self._begin(self._grip, self._episode)

    def follow(self, now: Snapshot) -> Outcome | None:
        if not (attempt := self._attempt) or attempt.outcome:
            return None
        if attempt.was_left_for(now):
            self._drop("the player left the game")
        elif attempt.is_in(now) and (outcome := judge(now, self.map)):
            if attempt.was_abandoned(outcome):
                self._drop(NOBODY)
            else:
                self._freeze()
                attempt.outcome = outcome
                self.outcomes.append(outcome)
        return attempt.outcome

    def _begin(self, grip: Grip, episode: int) -> None:
        self._attempt, self._grip = _Attempt(Tracer(self._game, self.map), episode, grip.scripted), None
        self.is_waiting = False
        assert self.map.level
        self._logbook.begin(self.map.level)
        self._save()
        self._session.freeze(False)
        self._session.load(self.map)
        post(self._client, Phase("ladder", "playing", self.map.title, seconds=self.map.time_limit))

    def _freeze(self) -> None:
        self.is_waiting = True
        self._session.freeze(True)

    def _brief(self, note: str) -> None:
        title = f"Next: {self.map.title}"
        post(self._client, Phase("ladder", "briefing", title, seconds=self.map.time_limit, note=note))
        self._tell(f"{self.map.title} begins when you take the controls, under Play in the console")

    def _drop(self, reason: str) -> None:
        self._attempt = None
        self._freeze()
        self._logbook.drop(reason)
        self._tell(note := f"{reason.capitalize()}, so that attempt does not count.")
        self._save()
        self._brief(note)

    def _go_on(self, attempt: _Attempt) -> None:
        note = self._keep(attempt)
        if problem := self._save():
            note += f" {problem}"
        else:
            self._tell(f"saved in {self._logbook.folder}")
        if following := next(self._following, None):
            self.map = following
            self._brief(note)
        else:
            self.is_over = True
            post(self._client, Phase("ladder", "done", note=note))

    def _keep(self, attempt: _Attempt) -> str:
        """Returns what to tell the player."""
        assert attempt.outcome and self.map.level
        self._attempt, player = None, self._logbook.plan.participant
        author = author_of(player, attempt.is_scripted)
        if attempt.has_bot or self._live.was_changed:
            author = Author("society", f"scripted society ({player})")
        if author.kind != "human":
            self._tell(f"the trace is marked as played by a {author.name}")
        if traces := attempt.tracer.traces(author, attempt.outcome):
            self._logbook.keep(Done.of(self.map.level, attempt.outcome, traces[0], attempt.began))
        else:
            self._logbook.drop("no frame of it was heard")
        return in_words(attempt.outcome)

    def _save(self) -> str:
        """Returns the problem, if there is one."""
        try:
            self._logbook.save()
        except (BadInput, Failure) as error:
            self._tell(problem := f"It is not saved yet, and will be tried again: {cause_of(error)}.")
            return problem
        return ""
