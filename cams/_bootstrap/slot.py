"""One assigned process on this host, through all of its lives."""

import logging
import math
import signal
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from cams._bootstrap.keeper import Keeper, Zygote
from cams._bootstrap.restarts import CRASH_LIMIT, RestartPolicy, allowed_silence
from cams._bootstrap.zygote import Died
from cams._errors import CamsError, Notice
from cams._lifecycle import SLOT, Lifecycle
from cams._society.checks import declared_interface
from cams._society.interface import Interface
from cams._state import SavedState, kept_path, write_state
from cams._travel.unpacking import clear, tree_of
from cams._wire.control import (
    HEARTBEAT,
    RESTARTS_PER_GENERATION,
    Assignment,
    Birth,
    Checkpoint,
    Control,
    Estate,
    Farewell,
    Report,
    Trouble,
)
from cams._wire.courier import Shipment
from cams._wire.loop import Loop

STOP_GRACE = 4.0
SAVING_GRACE = 60.0
"""A node with state to save gets its patience to finish a call and stop, up to this."""
_log = logging.getLogger("cams")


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
        self.handover: Estate | None = None
        """While it is frozen, what attention is to pass to its successor."""
        self.shipment: Shipment | None = None
        self.remarks: list[Notice] = []
        """What was lost when it stopped."""
        self.life = Lifecycle(SLOT)
        self._birth = birth
        self._services = services
        self._log = log
        self._on_change = on_change
        self._policy = RestartPolicy()
        self._interface = Interface()
        self._keeper: Keeper | None = None
        self._lives = 0
        self._heard_at = services.clock()
        self._trouble: Trouble | None = None
        self._has_estate = False
        self._stop_at = math.inf
        self._grace = STOP_GRACE

    @property
    def pid(self) -> int | None:
        return self._keeper.node_pid if self._keeper else None

    @property
    def is_running(self) -> bool:
        return self.life.state == "up" and self.report.state == "running"

    @property
    def is_stuck(self) -> bool:
        return self.report.state == "running" and self._services.clock() - self._heard_at > 1.5 * HEARTBEAT

    @property
    def state(self) -> SavedState | None:
        return self.estate.state if self.estate else None

    @property
    def saves(self) -> bool:
        return self._interface.saves

    @property
    def is_stopping(self) -> bool:
        return not self.life.allows("stop")

    @property
    def is_gone(self) -> bool:
        return self.life.state == "gone"

    @property
    def routing_id(self) -> bytes:
        return f"{self._birth.id}#{self._birth.incarnation}".encode()

    def begin_life(self) -> None:
        if not self.life.offer("spawn"):  # It was stopped while it backed off.
            return
        incarnation = self.assignment.generation * RESTARTS_PER_GENERATION + self._lives
        self._birth = replace(
            self._birth,
            incarnation=incarnation,
            address=self.report.address or self._birth.address,
            files=self.assignment.files or "",
            folder=self.assignment.folder,
        )
        self._lives += 1
        self._heard_at, self._trouble, self._has_estate = self._services.clock(), None, False
        if self._keeper is None or not self._keeper.is_open:
            output = partial(self._log, self.assignment.name)
            services, agent = self._services, self._birth.node.agent
            self._keeper = Keeper(services.zygote, agent, services.loop, self._on_death, output)
        self._keeper.beget(self._birth)

    def refuse(self, trouble: Trouble) -> None:
        self.life.apply("fail")
        self.report = Report("failed", trouble=trouble)

    def fits(self, state: SavedState | None) -> bool:
        """Whether a predecessor's state is all that this needs. If not, attention may have its own."""
        ids = self._interface.state_ids
        return bool(ids) and (not self.saves or (state is not None and state.agent in ids))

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
            self._note_last_words(report)
            if report.state != "finished":
                return
        if not (self.life.offer("finish" if report.state == "finished" else "report") or self.is_stopping):
            return  # From a process whose death was heard of first.
        if report.state == "ready":
            report.counts, report.trouble = before.counts, before.trouble
            if self.assignment.node.command:
                report.interface = declared_interface(self.assignment.node)
        report.counts.restarts = max(report.counts.restarts, before.counts.restarts)  # A program keeps none.
        if report.interface:
            self._interface = report.interface
        if report.state == "running":
            self._policy.running(self._heard_at)
            self.estate, self.handover = self.estate and Estate(self.estate.state), None
        self.report = report
        self._instruct()
        if len({(it.state, it.plan, it.unlinked, it.is_unproven) for it in (before, report)}) > 1:
            self._on_change()

    def keep(self, message: Checkpoint | Estate) -> None:
        self.estate = Estate(message.state)
        if isinstance(message, Estate):
            self.handover = message
        if self.is_stopping if isinstance(message, Estate) else message.is_last:
            self.life.offer("save")

    def rescue(self) -> None:
        """Leave on this host what could not be sent to the one that keeps it."""
        name = self.assignment.name
        if self.state and self.assignment.node.keep:
            path = kept_path(self._birth.society, name).with_name("unsent.cams")
            try:
                write_state(path, self.state)
            except (OSError, CamsError) as error:
                _log.error("what %s learned could be neither sent nor written: %s", name, error)
            else:
                advice = "unless the node has run since, copy it over state.cams on the launching host"
                _log.error("what %s learned could not be sent, and is in %s; %s", name, path, advice)

    def clean_up(self) -> None:
        Path(self._birth.address.ipc.removeprefix("ipc://")).unlink(missing_ok=True)
        if self._birth.files and not clear(tree := tree_of(self.assignment.id)):
            text = f"{self.assignment.name} wrote beside its copied files; that stays on its host, in {tree}"
            self.remarks.append(Notice(text, is_failure=False))
            self._log("bootstrap", text)

    def signal(self, number: signal.Signals, *, and_children: bool = False) -> None:
        if self._keeper:
            self._keeper.signal_node(number, and_children=and_children)

    def stop(self) -> None:
        """Let a running node save and stop; `check` kills it if that takes too long."""
        if self.is_stopping:
            return
        is_saving = self.saves and self.report.state == "running"
        self._grace = max(STOP_GRACE, min(self._patience, SAVING_GRACE) * is_saving)
        self._stop_at = self._services.clock() + self._grace
        has_started = self.life.state != "starting"
        self.life.apply("stop")
        if not is_saving:
            self.life.offer("save")
        if self.pid and has_started:
            self.signal(signal.SIGTERM)
            self.signal(signal.SIGCONT, and_children=True)
        else:
            self._vanish()

    def check(self) -> None:
        now = self._services.clock()
        silence, is_starting = now - self._heard_at, self.life.state == "starting"
        is_hung = silence > allowed_silence(self._patience, HEARTBEAT, starting=is_starting)
        if self.life.allows("exit") and now > self._stop_at:
            self._log("bootstrap", f"{self.assignment.name} did not stop in {self._grace:g} s; killing it")
            self._trouble = Trouble(f"it did not stop within {self._grace:g} s, and was killed")
            self._vanish()
        elif self.life.allows("crash") and is_hung and self._keeper:
            self._trouble = Trouble(f"it hung for {silence:.1f} s; if it was only busy, raise its `patience`")
            if self.pid:
                self.signal(signal.SIGKILL, and_children=True)
            else:
                self._keeper.close()
                self._on_death(Died(-signal.SIGKILL))

    @property
    def _patience(self) -> float:
        return self.assignment.node.patience or self._interface.patience

    def _note_last_words(self, report: Report) -> None:
        name = self.assignment.name
        if report.trouble and self.is_stopping:
            self.remarks.append(Notice(f"{name} failed as it stopped: {report.trouble.gist}"))
        if waiting := report.counts.waiting:
            self.remarks.append(Notice(f"{name} stopped with {waiting:,} events unhandled", is_failure=False))
            self._log("bootstrap", self.remarks[-1].text)

    def _instruct(self) -> None:
        plan, report = self.assignment.plan, self.report
        if plan is None or report.state not in ("ready", "running", "frozen"):
            return
        if report.plan != plan.revision:
            self.tell(plan)
        if report.state == "ready" and self.estate and not self._has_estate:
            self._has_estate = self.tell(self.estate)

    def _on_death(self, died: Died) -> None:
        if self.life.allows("exit"):
            self._vanish()
        if not self.life.allows("crash"):
            return
        self._on_change()
        name = self.assignment.name
        trouble = died.trouble or self._trouble or Trouble(_describe_exit(died.code))
        # The user edits the originals of the files that have travelled.
        trouble = replace(trouble, text=trouble.text.replace(str(tree_of(self.assignment.id)), ""))
        delay = self._policy.delay_after_death(self._services.clock(), self._heard_at)
        counts = self.report.counts
        if delay is None or self.assignment.on_trial or died.trouble or trouble.kind == "fatal":
            if delay is None:
                advice = f"mend it, then `cams restart {name}`"
                self._log("bootstrap", f"{name} died {CRASH_LIMIT + 1} times in a row; {advice}")
            self.life.apply("fail")
            self.report = Report("failed", counts=counts, trouble=trouble)
            return
        self._log("bootstrap", f"restarting {name}: {trouble.gist}")
        self.life.apply("crash")
        counts = counts.after_death()
        self.estate = self.estate and Estate(self.estate.state, counts)
        self.report = Report("restarting", counts=counts, trouble=trouble, address=self.report.address)
        self._services.loop.after(delay, self.begin_life)

    def _vanish(self) -> None:
        if self.assignment.node.keep and self.life.state == "saving":
            cause = self._trouble.gist if self._trouble else "it died as it stopped"
            text = f"what {self.assignment.name} learned after its last checkpoint was not saved: {cause}"
            self.remarks.append(Notice(text))
        if self._keeper:
            self._keeper.close()
        self.life.apply("exit")
        self._on_change()


def _describe_exit(code: int) -> str:
    return (
        f"it was killed by signal {-code} ({signal.strsignal(-code)})"
        if code < 0
        else f"it exited with code {code}"
    )
