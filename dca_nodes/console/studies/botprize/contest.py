"""Runs the rotation: starts each game when its two people are ready, and keeps the judges' ratings."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

import cams
from dca_nodes.console.player import Phase, Step
from dca_nodes.console.rooms import Finish, Page, PageMessage, Rate, Ready
from dca_nodes.console.studies.botprize.play import draw_aliases, play_game
from dca_nodes.console.studies.botprize.ratings import (
    OPPONENTS,
    DroppedGame,
    Pairing,
    Ratings,
    Role,
    lock_of,
    read_ratings,
)
from dca_nodes.console.studies.seat import StudySeat
from dca_nodes.console.studies.study import Link, Study, Summary, reason_for
from dca_nodes.console.topics import place_of
from dca_nodes.errors import BadInput
from dca_nodes.evaluation.trials.participants import time_now
from dca_nodes.files import Claim
from dca_nodes.games.api import Map
from dca_nodes.games.registry import find_game
from dca_nodes.match.societies import body_of
from dca_nodes.nodes.human import KeysSocket


class Person(NamedTuple):
    role: Literal["judge", "confederate"]
    name: str


def _people(game: Pairing) -> tuple[Person, Person]:
    return Person("judge", game.judge), Person("confederate", game.confederate)


def load_needs(ratings: Ratings) -> tuple[Map | None, dict[str, cams.Society]]:
    """The map and the bots. What has been played needs neither, and they may be gone by now."""
    bots = {name: cams.load_society(name) for name in {it.bot for it in ratings.games if not it.scores}}
    for name, society in bots.items():
        body_of(society)
        if humans := society.senders(KeysSocket):
            raise BadInput(f"{name} is no bot, as its node {humans[0]} takes a person's keys; name another")
    return find_game().read_map(ratings.map) if bots else None, bots


class Contest(Study):
    """Goes on from wherever the file at `path` stands, and writes it at each change."""

    def __init__(self, path: Path, seat_of: Callable[[Person], StudySeat]) -> None:
        refusal = f"another console is going on with {path}; use that one, or stop it"
        with ExitStack() as undo:
            super().__init__(path, undo.enter_context(Claim(lock_of(path), refusal)))
            self._ratings = read_ratings(path)
            undo.pop_all()
        self._ratings.settle()
        self._seat_of = seat_of
        self._seats: dict[Person, StudySeat] = {}
        self._steps: dict[Person, Step] = {}
        self._notes: dict[Person, str] = {}

    def resume(self) -> None:
        with self._lock:
            if not self._seats:
                self._go_on_with(self._ratings)

    def change(self, wanted: Ratings) -> None:
        with self._lock:
            if self._steps:
                raise BadInput("a game is being played; change the contest when it has ended")
            self._go_on_with(self._ratings.changed_to(wanted))

    def summary(self, link: Link) -> Summary:
        with self._lock:
            summary = self._ratings.summary() | {"unsaved": self._unsaved}
            people = [(person, seat, self._phase(person).step) for person, seat in self._seats.items()]
        rows = [
            person._asdict()
            | {"step": step if seat.is_taken or step == "done" else "away", "link": link(seat)}
            for person, seat, step in people
        ]
        return summary | {"people": sorted(rows, key=lambda row: row["role"] != "judge")}

    def _go_on_with(self, ratings: Ratings) -> None:
        self._map, self._bots = load_needs(ratings)
        seats = {person: self._seat_of(person) for game in ratings.games for person in _people(game)}
        for seat in {*self._seats.values()} - {*seats.values()}:
            seat.close()
        self._ratings, self._seats = replace(ratings, cancelled=False), seats
        for person, seat in seats.items():
            seat.listener, seat.player = partial(self._receive, person), None
            if self._map:
                seat.show({"place": place_of(find_game(), self._map.title, self._map.data)})
        self._save()
        self._announce()

    def _write(self) -> None:
        self._ratings.save(self.path)

    def _write_elsewhere(self, folder: Path) -> None:
        self._ratings.save(folder / self.path.name)

    def _mark_cancelled(self, is_cancelled: bool) -> None:
        self._ratings.cancelled = is_cancelled

    def _close_seats(self) -> None:
        for seat in self._seats.values():
            seat.close()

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
        step: Step = self._steps.get(person) or ("waiting" if self._seats[person].player else "briefing")
        seconds, note = 60 * self._ratings.minutes, self._notes.get(person, "")
        phase = Phase(person.role, step, f"Round {game.round}", game.round, rounds, seconds, note)
        if game.scores:
            given = sorted((game.aliases[role], game.ratings.get(role)) for role in OPPONENTS)
            return replace(phase, step="rating", ratings=dict(given))
        return phase

    def _announce(self) -> None:
        for person, seat in self._seats.items():
            seat.store.post(phase=self._phase(person))

    def _receive(self, person: Person, page: Page, message: PageMessage | None) -> None:
        with self._lock:
            if self._ending or person not in self._seats:
                return
            game, seat = self._next_game(person), self._seats[person]
            match message:
                case None:
                    if page is seat.player and person not in self._steps:
                        seat.player = None
                case Ready() if game and not game.scores:
                    if person not in self._steps:
                        seat.give_to(page)
                        self._notes.pop(person, None)
                        self._start_if_ready(game)
                case Rate(opponent, rating) if game and game.scores:
                    self._rate(game, opponent, rating, page)
                case Finish() if game and game.scores:
                    if any(role not in game.ratings for role in OPPONENTS):
                        raise BadInput("rate both opponents first")
                    game.judged = True
                    self._save()
                case _:
                    raise BadInput("that is not possible at this point of the round")
            self._announce()

    def _rate(self, game: Pairing, opponent: str, rating: int, page: Page) -> None:
        role = next((role for role in OPPONENTS if game.aliases[role] == opponent), None)
        if role is None:
            raise BadInput("you had no opponent of that name in this round")
        game.ratings[role] = rating
        game.scripted |= page.scripted
        self._save()

    def _start_if_ready(self, game: Pairing) -> None:
        people = _people(game)
        if all(self._seats[it].player and self._next_game(it) is game for it in people):
            self._steps.update(dict.fromkeys(people, "starting"))
            attempt = DroppedGame(game.round, game.judge, game.confederate, game.bot, time_now())
            self._ratings.playing.append(attempt)
            self._save()
            self._start(partial(self._play, game, attempt))

    def _play(self, game: Pairing, attempt: DroppedGame) -> None:
        people = _people(game)
        seats: dict[Role, StudySeat] = {person.role: self._seats[person] for person in people}

        def on_start() -> None:
            with self._lock:
                self._steps.update(dict.fromkeys(people, "playing"))
                self._announce()

        assert self._map
        aliases, reason = draw_aliases(), ""
        seconds, bot = 60 * self._ratings.minutes, self._bots[game.bot]
        try:
            scores = play_game(
                find_game(), self._map, seconds, bot, seats, aliases, on_start, lambda: self._ending
            )
        except Exception as error:
            reason = reason_for(error)
        with self._lock:
            if reason:
                self._ratings.dropped.append(replace(attempt, reason=reason))
                # The same words whoever left, and new names next time, so a judge learns nothing from it.
                self._notes.update(dict.fromkeys(people, "That round was interrupted, so it starts again."))
            else:
                game.aliases, game.scores = aliases, scores
                game.scripted = any(seat.player and seat.player.scripted for seat in seats.values())
            for person in people:
                del self._steps[person]
                self._seats[person].player = None
            self._ratings.playing.remove(attempt)
            self._save()
            self._announce()
