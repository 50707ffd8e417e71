"""One assigned process on this host, through all of its restarts."""

import logging
import math
import signal
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from cams._bootstrap.lending import Borrower
from cams._bootstrap.restarts import CRASH_LIMIT, RestartPolicy, allowed_silence
from cams._bootstrap.spawner import Spawner, Zygote
from cams._errors import CamsError, Notice
from cams._filesync.unpacking import clear, tree_of
from cams._lifecycle import SLOT, Lifecycle
from cams._society.checks import declared_interface
from cams._society.interface import Interface
from cams._state import SavedState, kept_path, write_state
from cams._wire import control
from cams._wire.channel import Delivery
from cams._wire.control import HEARTBEAT, RESTARTS_PER_GENERATION, Fault
from cams._wire.loop import Loop

STOP_GRACE = 4.0
SAVING_GRACE = 60.0
"""A node with state to save gets its patience to finish a call and stop, up to this."""
_log = logging.getLogger("cams")


class Services(NamedTuple):
    """What slots and hosted societies need of their bootstrap."""

    loop: Loop
    zygote: Zygote
    clock: Callable[[], float]
    send: Callable[[bytes, control.Control], bool]
    sockets: str
    bind: str
    ports: str


class Slot:
    def __init__(
        self,
        assignment: control.Assignment,
        birth: control.Birth,
        services: Services,
        log: Callable[[str, str], None],
        on_change: Callable[[], None],
    ) -> None:
        self.assignment = assignment
        self.report = control.Report("starting")
        self.initial: control.Handover | None = None
        """What the next process begins with. It is in memory, where no disk fault can reach it."""
        self.outgoing: control.Handover | None = None
        """While it is frozen, what attention is to pass to its successor."""
        self.delivery: Delivery | None = None
        self.notices: list[Notice] = []
        """What was lost when it stopped."""
        self.activity: list[control.Activity] = []
        """What attention has yet to be told of."""
        self.life = Lifecycle(SLOT)
        self.interface = Interface()
        self._birth = birth
        self._services = services
        self._log = log
        self._on_change = on_change
        self._policy = RestartPolicy()
        self._spawner: Spawner | Borrower | None = None
        self._spawns = 0
        self._heard_at = services.clock()
        self._fault: Fault | None = None
        self._has_handover = False
        self._stop_at = math.inf
        self._grace = STOP_GRACE

    @property
    def pid(self) -> int | None:
        return self._spawner.node_pid if self._spawner else None

    @property
    def is_running(self) -> bool:
        """In a process of ours, which may be suspended."""
        return self.life.state == "up" and self.report.state == "running" and not self.is_borrowed

    @property
    def is_borrowed(self) -> bool:
        return isinstance(self._spawner, Borrower)

    @property
    def is_stuck(self) -> bool:
        return self.report.state == "running" and self._services.clock() - self._heard_at > 1.5 * HEARTBEAT

    @property
    def state(self) -> SavedState | None:
        return self.initial.state if self.initial else None

    @property
    def is_stopping(self) -> bool:
        return not self.life.allows("stop")

    @property
    def is_gone(self) -> bool:
        return self.life.state == "gone"

    @property
    def routing_id(self) -> bytes:
        return f"{self._birth.id}#{self._birth.incarnation}".encode()

    def spawn(self) -> None:
        if not self.life.offer("spawn"):  # It was stopped while it backed off.
            return
        incarnation = self.assignment.generation * RESTARTS_PER_GENERATION + self._spawns
        birth = replace(self._birth, files=self.assignment.files or "", folder=self.assignment.folder)
        if self.assignment.plan:
            birth.log_level = self.assignment.plan.log_level
        self._birth = replace(birth, incarnation=incarnation, address=self.report.address or birth.address)
        self._spawns += 1
        self._heard_at, self._fault, self._has_handover = self._services.clock(), None, False
        if self.assignment.borrower and self._spawner is None:
            self._spawner = Borrower(self.assignment.borrower, self._services.loop, self._on_exit)
        elif self._spawner is None or not self._spawner.is_open:
            output = partial(self._log, self.assignment.name)
            services, agent = self._services, birth.node.agent
            self._spawner = Spawner(services.zygote, agent, services.loop, self._on_exit, output)
        self._spawner.spawn(self._birth)

    def fail(self, fault: Fault) -> None:
        self.life.apply("fail")
        self.report = control.Report("failed", counts=self.report.counts, fault=fault)

    def fits(self, state: SavedState | None) -> bool:
        """Whether a predecessor's state is all that this needs. If not, attention may have its own."""
        ids = self.interface.state_ids
        return bool(ids) and (not self.interface.saves or (state is not None and state.agent in ids))

    def assign(self, assignment: control.Assignment) -> None:
        changed = assignment.plan != self.assignment.plan
        self.assignment = assignment
        if changed:
            self._send_instructions()

    def hand_over(self, handover: control.Handover) -> None:
        if self.initial is None:
            self.initial = handover
            self._send_instructions()

    def send(self, message: control.Control) -> bool:
        return self._services.send(self.routing_id, message)

    def receive_report(self, report: control.Report) -> None:
        self._heard_at = self._services.clock()
        before = self.report
        if report.activity:
            self.activity.append(report.activity)
            report.activity = None
        if report.state in ("failed", "finished", "stopping"):
            self.send(control.ExitAck())
            self._fault = report.fault
            self._note_final_report(report)
            if report.state != "finished":
                return
        if not (self.life.offer("finish" if report.state == "finished" else "report") or self.is_stopping):
            return  # From a process whose death was heard of first.
        if report.state == "ready":
            report.counts, report.fault = before.counts, before.fault
            if self.assignment.node.command:
                report.interface = declared_interface(self.assignment.node)
        report.counts.restarts = max(report.counts.restarts, before.counts.restarts)  # A program keeps none.
        if report.interface:
            self.interface = report.interface
        if report.state == "running":
            self._policy.running(self._heard_at)
            self.initial, self.outgoing = self.initial and control.Handover(self.initial.state), None
        self.report = report
        self._send_instructions()
        if (
            len({(it.state, it.plan, it.unlinked, it.is_unverified, it.wishes) for it in (before, report)})
            > 1
        ):
            self._on_change()

    def keep(self, message: control.Checkpoint | control.Handover) -> None:
        self.initial = control.Handover(message.state)
        if isinstance(message, control.Handover):
            self.outgoing = message
        if self.is_stopping if isinstance(message, control.Handover) else message.is_last:
            self.life.offer("save")

    def save_locally(self) -> None:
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
            self.notices.append(Notice(text, is_failure=False))
            self._log("bootstrap", text)

    def signal(self, number: signal.Signals, *, and_children: bool = False) -> None:
        if self._spawner:
            self._spawner.signal_node(number, and_children=and_children)

    def stop(self) -> None:
        """Let a running node save and stop; `check` kills it if that takes too long."""
        if self.is_stopping:
            return
        is_saving = self.interface.saves and self.report.state == "running"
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
            self._finish_stopping()

    def check(self) -> None:
        now = self._services.clock()
        silence, is_starting = now - self._heard_at, self.life.state == "starting"
        is_hung = silence > allowed_silence(self._patience, HEARTBEAT, starting=is_starting)
        if self.life.allows("exit") and now > self._stop_at:
            self._log("bootstrap", f"{self.assignment.name} did not stop in {self._grace:g} s; killing it")
            self._fault = Fault(f"it did not stop within {self._grace:g} s, and was killed")
            self._finish_stopping()
        elif self.life.allows("crash") and is_hung and self._spawner and not self.is_borrowed:
            self._fault = Fault(f"it hung for {silence:.1f} s; if it was only busy, raise its `patience`")
            if self.pid:
                self.signal(signal.SIGKILL, and_children=True)
            else:
                self._spawner.close()
                self._on_exit(control.Exited(-signal.SIGKILL))

    @property
    def _patience(self) -> float:
        return self.assignment.node.patience or self.interface.patience

    def _note_final_report(self, report: control.Report) -> None:
        name = self.assignment.name
        if report.fault and self.is_stopping:
            self.notices.append(Notice(f"{name} failed as it stopped: {report.fault.summary}"))
        if waiting := report.counts.waiting:
            self.notices.append(Notice(f"{name} stopped with {waiting:,} events unhandled", is_failure=False))
            self._log("bootstrap", self.notices[-1].text)

    def _send_instructions(self) -> None:
        plan, report = self.assignment.plan, self.report
        if plan is None or report.state not in ("ready", "running", "frozen"):
            return
        if report.plan != plan.revision:
            self.send(plan)
        if report.state == "ready" and self.initial and not self._has_handover:
            self._has_handover = self.send(self.initial)

    def _on_exit(self, exited: control.Exited) -> None:
        if self.life.allows("exit"):
            self._finish_stopping()
        if not self.life.allows("crash"):
            return
        self._on_change()
        name = self.assignment.name
        fault = exited.fault or self._fault or Fault(_describe_exit(exited.code))
        # The user edits the originals of the files that have travelled.
        fault = replace(fault, text=fault.text.replace(str(tree_of(self.assignment.id)), ""))
        if self.is_borrowed and not self.assignment.is_candidate and fault.kind != "fatal":
            self._log("bootstrap", f"{name} is back from the debugger")
            self._restart(
                replace(self.report.counts.after_crash(), restarts=self.report.counts.restarts), None, 0.0
            )
            return
        delay = self._policy.delay_after_crash(self._services.clock(), self._heard_at)
        if delay is None:
            advice = f"mend it, then `cams restart {name}`"
            self._log("bootstrap", f"{name} died {CRASH_LIMIT + 1} times in a row; {advice}")
        if delay is None or self.assignment.is_candidate or exited.fault or fault.kind == "fatal":
            self.fail(fault)
            return
        self._log("bootstrap", f"restarting {name}: {fault.summary}")
        self._restart(self.report.counts.after_crash(), fault, delay)

    def _restart(self, counts: control.Counts, fault: Fault | None, delay: float) -> None:
        self.life.apply("crash")
        self.initial = self.initial and control.Handover(self.initial.state, counts)
        self.report = control.Report("restarting", counts=counts, fault=fault, address=self.report.address)
        self._services.loop.after(delay, self.spawn)

    def _finish_stopping(self) -> None:
        if self.assignment.node.keep and self.life.state == "saving":
            cause = self._fault.summary if self._fault else "it died as it stopped"
            text = f"what {self.assignment.name} learned after its last checkpoint was not saved: {cause}"
            self.notices.append(Notice(text, is_unsaved_state=True))
        if self._spawner:
            self._spawner.close()
        self.life.apply("exit")
        self._on_change()


def _describe_exit(code: int) -> str:
    if code < 0:
        return f"it was killed by signal {-code} ({signal.strsignal(-code)})"
    return f"it exited with code {code}"
