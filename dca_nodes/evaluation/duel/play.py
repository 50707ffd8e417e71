"""A duel: a match of several societies, scored until time is up."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from random import Random

import cams
from dca_nodes.errors import BadInput, Failure
from dca_nodes.evaluation.duel.posting import Poster
from dca_nodes.evaluation.duel.scores import Record, Scores, Team
from dca_nodes.evaluation.duel.scoring import Scorer
from dca_nodes.evaluation.lateness import Lateness, lateness_of
from dca_nodes.games.api import FREE_PLACES, USUAL_SKILL, Ability, Game, Hosting, Map, Mode, Remote, Session
from dca_nodes.games.traces import Author, Trace
from dca_nodes.match.aim import aim_of
from dca_nodes.match.lineup import BUILTIN, Place, check_lineup
from dca_nodes.match.loop import Match
from dca_nodes.match.observers import Demos
from dca_nodes.match.players import MAX_BOTS, MAX_PLAYERS, add_builtin_bots, as_player, player_name
from dca_nodes.match.seat import Observer
from dca_nodes.match.societies import body_of
from dca_nodes.match.talk import new_group, talk_nodes, with_talk
from dca_nodes.match.tracer import Tracer
from dca_nodes.messages import WEAPON_SLOTS, Killed, Percept

MAX_MINUTES = 10_000
SAVE_SECONDS = 5.0
"""The results so far are handed on after each game minute, and at least this often."""


@dataclass(frozen=True)
class Duel:
    game: Game
    societies: Sequence[cams.Society]
    where: Map | Remote
    """A map to host, or a server of someone else's, which runs in real time."""
    minutes: float = 10.0
    seed: int = 1
    real_time: bool = False
    shuffle_at: float | None = None
    """The game minute at which every weapon moves to another slot, with no sign to the players."""
    keep: bool = False
    """Whether nodes with `keep = true` go on from earlier runs and leave their learning to later ones."""
    opponents: int = 0
    """How many of the game's own bots to add."""
    demos: Path | None = None
    traced_minutes: float = 0.0
    own_settings: Mapping[int, Collection[str]] = field(default_factory=dict)
    """By seat, the settings of a body that hold against a `Remote`'s, such as another address."""
    mode: Mode = Mode.DEATHMATCH
    lineup: Sequence[Place] = ()
    """Every player's place. By default each society is a side."""
    talk: Sequence[float | None] = ()
    """In a team mode, each side's delay in game seconds, or None for no talk. By default all talk at once."""

    @cached_property
    def places(self) -> list[Place]:
        """The lineup, and after it the `opponents` of a game that can name and score each."""
        given = list(self.lineup) or [Place(seat, seat) for seat in range(len(self.societies))]
        first, added = len({it.side for it in given}), self.opponents if self.game.skills else 0
        return given + [Place(first + number, None, USUAL_SKILL) for number in range(added)]

    @property
    def has_teams(self) -> bool:
        return self.mode is not Mode.DEATHMATCH

    def __post_init__(self) -> None:
        if self.opponents:
            self.game.require(Ability.BOTS, "leave out --opponents, or choose another --game")
        if self.shuffle_at is not None:
            self.game.require(Ability.SHUFFLE, "leave out --shuffle")
        if self.opponents and self.has_teams:
            raise BadInput(f"--opponents have no side; put them on one, as in {BUILTIN}:3,{BUILTIN}:3")
        if not self.has_teams and any(delay is not None for delay in self.talk):
            raise BadInput("only team-mates talk; add --mode teams or --mode ctf, or leave out --talk")
        check_lineup(self.game, self.places, self.mode, is_hosted=isinstance(self.where, Map))
        if (bots := len(self.places) - len(self.societies)) > MAX_BOTS:
            raise BadInput(f"a duel takes up to {MAX_BOTS} built-in bots, not {bots}")
        if bots == len(self.places) == 1:
            raise BadInput("a built-in bot cannot duel alone; add another side")
        fewest = 0 if bots else 1 if self.opponents or isinstance(self.where, Remote) else 2
        if not fewest <= len(self.societies) <= MAX_PLAYERS:
            raise BadInput(f"a duel takes {fewest} to {MAX_PLAYERS} societies, not {len(self.societies)}")
        if self.shuffle_at is not None and not 0 <= self.shuffle_at < self.minutes:
            raise BadInput(f"the shuffle must come between minute 0 and the end, at {self.minutes:g}")
        if self.shuffle_at is not None and isinstance(self.where, Remote):
            raise BadInput("weapons can be shuffled only on the duel's own server; leave out --shuffle")
        if self.keep and len({society.name for society in self.societies}) < len(self.societies):
            raise BadInput("two societies of one name cannot both keep their learning; copy and rename one")
        for society in map(Demos(self.game, self.demos).prepare, self.societies):
            if not (society.senders(Killed) and society.senders(Percept)):
                raise BadInput(f"{society.name} cannot be scored, since it has no percept node; add one")


@dataclass
class DuelResults:
    scores: Scores
    states: list[dict[str, cams.SavedState]]
    """What each player's nodes would save, by node."""
    traces: dict[str, list[Trace]] = field(default_factory=dict)
    """By player, one for each episode. They come at the very end."""
    failure: Exception | None = None
    """What cut the duel short, if anything did. The rest is as it stood then."""
    log: str = ""
    """The server's own, if it keeps one. It comes at the very end."""
    lateness: list[Lateness] = field(default_factory=list)
    """Of each society in lockstep, at the very end. Unlike the scores, it differs from run to run."""


def check_minutes(minutes: float) -> None:
    if not 0 < minutes <= MAX_MINUTES:
        raise BadInput(f"--minutes must be above 0 and at most {MAX_MINUTES:,}, not {minutes:g}")


def secret_slots(seed: int) -> tuple[int, ...]:
    """A shuffle that leaves no weapon in its place."""
    random, slots = Random(f"shuffle {seed}"), list(range(WEAPON_SLOTS))
    while any(slot == weapon for slot, weapon in enumerate(slots)):
        random.shuffle(slots)
    return tuple(slots)


def run_duel(
    duel: Duel,
    go_on: Callable[[Scores], bool] = lambda _: True,
    save: Callable[[DuelResults], None] = lambda _: None,
) -> DuelResults:
    """Play the duel. After each frame `go_on` sees the scores, and may end it early.

    `save` gets the results so far every now and then, so that a kill need not cost them.
    """
    played = duel.where if isinstance(duel.where, Map) else None
    scores = _blank_scores(duel)
    results, failures = DuelResults(scores, [{} for _ in scores.players]), list[Exception]()
    seated = [it for it, place in zip(scores.players, duel.places, strict=True) if place.seat is not None]
    tracers = [Tracer(duel.game, played, 60 * duel.traced_minutes) for _ in seated if duel.traced_minutes]
    demos, groups = Demos(duel.game, duel.demos), [new_group() for _ in scores.teams]
    try:
        with ExitStack() as stack:
            session = stack.enter_context(_open(duel))
            match = stack.enter_context(Match(session))
            scorer = Scorer(session, duel.places, scores, duel.minutes)
            stack.callback(lambda: setattr(scores, "play", scorer.digest()))  # Also if it is cut short.
            match.observers.append(progress := _Progress(duel, match, scorer, results, save))
            for seat, record in enumerate(seated):
                own = () if played else duel.own_settings.get(seat, ())
                society = _prepared(duel, seat, record, scores, session)
                if duel.has_teams and (side := record.team) is not None:
                    delay = duel.talk[side] if duel.talk else 0.0
                    society = with_talk(society, groups[side], delay, listen="", peers=())
                    if talk_nodes(society):
                        scores.teams[side].talk = delay
                _seat(match, society, own, scorer.seen[seat], demos, *tracers[seat : seat + 1])
            match.observers.append(Poster(match, scores, seated))
            try:
                match.join(starts=False)
                _add_bots(duel, match, scores)  # Only now, or they would have a head start.
                match.join()
                scorer.start()
                play = match.play if seated else partial(match.watch, rate=duel.game.rate)
                play(lambda: not go_on(scores) or scores.minutes == duel.minutes)
                match.check_all_play()
            except (Failure, cams.CamsError) as error:
                failures.append(error)  # No agent was cut short, so what they learned can be kept.
            for bot, (kills, deaths) in ({} if duel.game.skills else session.bot_scores()).items():
                scores.players.append(Record(duel.game.name, bot, kills, deaths, kills - deaths))
                scores.visitors = [it for it in scores.visitors if it != bot]
            results.log = session.log()
            if session.lockstep:
                results.lateness = [
                    lateness_of(it.name, at) for it, at in zip(seated, match.seats, strict=True)
                ]
            progress.note_states()
    except Exception as error:  # An agent's own, or word from the runtime that something was lost.
        failures.append(error)
    if failures:
        told = dict.fromkeys(map(str, failures))
        results.failure = failures[0] if len(told) == 1 else Failure("\n".join(told))
        if not scores.minutes:
            raise results.failure
    for record, tracer in zip(seated, tracers, strict=False):
        is_alone = [it.society for it in seated].count(record.society) == 1
        name = record.society if is_alone else record.name
        author = Author("society", f"{name} (changed)" if record.name in scores.changed else name)
        results.traces[record.name] = tracer.traces(author)
    return results


def _blank_scores(duel: Duel) -> Scores:
    records, teams = [], dict[int, Team]()
    for number, place in enumerate(duel.places, 1):
        side, seat, skill = place
        society = f"{BUILTIN}:{skill}" if seat is None else duel.societies[seat].name
        name = player_name(number, place, duel.societies)
        records.append(Record(society, name, team=side))
        teams.setdefault(side, Team([], 0, duel.game.sides[side] if duel.has_teams else ""))
        teams[side].players.append(name)
    return Scores(
        duel.where.name if isinstance(duel.where, Map) else duel.where.map or "",
        0.0,
        duel.seed,
        records,
        duel.shuffle_at,
        None if duel.shuffle_at is None else secret_slots(duel.seed),
        aim=aim_of(duel.societies) if duel.societies else "machine",
        mode=duel.mode.value,
        teams=list(teams.values()),
    )


def _open(duel: Duel) -> AbstractContextManager[Session]:
    if isinstance(duel.where, Remote):
        return duel.game.connect(duel.where)
    lockstep = Ability.LOCKSTEP in duel.game.abilities and not duel.real_time
    players = len(duel.places) + (0 if duel.game.skills else duel.opponents)
    if duel.real_time:
        players += FREE_PLACES
    return duel.game.host(duel.where, Hosting(lockstep, players, mode=duel.mode, seed=duel.seed))


def _add_bots(duel: Duel, match: Match, scores: Scores) -> None:
    add_builtin_bots(match, duel.places, [it.name for it in scores.players], has_teams=duel.has_teams)
    if duel.opponents and not duel.game.skills:
        match.session.add_bots(duel.opponents)


def _prepared(duel: Duel, seat: int, record: Record, scores: Scores, session: Session) -> cams.Society:
    side = record.team if duel.has_teams else None
    society = as_player(
        duel.societies[seat], session, record.name, seed=duel.seed, seat=seat, side=side, keep=duel.keep
    )
    if scores.slots and duel.shuffle_at is not None:
        society = society.configure(body_of(society), slots=scores.slots, slots_from=60 * duel.shuffle_at)
    return society


def _seat(match: Match, society: cams.Society, own: Collection[str], *observers: Observer) -> None:
    live = match.seat(society, *observers, processes=not match.session.lockstep, own=own).live
    keeps = any(node.keep for node in society.nodes.values())
    if keeps and isinstance(live, cams.Launched) and live.name != society.name:
        raise BadInput(
            f"{society.name} is already running, and only one run can keep what it learns; stop it with"
            f" `cams stop --society {society.name}`, or leave out --keep"
        )


class _Progress(Observer):
    """Keeps the results up to date, and saves them."""

    def __init__(
        self,
        duel: Duel,
        match: Match,
        scorer: Scorer,
        results: DuelResults,
        save: Callable[[DuelResults], None],
    ) -> None:
        self._scorer, self._match, self._results, self._save = scorer, match, results, save
        seated = [number for number, place in enumerate(duel.places) if place.seat is not None]
        self._states = [results.states[number] for number in seated]
        self._names = [results.scores.players[number].name for number in seated]
        self._saved_minute, self._saved_at = 0, time.monotonic()

    def see(self, batch: Sequence[cams.Seen], seconds: float) -> None:
        if not seconds:  # The players are still joining.
            self._saved_at = time.monotonic()
            return
        scores = self._results.scores
        self._scorer.update(seconds, (it.now.board for it in self._match.seats if it.now and it.now.board))
        seats = zip(self._names, self._match.seats, strict=True)
        scores.changed = [name for name, seat in seats if seat.was_changed]
        if int(scores.minutes) > self._saved_minute or time.monotonic() > self._saved_at + SAVE_SECONDS:
            with suppress(cams.CamsError):  # Play goes on while attention is down.
                self.note_states()
            self._save(self._results)
            self._saved_minute, self._saved_at = int(scores.minutes), time.monotonic()

    def note_states(self) -> None:
        """A society that has ended is left with the states that it last gave."""
        for seat, states in zip(self._match.seats, self._states, strict=True):
            live = seat.live
            source = live if isinstance(live, cams.Runner) else live.client
            try:
                states.update((node, saved) for node in live.society.nodes if (saved := source.state(node)))
            except cams.CamsError:
                if live.running:
                    raise
