"""One assigned process on this host, through all of its lives."""

import signal
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from cams._agent import Agent
from cams._bootstrap.keeper import Keeper, Zygote
from cams._bootstrap.restarts import CRASH_LIMIT, RestartPolicy, allowed_silence
from cams._bootstrap.zygote import Died
from cams._society.checks import declared_interface
from cams._state import SavedState
from cams._wire.control import (
    HEARTBEAT,
    RESTARTS_PER_GENERATION,
    Assignment,
    Birth,
    Control,
    Estate,
    Farewell,
    Report,
    Trouble,
)
from cams._wire.loop import Loop

STOP_GRACE = 4.0


class Services(NamedTuple):
    """What a slot needs of its bootstrap."""

    loop: Loop
    zygote: Zygote
    clock: Callable[[], float]
    send: Callable[[bytes, Control], bool]


class Slot:
    def __init__(
        self,
        assignment: Assignment,
        birth: Birth,
        services: Services,
        log: Callable[[str, str], None],
        on_change: Callable[[], None],
    ) -> None:
        self.assignment = assignment
        self.report = Report("starting")
        self.estate: Estate | None = None
        """What the next life begins with. It is in memory, where no disk fault can reach it."""
        self.is_gone = False
        self._birth = birth
        self._services = services
        self._log = log
        self._on_change = on_change
        self._policy = RestartPolicy()
        self._patience = Agent.patience
        self._keeper: Keeper | None = None
        self._lives = 0
        self._heard_at = services.clock()
        self._trouble: Trouble | None = None
        self._has_estate = False
        self._stop_at: float | None = None

    @property
    def pid(self) -> int | None:
        return self._keeper.node_pid if self._keeper else None

    @property
    def has_begun(self) -> bool:
        return self._lives > 0

    @property
    def is_stopping(self) -> bool:
        return self._stop_at is not None

    @property
    def routing_id(self) -> bytes:
        return f"{self._birth.id}#{self._birth.incarnation}".encode()

    def begin_life(self) -> None:
        if self.is_stopping:
            return
        incarnation = self.assignment.generation * RESTARTS_PER_GENERATION + self._lives
        self._birth = replace(
            self._birth, incarnation=incarnation, address=self.report.address or self._birth.address
        )
        self._lives += 1
        self._heard_at, self._trouble, self._has_estate = self._services.clock(), None, False
        if self._keeper is None or not self._keeper.is_open:
            output = partial(self._log, self.assignment.name)
            services, agent = self._services, self._birth.node.agent
            self._keeper = Keeper(services.zygote, agent, services.loop, self._on_death, output)
        self._keeper.beget(self._birth)

    def assign(self, assignment: Assignment) -> None:
        changed = assignment.plan != self.assignment.plan
        self.assignment = assignment
        if changed:
            self._instruct()

    def bequeath(self, estate: Estate) -> None:
        if self.estate is None:
            self.estate = estate
            self._instruct()

    def tell(self, message: Control) -> bool:
        return self._services.send(self.routing_id, message)

    def hear_report(self, report: Report) -> None:
        self._heard_at = self._services.clock()
        before = self.report
        if report.state in ("failed", "finished", "stopping"):
            self.tell(Farewell())
            self._trouble = report.trouble
            if report.state != "finished":
                return
        if report.state == "ready":
            report.counts, report.trouble = before.counts, before.trouble
            if self.assignment.node.command:
                report.interface = declared_interface(self.assignment.node)
        report.counts.restarts = max(report.counts.restarts, before.counts.restarts)  # A program keeps none.
        if report.interface:
            self._patience = report.interface.patience
        if report.state == "running":
            self._policy.running(self._heard_at)
            self.estate = self.estate and Estate(self.estate.state)
        self.report = report
        self._instruct()
        if (before.state, before.plan, before.unlinked) != (report.state, report.plan, report.unlinked):
            self._on_change()

    def keep(self, state: SavedState | None) -> None:
        self.estate = Estate(state)

    def remove_endpoint(self) -> None:
        Path(self._birth.address.ipc.removeprefix("ipc://")).unlink(missing_ok=True)

    def signal(self, number: signal.Signals, *, and_children: bool = False) -> None:
        if self._keeper:
            self._keeper.signal_node(number, and_children=and_children)

    def stop(self) -> None:
        """Let a running node save and stop; `check` kills it if that takes too long."""
        if self.is_stopping:
            return
        self._stop_at = self._services.clock() + STOP_GRACE
        if self.pid and self.report.state not in ("starting", "restarting"):
            self.signal(signal.SIGTERM)
            self.signal(signal.SIGCONT, and_children=True)
        else:
            self._vanish()

    def check(self) -> None:
        now = self._services.clock()
        if self._stop_at is not None:
            if now > self._stop_at and not self.is_gone:
                self._log("bootstrap", f"{self.assignment.name} did not stop in {STOP_GRACE:g} s; killing it")
                self._vanish()
            return
        if self._keeper is None or self.report.state in ("failed", "finished"):
            return
        patience = self.assignment.node.patience or self._patience
        starting = self.report.state in ("starting", "restarting")
        if now - self._heard_at > allowed_silence(patience, HEARTBEAT, starting=starting):
            silence = now - self._heard_at
            self._trouble = Trouble(f"it hung for {silence:.1f} s; if it was only busy, raise its `patience`")
            if self.pid:
                self.signal(signal.SIGKILL, and_children=True)
            else:
                self._keeper.close()
                self._on_death(Died(-signal.SIGKILL))

    def _instruct(self) -> None:
        plan, report = self.assignment.plan, self.report
        if plan is None or report.state not in ("ready", "running", "frozen"):
            return
        if report.plan != plan.revision:
            self.tell(plan)
        if report.state == "ready" and self.estate and not self._has_estate:
            self._has_estate = self.tell(self.estate)

    def _on_death(self, died: Died) -> None:
        if self.is_stopping:
            self._vanish()
            return
        self._on_change()
        if self.report.state == "finished":
            return
        name = self.assignment.name
        trouble = died.trouble or self._trouble or Trouble(_describe_exit(died.code))
        delay = self._policy.delay_after_death(self._services.clock(), self._heard_at)
        counts = self.report.counts
        if delay is None or self.assignment.on_trial or died.trouble or trouble.kind == "fatal":
            if delay is None:
                advice = f"mend it, then `cams restart {name}`"
                self._log("bootstrap", f"{name} died {CRASH_LIMIT + 1} times in a row; {advice}")
            self.report = Report("failed", counts=counts, trouble=trouble)
            return
        self._log("bootstrap", f"restarting {name}: {trouble.gist}")
        counts = replace(counts, restarts=counts.restarts + 1)
        self.estate = self.estate and Estate(self.estate.state, counts)
        self.report = Report("restarting", counts=counts, trouble=trouble, address=self.report.address)
        self._heard_at = self._services.clock()
        self._services.loop.after(delay, self.begin_life)

    def _vanish(self) -> None:
        if self._keeper:
            self._keeper.close()
        self.is_gone = True
        self._on_change()


def _describe_exit(code: int) -> str:
    return (
        f"it was killed by signal {-code} ({signal.strsignal(-code)})"
        if code < 0
        else f"it exited with code {code}"
    )
