"""One agent on its own, fed by hand. Replays and the conformance check use it."""

import select
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cams._agent import Agent, Readable, create_for_node, prepare
from cams._logs import local_logger
from cams._messages import Message
from cams._node.clock import SteppingClock
from cams._node.core import Core
from cams._node.cores import core_for
from cams._node.thinking import ThinkingCore
from cams._node.thread import ThinkingThread
from cams._society.wiring import Wiring
from cams._state import SavedState, restore_state
from cams._wishes import Wish


class Solo:
    def __init__(self, agent: Agent, wiring: Wiring, core: type[Core] | None = None) -> None:
        self._sent: list[Message] = []
        self._thread: ThinkingThread | None = None
        self.core = (core or core_for(agent))(agent, wiring, self, SteppingClock(wiring.budget).read)

    def feed(self, sender: str, tick: int | None, remaining: float, messages: Sequence[Message]) -> None:
        self.core.receive(sender, tick, remaining, False, messages)
        self.core.work()

    def finish_thoughts(self) -> None:
        while self._thread and isinstance(self.core, ThinkingCore) and self.core.is_thinking:
            select.select([self._thread], [], [])
            self.core.work()

    def end_tick(self) -> list[Message]:
        """Close whatever is being gathered, and return all that was sent since the last call."""
        self.core.close_open_ticks()
        sent, self._sent = self._sent, []
        return sent

    def send(self, tick: int | None, remaining: float, flags: int, messages: Sequence[Message]) -> None:
        self._sent += messages

    def watch(self, source: Readable, callback: Callable[[], None]) -> None:
        """Only messages, and its own thoughts, reach an agent here."""
        if isinstance(source, ThinkingThread):
            self._thread = source

    def unwatch(self, source: Readable) -> None:
        pass

    def attend(self, wish: Wish) -> None:
        """There are no other nodes."""


@contextmanager
def solo(
    agent_class: type[Agent],
    name: str,
    config: Any,
    wiring: Wiring,
    state: SavedState | None = None,
    *,
    society: str = "alone",
    seed: int = 0,
    core: type[Core] | None = None,
) -> Iterator[Solo]:
    """A started agent with a folder that is thrown away, so that no real learning is touched."""
    prepare(agent_class, config)
    with tempfile.TemporaryDirectory(prefix="cams-") as folder:
        agent = create_for_node(agent_class, config, name, Path(folder), seed, local_logger(society, name))
        alone = Solo(agent, wiring, core)
        agent.start()
        try:
            restore_state(agent, state)
            yield alone
        finally:
            alone.core.close()
            agent.stop()
