"""The checkpoints of the nodes with `keep`, in a Runner."""

import math
import time

from cams._agent import Agent
from cams._attention.checkpoints import Checkpoints
from cams._errors import report
from cams._files import node_folder
from cams._society.interface import Interface
from cams._society.society import Society
from cams._state import CHECKPOINT_SHARE, SavedState, capture, has_state


class Keeping:
    def __init__(self, society: Society) -> None:
        self.due_at: dict[str, float] = {}
        """When each node is next to be saved."""
        self._society = society
        self._agents: dict[str, Agent] = {}
        self._checkpoints = Checkpoints(node_folder(society.name, ""))
        self.close = self._checkpoints.close

    def add(self, name: str, agent: Agent, interface: Interface) -> SavedState | None:
        """Returns what an earlier run kept of this node."""
        node = self._society.nodes[name]
        if not (node.keep and has_state(type(agent))):
            return None
        self._agents[name], self.due_at[name] = agent, time.monotonic() + node.checkpoint
        return self._checkpoints.get(self._society, name, *interface.state_ids)

    def save_due(self) -> None:
        report(self._checkpoints.notices, strict=True)
        self._save(time.monotonic())

    def save_all(self) -> None:
        if self.due_at:
            self._save(math.inf)
            self._checkpoints.flush().result()
            report(self._checkpoints.notices, strict=True)

    def _save(self, now: float) -> None:
        for name in [name for name, due_at in self.due_at.items() if due_at <= now]:
            began = time.monotonic()
            if saved := capture(self._agents[name]):
                self._checkpoints.put(self._society, name, saved)
            wait = max(self._society.nodes[name].checkpoint, (time.monotonic() - began) / CHECKPOINT_SHARE)
            self.due_at[name] = time.monotonic() + wait
