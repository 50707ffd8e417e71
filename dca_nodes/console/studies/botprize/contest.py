"""Runs the rotation: starts each game when its two people are ready, and keeps the judges' ratings."""

import logging
import threading
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

import cams
from dca_nodes.console.player import Phase, PlayerRoom, Step
from dca_nodes.console.rooms import Finish, PageMessage, Rate, Ready
from dca_nodes.console.studies.botprize.play import Cancelled, draw_aliases, play_game
from dca_nodes.console.studies.botprize.ratings import OPPONENTS, Pairing, Ratings, Role, sole_writer
from dca_nodes.console.studies.botprize.rotation import IMPERFECT
from dca_nodes.console.topics import place_of
from dca_nodes.errors import BadInput, Failure
from dca_nodes.games.registry import find_game
from dca_nodes.match.societies import body_of

log = logging.getLogger(__name__)


class Person(NamedTuple):
    role: Literal["judge", "confederate"]
    name: str


def _people(game: Pairing) -> tuple[Person, Person]:
    return Person("judge", game.judge), Person("confederate", game.confederate)


class Contest:
    """Goes on from wherever `ratings` stands, and writes it to `path` at each change."""

    def __init__(self, ratings: Ratings, path: Path) -> None:
        self.path = path
        self._ratings = ratings
        # What has been played needs neither its map nor its bots, which may be gone by now.
        unplayed = [game for game in ratings.games if not game.scores]
        self._map = find_game().read_map(ratings.map) if unplayed else None
        self._bots = {name: cams.load_society(name) for name in {game.bot for game in unplayed}}
        for society in self._bots.values():
            body_of(society)
        people = dict.fromkeys(person for game in ratings.games for person in _people(game))
        self.seats = {person: PlayerRoom(partial(self._receive, person)) for person in people}
        self._ready: set[Person] = set()
        self._steps: dict[Person, Step] = {}
        self._notes: dict[Person, str] = {}
        self._problem = ""
        self._unsaved = ""
        """Why the file lags behind `ratings`, if it does."""
        self._threads: list[threading.Thread] = []
        self._closed = False
        self._lock = threading.RLock()
        if self._map:
            for seat in self.seats.values():
                seat.show({"place": place_of(find_game(), self._map.title, self._map.data)})
        self._announce()
        self._cleanup = ExitStack()
        if not all(game.judged for game in ratings.games):
            self._cleanup.enter_context(sole_writer(path))

    def close(self) -> None:
        self._closed = True
        for thread in self._threads:
            thread.join()
        with self._cleanup, self._lock:
            if self._unsaved:
                self._save()

    def summary(self) -> dict[str, object]:
        """For the organiser alone."""
        with self._lock:
            about = {"path": str(self.path), "problem": self._unsaved or self._problem}
            return self._ratings.summary() | about | {"imperfect": len(self.seats) // 2 in IMPERFECT}

    def step_of(self, person: Person) -> str:
        with self._lock:
            step = self._phase(person).step
        return step if self.seats[person].is_taken or step == "done" else "away"

    def _next_game(self, person: Person) -> Pairing | None:
        """A confederate is free once a game is played, and a judge once it is judged."""
        for game in self._ratings.games:
            if person in _people(game) and not (game.judged if person.role == "judge" else game.scores):
                return game
        return None

    def _phase(self, person: Person) -> Phase:
        if (game := self._next_game(person)) is None:
            return Phase(person.role, "done")
        rounds = max(it.round for it in self._ratings.games)
        step: Step = self._steps.get(person) or ("waiting" if person in self._ready else "briefing")
        seconds, note = 60 * self._ratings.minutes, self._notes.get(person, "")
        phase = Phase(person.role, step, f"Round {game.round}", game.round, rounds, seconds, note)
        if game.scores:
            given = sorted((game.aliases[role], game.ratings.get(role)) for role in OPPONENTS)
            return replace(phase, step="rating", ratings=dict(given))
        return phase

    def _announce(self) -> None:
        for person, seat in self.seats.items():
            seat.store.post(phase=self._phase(person))

    def _receive(self, person: Person, message: PageMessage | None) -> None:
        with self._lock:
            game = self._next_game(person)
            match message:
                case None:
                    self._ready.discard(person)
                case Ready() if game and not game.scores:
                    if person not in self._steps:
                        self._ready.add(person)
                        self._notes.pop(person, None)
                        self._start_if_ready(game)
                case Rate(opponent, rating) if game and game.scores:
                    self._rate(game, opponent, rating)
                case Finish() if game and game.scores:
                    if any(role not in game.ratings for role in OPPONENTS):
                        raise BadInput("rate both opponents first")
                    game.judged = True
                    self._save()
                case _:
                    raise BadInput("that is not possible at this point of the round")
            self._announce()

    def _rate(self, game: Pairing, opponent: str, rating: int) -> None:
        role = next((role for role in OPPONENTS if game.aliases[role] == opponent), None)
        if role is None:
            raise BadInput("you had no opponent of that name in this round")
        game.ratings[role] = rating
        game.scripted |= self.seats[_people(game)[0]].scripted
        self._save()

    def _save(self) -> None:
        """A failure is the organiser's to mend. The ratings stay in memory, and the next save holds them."""
        try:
            self._ratings.save(self.path)
            self._unsaved = ""
        except BadInput as error:
            self._unsaved = str(error)
            log.error("%s", error)

    def _start_if_ready(self, game: Pairing) -> None:
        people = _people(game)
        if not self._closed and all(it in self._ready and self._next_game(it) is game for it in people):
            self._ready.difference_update(people)
            self._steps.update(dict.fromkeys(people, "starting"))
            self._threads.append(threading.Thread(target=self._play, args=[game], daemon=True))
            self._threads[-1].start()

    def _play(self, game: Pairing) -> None:
        people = _people(game)
        seats: dict[Role, PlayerRoom] = {person.role: self.seats[person] for person in people}

        def on_start() -> None:
            with self._lock:
                self._steps.update(dict.fromkeys(people, "playing"))
                self._announce()

        def is_cancelled() -> bool:
            return self._closed or not all(seat.is_taken for seat in seats.values())

        assert self._map
        aliases = draw_aliases()
        scores: dict[Role, int] = {}
        seconds, bot = 60 * self._ratings.minutes, self._bots[game.bot]
        try:
            scores = play_game(find_game(), self._map, seconds, bot, seats, aliases, on_start, is_cancelled)
        except Cancelled:
            pass
        except (BadInput, Failure, cams.CamsError, OSError) as error:
            self._problem = f"round {game.round} of {game.bot} was called off: {error}"
            log.error("%s", self._problem)
        with self._lock:
            for person in people:
                del self._steps[person]
            if scores:
                game.aliases, game.scores = aliases, scores
                game.scripted = any(seat.scripted for seat in seats.values())
                self._save()
            else:
                # The same words whoever left, and new names next time, so a judge learns nothing from it.
                self._notes.update(dict.fromkeys(people, "That round was interrupted, so it starts again."))
            self._announce()
