"""Seats societies on one server, and keeps the score until time is up."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import NamedTuple

import cams
from dca_nodes.errors import BadInput, Failure
from dca_nodes.evaluation import lockstep
from dca_nodes.evaluation.duel.scores import Record, Scores
from dca_nodes.evaluation.roles import body_of, senders
from dca_nodes.games.quake2.campaign import Course, map_course
from dca_nodes.games.quake2.levels import arena
from dca_nodes.games.quake2.server import FORCE_RESPAWN, Server
from dca_nodes.messages import WEAPON_SLOTS, Died, Killed, Percept, Recollection

MAX_PLAYERS = 8
SILENT_STEPS = 5
SILENT_SECONDS = 150.0
"""Longer than a body waits, so that its own account of the trouble comes first."""
POLL_SECONDS = 0.05
SAVE_SECONDS = 5.0
"""The results so far are handed on after each game minute, and at least this often."""

Life = cams.Runner | cams.Launched
Frame = tuple[float, Sequence[Sequence[cams.Seen]]]
"""The game seconds played so far, and what each society has sent since the last frame."""


@dataclass(frozen=True)
class Duel:
    societies: Sequence[cams.Society]
    course: Course | None
    """None if the societies are already set to join a server of someone else's, which runs in real time."""
    minutes: float = 10.0
    seed: int = 1
    real_time: bool = False
    shuffle_at: float | None = None
    """The game minute at which every weapon moves to another slot, with no sign to the players."""
    keep: bool = False
    """Whether nodes with `keep = true` go on from earlier runs and leave their learning to later ones."""

    def __post_init__(self) -> None:
        fewest = 2 if self.course else 1
        if not fewest <= len(self.societies) <= MAX_PLAYERS:
            raise BadInput(f"a duel takes {fewest} to {MAX_PLAYERS} societies, not {len(self.societies)}")
        if self.shuffle_at is not None and not 0 <= self.shuffle_at < self.minutes:
            raise BadInput(f"the shuffle must come between minute 0 and the end, at {self.minutes:g}")
        if self.shuffle_at is not None and self.course is None:
            raise BadInput("weapons can be shuffled only on the duel's own Quake II server; leave that out")
        if self.keep and len({society.name for society in self.societies}) < len(self.societies):
            raise BadInput("two societies of one name cannot both keep their learning; copy and rename one")
        for society in self.societies:
            if not (society.senders(Killed) and society.senders(Percept)):
                raise BadInput(f"{society.name} cannot be scored, since it has no percept node; add one")


class Ending(NamedTuple):
    scores: Scores
    states: list[dict[str, cams.SavedState]]
    """What each society's nodes would save, by node."""
    failure: Exception | None
    """What cut the duel short, if anything did. The scores and states are those up to then."""


def arena_or_map(source: str) -> Course:
    """A shipped arena by name, or else a user's map file."""
    if Path(source).is_file() or any(mark in source for mark in "./:"):
        return map_course(source)
    level = arena(source)
    return Course(level.name, level.title, level.bsp(), level.time_limit, deathmatch=True)


def secret_slots(seed: int) -> tuple[int, ...]:
    """A shuffle that leaves no weapon in its place."""
    chance, slots = Random(f"shuffle {seed}"), list(range(WEAPON_SLOTS))
    while any(slot == weapon for slot, weapon in enumerate(slots)):
        chance.shuffle(slots)
    return tuple(slots)


def run_duel(
    duel: Duel,
    go_on: Callable[[Scores], bool] = lambda _: True,
    save: Callable[[Ending], None] = lambda _: None,
) -> Ending:
    """Play the duel. After each frame `go_on` sees the scores, and may end it early.

    `save` gets the results so far every now and then, so that a kill need not cost them.
    """
    records = [Record(it.name, f"{seat}-{it.name}") for seat, it in enumerate(duel.societies, 1)]
    slots = None if duel.shuffle_at is None else secret_slots(duel.seed)
    scores = Scores(duel.course.name if duel.course else "", 0.0, duel.seed, records, duel.shuffle_at, slots)
    ending = Ending(scores, [{} for _ in records], None)
    failures: list[Exception] = []
    try:
        with ExitStack() as stack:
            server, lives = _begin(duel, scores, stack)
            try:
                _play(duel, server, lives, ending, go_on, save)
            except (Failure, cams.CamsError) as error:
                failures.append(error)  # No agent was cut short, so what they learned can be kept.
            _note_states(lives, ending)
    except Exception as error:  # An agent's own, or word from the runtime that something was lost.
        failures.append(error)
    if not failures:
        return ending
    told = dict.fromkeys(map(str, failures))
    failure = failures[0] if len(told) == 1 else Failure("\n".join(told))
    if not scores.minutes:
        raise failure
    return ending._replace(failure=failure)


def _begin(duel: Duel, scores: Scores, stack: ExitStack) -> tuple[Server | None, list[Life]]:
    in_lockstep = duel.course is not None and not duel.real_time
    seats, server = range(len(duel.societies)), None
    if duel.course:
        server = Server(deathmatch=True, lockstep=in_lockstep, players=len(seats), dmflags=FORCE_RESPAWN)
        stack.enter_context(server).load(duel.course.name, duel.course.bsp)
    societies = [_seated(duel, seat, scores, server) for seat in seats]
    return server, [
        stack.enter_context(cams.Runner(it)) if in_lockstep else _launched(it, stack) for it in societies
    ]


def _launched(society: cams.Society, stack: ExitStack) -> cams.Launched:
    live = stack.enter_context(cams.launch(society, strict=True))
    if live.name != society.name and any(node.keep for node in society.nodes.values()):
        raise BadInput(
            f"{society.name} is already running, and only one run can keep what it learns; stop it with"
            f" `cams stop --society {society.name}`, or leave out --keep"
        )
    return live


def _play(
    duel: Duel,
    server: Server | None,
    lives: Sequence[Life],
    ending: Ending,
    go_on: Callable[[Scores], bool],
    save: Callable[[Ending], None],
) -> None:
    scores, saved_minute, saved_at = ending.scores, 0, time.monotonic()
    for seconds, sent in _steps(server, lives) if server and server.lockstep else _polls(server, lives):
        scores.minutes = duel.minutes if seconds > 60 * duel.minutes - 1e-6 else seconds / 60
        for record, batch in zip(scores.players, sent, strict=True):
            record.count((seen.message for seen in batch), 60 * scores.minutes)
        if int(scores.minutes) > saved_minute or time.monotonic() > saved_at + SAVE_SECONDS:
            with suppress(cams.CamsError):  # Play goes on while attention is down.
                _note_states(lives, ending)
            save(ending)
            saved_minute, saved_at = int(scores.minutes), time.monotonic()
        if not go_on(scores) or scores.minutes == duel.minutes:
            return


def _seated(duel: Duel, seat: int, scores: Scores, server: Server | None) -> cams.Society:
    """A society with its name, its seeds and its server, and with no past unless the duel keeps one."""
    society, name = duel.societies[seat], scores.players[seat].name
    body = body_of(society)
    society = society.configure(body, name=name[:15])
    for node in society.nodes:
        if "seed" in society.settings(node):
            own = society.node(node).config.get("seed", 0)
            society = society.configure(node, seed=own + duel.seed * MAX_PLAYERS + seat)
    if not duel.keep:
        for node in society.nodes:
            society = society.edited(node, keep=False)
        for node in society.senders(Recollection):
            society = society.configure(node, file=":memory:")
    if scores.slots and duel.shuffle_at is not None:
        society = society.configure(body, slots=scores.slots, slots_from=60 * duel.shuffle_at)
    if server and server.lockstep:
        return lockstep.for_lockstep(society, server)
    return society.configure(body, server=server.address) if server else society


def _steps(server: Server, lives: Sequence[cams.Live]) -> Iterator[Frame]:
    seats = [lockstep.Seat(live, Killed, Died) for live in lives]
    lockstep.join(server, seats)
    began, silent = server.frames, 0
    while True:
        ticks = [seat.tick for seat in seats]
        sent = lockstep.step(server, seats)
        yield (server.frames - began) / 10, sent
        silent = silent + 1 if any(seat.tick == tick for seat, tick in zip(seats, ticks, strict=True)) else 0
        if silent >= SILENT_STEPS:
            server.check()
            raise Failure("a player has left the game; choose a map that has no way out")


def _polls(server: Server | None, lives: Sequence[cams.Live]) -> Iterator[Frame]:
    """The clock is the first society's game time, from when all have joined, and spans changes of map."""
    taps = [live.tap(senders(live.society, Killed, Died, Percept)) for live in lives]
    absent, last, played = set(range(len(taps))), None, 0.0
    heard_at = time.monotonic()
    while True:
        sent = [tap.receive(POLL_SECONDS / len(taps)) for tap in taps]
        if server:
            server.check()
        if stopped := [live.society.name for live in lives if not live.running]:
            raise Failure(f"the society {stopped[0]} stopped in the middle of the duel")
        percepts = [[seen.message for seen in batch if isinstance(seen.message, Percept)] for batch in sent]
        absent -= {seat for seat, seen in enumerate(percepts) if seen}
        for now in percepts[0] if not absent else ():
            played += now.time - last.time if last and last.episode == now.episode else 0
            last, heard_at = now, time.monotonic()
        if time.monotonic() > heard_at + SILENT_SECONDS:
            raise Failure(f"a society has seen no game for {SILENT_SECONDS:.0f} s; see `cams logs`")
        if not absent:
            yield played, sent


def _note_states(lives: Sequence[Life], ending: Ending) -> None:
    """A society that has ended is left with the states that it last gave."""
    for live, states in zip(lives, ending.states, strict=True):
        source = live if isinstance(live, cams.Runner) else live.client
        try:
            states.update((node, saved) for node in live.society.nodes if (saved := source.state(node)))
        except cams.CamsError:
            if live.running:
                raise
