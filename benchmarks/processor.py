"""Processor time, to the nanosecond. The counts that psutil reads move in steps of 10 ms."""

import resource
import time
from collections.abc import Iterable


def seconds_of(running: Iterable[int]) -> float:
    """Of the processes with these ids, each by its own clock."""
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in running)  # as clock_getcpuclockid has it


def own_seconds(*running: int) -> float:
    """Of this process, of the children that have ended, and of the processes with these ids."""
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + ended.ru_utime + ended.ru_stime + seconds_of(running)
