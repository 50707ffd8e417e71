"""Gives the processor to nodes of higher priority when the host is short of it.

An unprivileged process can lower another's `nice` priority but never raise it again. So while a node
wants the processor nearly all the time, the governor looks every few milliseconds, and suspends that
node for as long as one of higher priority is kept waiting. With no such node it only takes measurements.
"""

import os
import signal
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from cams._bootstrap.slot import Slot
from cams._wire.loop import Loop

GREEDY = 0.75
"""The share of time spent running, or waiting to, above which a node may be suspended."""
LONGEST_HOLD = 0.2
SHORTEST_RELEASE = 0.02
_GLANCE = 0.004


class Contender(NamedTuple):
    priority: int
    greedy: bool
    runnable: bool


def to_suspend(contenders: dict[int, Contender], processors: int) -> set[int]:
    """Deal the processors out by priority. Greedy nodes that get none wait, if a higher one has work."""
    runnable = sorted(
        (pid for pid in contenders if contenders[pid].runnable), key=lambda pid: -contenders[pid].priority
    )
    if len(runnable) <= processors:
        return set()
    top = contenders[runnable[0]].priority
    return {pid for pid in runnable if contenders[pid].greedy and contenders[pid].priority < top}


class Usage(NamedTuple):
    at: float = 0.0
    running: float = 0.0
    waiting: float = 0.0
    cpu: float = 0.0
    memory: int = 0
    greedy: bool = False


class Governor:
    def __init__(self, loop: Loop, slots: Callable[[], Iterable[Slot]]) -> None:
        self.usage: dict[int, Usage] = {}
        self._loop = loop
        self._slots = slots
        self._processors = len(os.sched_getaffinity(0))
        self._held: dict[int, Slot] = {}
        self._held_since = 0.0
        self._time_held: dict[int, float] = {}
        self._glancing = False

    def measure(self) -> None:
        now, usage = time.monotonic(), {}
        for pid in filter(None, (slot.pid for slot in self._slots())):
            try:
                running, waiting = (int(each) / 1e9 for each in _read(pid, "schedstat").split()[:2])
                memory = int(_read(pid, "statm").split()[1]) * os.sysconf("SC_PAGE_SIZE")
            except ValueError:
                continue
            before = self.usage.get(pid, Usage(now - 1.0, running, waiting))
            wanted = running - before.running + waiting - before.waiting + self._time_held.get(pid, 0.0)
            span = max(now - before.at, 1e-3)
            usage[pid] = Usage(
                now, running, waiting, (running - before.running) / span, memory, wanted / span > GREEDY
            )
        self.usage, self._time_held = usage, {}
        if not self._glancing:
            self._glance(now)

    def _glance(self, last: float) -> None:
        now = time.monotonic()
        for pid in self._held:
            self._time_held[pid] = self._time_held.get(pid, 0.0) + now - last
        slots = {
            slot.pid: slot
            for slot in self._slots()
            if slot.pid and slot.report.state == "running" and not slot.is_stopping
        }
        priorities = {pid: slot.assignment.node.priority for pid, slot in slots.items()}
        greedy = {pid for pid in slots if self.usage.get(pid, Usage()).greedy}
        lowest = min((priorities[pid] for pid in greedy), default=None)
        self._glancing = lowest is not None and lowest < max(priorities.values())
        starved = bool(self._held) and now - self._held_since > LONGEST_HOLD
        suspend: set[int] = set()
        if self._glancing and not starved:
            contenders = {
                pid: Contender(priority, pid in greedy, pid in self._held or _is_runnable(pid))
                for pid, priority in priorities.items()
                if pid in greedy or priority > (lowest or 0)
            }
            suspend = to_suspend(contenders, self._processors)
        if not self._held:
            self._held_since = now
        for pid in self._held.keys() - suspend:
            self._held.pop(pid).signal(signal.SIGCONT)
        for pid in suspend - self._held.keys():
            self._held[pid] = slots[pid]
            slots[pid].signal(signal.SIGSTOP)
        if self._glancing:
            self._loop.after(SHORTEST_RELEASE if starved else _GLANCE, lambda: self._glance(now))


def _is_runnable(pid: int) -> bool:
    return _read(pid, "stat").rpartition(b") ")[2].startswith(b"R")


def _read(pid: int, name: str) -> bytes:
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except OSError:
        return b""
