"""The thread on which an agent thinks, and the socket by which it wakes the agent's node."""

import inspect
import logging
import queue
import socket
import sys
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from contextvars import ContextVar, copy_context
from typing import Any, NamedTuple

from cams._errors import CamsError
from cams._messages import Message

_SWITCH_INTERVAL = 0.0005
"""With Python's own 5 ms, a busy thought would cost the other handlers that much at each system call."""
_log = logging.getLogger("cams")


class Thought(NamedTuple):
    name: str
    call: Callable[[], object]
    sender: str
    sent_at: float
    tell: Callable[[object], None] = lambda _: None
    """Passes something on to the node."""


class Over:
    """The last news of a thought that went well."""


current: ContextVar[Thought | None] = ContextVar("thought", default=None)
"""Set within a thought, and in the tasks that it starts."""


class ThinkingThread:
    """One thought at a time. An executor will not do, since the interpreter waits for those at exit."""

    now = staticmethod(time.monotonic)

    def __init__(self) -> None:
        self._thoughts: queue.SimpleQueue[Thought | None] = queue.SimpleQueue()
        self._news: queue.SimpleQueue[tuple[float, object]] = queue.SimpleQueue()
        self._reading, self._writing = socket.socketpair()
        self._reading.setblocking(False)
        self._writing.setblocking(False)
        self._alarms: dict[str, threading.Timer] = {}
        self._is_closed = False
        self._cancel: Callable[[], object] = lambda: None
        self._async: Any = None
        self._cleanup = ExitStack()
        sys.setswitchinterval(min(sys.getswitchinterval(), _SWITCH_INTERVAL))
        threading.Thread(target=self._run, name="cams-thinker", daemon=True).start()

    def fileno(self) -> int:
        return self._reading.fileno()

    def begin(self, thought: Thought, patience: float) -> None:
        advice = "if it was only busy, raise its `patience`"
        hung = CamsError(f"{thought.name} hung: one thought took over {patience:g} s; {advice}")
        self._set_alarm("patience", patience, lambda: self._tell(hung))
        self._thoughts.put(thought._replace(tell=self._tell))

    def wake_after(self, seconds: float) -> None:
        self._set_alarm("wake", seconds, self._wake)

    def news(self) -> Iterator[tuple[float, object]]:
        """What the thought has given, each with its instant. Raises what the thought raised."""
        with suppress(BlockingIOError):
            self._reading.recv(1 << 16)
        while not self._news.empty():
            at, news = self._news.get()
            if isinstance(news, BaseException):
                raise news
            yield at, news

    def close(self) -> None:
        """Cancel a coroutine, and a generator at its next yield. A plain function cannot be stopped."""
        self._is_closed = True
        for alarm in self._alarms.values():
            alarm.cancel()
        with suppress(RuntimeError):  # Its event loop may have closed.
            self._cancel()
        self._thoughts.put(None)
        self._reading.close()
        self._writing.close()

    def _set_alarm(self, name: str, seconds: float, ring: Callable[[], None]) -> None:
        if name in self._alarms:
            self._alarms[name].cancel()
        alarm = self._alarms[name] = threading.Timer(min(seconds, threading.TIMEOUT_MAX), ring)
        alarm.daemon = True
        alarm.start()

    def _tell(self, news: object) -> None:
        if news is not None:
            self._news.put((self.now(), news))
            self._wake()

    def _wake(self) -> None:
        with suppress(OSError):  # It is closed, or has enough to read.
            self._writing.send(b"\0")

    def _run(self) -> None:
        with self._cleanup:
            while (thought := self._thoughts.get()) and not self._is_closed:
                current.set(thought)
                outcome: object = Over()
                try:
                    self._think(thought)
                except BaseException as error:
                    outcome = error
                    if not isinstance(error, Exception):
                        outcome = CamsError(f"{thought.name} was cut short by {error!r}; catch that in it")
                    elif self._is_closed:
                        _log.warning("%s failed after its node had stopped: %r", thought.name, error)
                self._alarms["patience"].cancel()
                self._tell(outcome)

    def _think(self, thought: Thought) -> None:
        result = thought.call()
        if inspect.isawaitable(result) or inspect.isasyncgen(result):
            if self._async is None:
                import asyncio  # A large import, for few agents.

                self._async = self._cleanup.enter_context(asyncio.Runner())
            result = self._async.run(self._await(result), context=copy_context())
        for each in result if isinstance(result, Iterable) and not isinstance(result, Message) else [result]:
            if self._is_closed:
                return
            self._tell(each)

    async def _await(self, result: Awaitable[object] | AsyncIterator[object]) -> object:
        import asyncio

        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task
        self._cancel = lambda: loop.call_soon_threadsafe(task.cancel)
        if self._is_closed:
            task.cancel()
        if isinstance(result, Awaitable):
            return await result
        async for each in result:
            if self._is_closed:
                break
            self._tell(each)
        return None
