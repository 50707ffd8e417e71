"""A match: societies in the seats of one session, in real time or one frame at a time."""

import time
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress

import cams
from dca_nodes.errors import Failure
from dca_nodes.games.api import Session, Snapshot
from dca_nodes.match.seat import JOIN_PATIENCE, Observer, Seat
from dca_nodes.match.societies import body_of, on_session
from dca_nodes.messages import Moved

SILENT_STEPS = 5
SILENT_SECONDS = 150.0
"""Longer than a body waits, so that its own account of the fault comes first."""
POLL_SECONDS, SHARED_POLL_SECONDS = 0.1, 0.005


class Match(ExitStack):
    """Seat the players, `join`, and then `play` to a rule for the end, or `step`. Leaving it ends them."""

    def __init__(self, session: Session, patience: float = SILENT_SECONDS) -> None:
        """`patience` is for real time: how long the first player may get no frames, or any to join."""
        super().__init__()
        self.session, self._patience = session, patience
        self.seats: list[Seat] = []
        self.observers: list[Observer] = []
        """Those of the match as a whole. They are told of each step last, with no messages."""
        self.seconds = 0.0
        """The first player's game time since all have joined. It spans changes of map."""
        self._last: Snapshot | None = None
        self._runners: list[cams.Runner] = []

    def seat(
        self,
        society: cams.Society,
        *observers: Observer,
        processes: bool = False,
        paused: bool = False,
        awaited: type[cams.Message] = Moved,
        lossless: bool = True,
        own: Collection[str] = (),
        timed: bool = True,
        purpose: str = "",
    ) -> Seat:
        """Start a society, in this thread or as processes, which may be `paused` until they are resumed.

        With `awaited=Percept`, a step in lockstep ends before the move, which is left to the caller.
        Without `lossless`, slow observers get only the newest state, and never hold a node up.
        `own` names settings of the body that the session must leave as they are.
        Without `timed`, a society in this thread runs faster, and cannot tell how often it would be late.
        With a `purpose`, such as "a trial", consoles only watch the society.
        """
        for observer in observers:
            society = observer.prepare(society)
        society = on_session(society, self.session, processes, own)
        live: cams.Runner | cams.Launched
        if processes:
            live = self.enter_context(cams.launch(society, paused=paused, strict=True, purpose=purpose))
        else:
            live = self.enter_context(cams.Runner(society, timed=timed and awaited is Moved))
            self._runners.append(live)
        self.seats.append(Seat(live, observers, awaited if self.session.lockstep else None, lossless))
        return self.seats[-1]

    def join(self, *, starts: bool = True) -> None:
        """Wait until every player is in the level. The first call that `starts` it starts the clock."""
        if not self.session.lockstep:
            self.play(self._are_all_in)
        elif not self._are_all_in():
            self._join_in_lockstep()
        if starts and self.seats:
            self._last = self._last or self.seats[0].now

    def play(self, until: Callable[[], object]) -> None:
        """Step until the rule holds. Raises `Failure` if the server, a society or a player's frames stop."""
        lockstep, steps = self.session.lockstep, 0
        heard = [(seat.tick, steps, time.monotonic()) for seat in self.seats]
        while not until():
            self.step()
            steps, now = steps + 1, time.monotonic()
            for index, seat in enumerate(self.seats):
                tick, step, at = heard[index]
                is_excused = not lockstep and index > 0 and tick is not None  # Its user may have paused it.
                if seat.tick != tick or is_excused:
                    heard[index] = seat.tick, steps, now
                elif steps - step >= SILENT_STEPS if lockstep else now - at > self._patience:
                    self.session.check()
                    cause = "it may have left the level by an exit" if lockstep else "see `cams logs`"
                    raise Failure(f"the society {seat.live.society.name} gets no frames; {cause}")
        for seat in self.seats if lockstep else ():
            if seat.now and (rest := seat.await_rest()):
                for observer in seat.observers:
                    observer.see(rest, self.seconds)

    def watch(self, until: Callable[[], object], rate: float) -> None:
        """As `play`, for the game's own bots alone. With no player to tell the time, frames are counted."""
        began, frames = time.monotonic(), 0
        while not until():
            frames += 1
            self.seconds = round(frames / rate, 6)
            if not self.session.lockstep:
                time.sleep(max(0.0, began + self.seconds - time.monotonic()))
            self.step()

    def check_all_play(self) -> None:
        """Raises `Failure` if a body says that it cannot play, as when the server only lets it watch."""
        for live in (seat.live for seat in self.seats if isinstance(seat.live, cams.Launched)):
            with suppress(cams.CamsError):  # A game goes on, and may end, while attention is down.
                for node in live.client.ps().nodes:
                    if node.name == body_of(live.society) and node.status.startswith("cannot play"):
                        raise Failure(f"{live.society.name} {node.status}")

    def step(self) -> None:
        """In lockstep, run one frame and await every answer. In real time, take what has come."""
        for seat in self.seats:
            seat.batch = []
        if self.session.lockstep:
            self.session.step()
            for seat in self.seats:
                seat.await_answer()
        else:
            # Societies in this thread run only while they are waited for.
            waited = [seat for seat in self.seats if isinstance(seat.live, cams.Runner)] or self.seats[:1]
            timeout = POLL_SECONDS if len(waited) == 1 else SHARED_POLL_SECONDS
            for seat in self.seats:
                seat.receive(timeout if seat in waited else 0.0)
            self.session.check()
        self._end_step()

    def _are_all_in(self) -> bool:
        return all(seat.now for seat in self.seats)

    def _join_in_lockstep(self) -> None:
        """Each step waits for the next word of each handshake, so a game always begins at the same frame."""
        for seat in self.seats:
            seat.batch = []
            seat.await_answer()
        until = time.monotonic() + JOIN_PATIENCE
        while not self._are_all_in():
            self.session.check()
            if time.monotonic() > until:
                raise Failure(
                    f"a society did not join the game within {JOIN_PATIENCE:.0f} s; see `cams logs`"
                )
            self.session.step()
            are_admitted = self.session.admitted() >= len(self.seats)
            for seat in self.seats:
                seat.await_answer()
                # Repeated words of its handshake may have come first.
                while are_admitted and not seat.now and seat.await_answer() and time.monotonic() < until:
                    pass
        self._end_step()

    def _end_step(self) -> None:
        # After all have answered, so that in lockstep each hears in the next frame, whatever its seat.
        cams.exchange(self._runners)
        if self._last and (now := self.seats[0].now):
            if self._last.episode == now.episode:
                self.seconds = round(self.seconds + now.time - self._last.time, 6)
            self._last = now
        for seat in self.seats:
            for observer in seat.observers:
                observer.see(seat.batch, self.seconds)
        for observer in self.observers:
            observer.see((), self.seconds)
