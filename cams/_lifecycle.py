"""A node's life as one state, and the events that change it. No I/O.

A node's own process knows what it is doing, and its bootstrap knows whether there is a process at all.
Each holds a `Lifecycle` over its own table, which gives for each state where each event leads.
"""

from collections.abc import Mapping

Table = Mapping[str, Mapping[str, str]]

_PLANS = {"hold": "standby", "pause": "paused", "verify": "verifying", "act": "active"}
_ENDS = {"stop": "stopping", "finish": "finished"}
NODE: Table = {
    "starting": {"start": "ready"},
    # The agent has started, and what the node reads is held until a handover comes.
    "ready": {"receive": "linking", **_ENDS},
    # After a restart the links need a moment to reconnect.
    "linking": {"restore": "standby", **_ENDS},
    # From here on each plan says what the node is to do. A successor first waits for the others.
    "standby": {**_PLANS, **_ENDS},
    "verifying": {**_PLANS, "pass": "verified", **_ENDS},
    "verified": {**_PLANS, "verify": "verified", **_ENDS},
    "active": {**_PLANS, "freeze": "frozen", **_ENDS},
    "paused": {**_PLANS, "freeze": "frozen", **_ENDS},
    # It has handed over, and goes on only if its successor fails.
    "frozen": {"thaw": "standby", **_ENDS},
    "stopping": {},
    "finished": {},
}
"""As the node's process sees it. An exception ends the process in any state."""

_EXITS = {"finish": "finished", "crash": "backing off", "fail": "failed"}
SLOT: Table = {
    # For its files, or for the process before it to go.
    "waiting": {"spawn": "starting", "fail": "failed", "stop": "stopping"},
    "starting": {"report": "up", "stop": "stopping", **_EXITS},
    "up": {"report": "up", "save": "saved", "stop": "saving", **_EXITS},
    # It is ending of its own accord, and its last state has come.
    "saved": {"stop": "stopping", **_EXITS},
    "backing off": {"spawn": "starting", "stop": "stopping"},
    "failed": {"stop": "stopping"},
    "finished": {"stop": "stopping"},
    # It has been told to stop, and its last state has yet to come.
    "saving": {"save": "stopping", "exit": "gone"},
    "stopping": {"exit": "gone"},
    "gone": {},
}
"""As the bootstrap sees it, through all of its restarts."""


class Lifecycle:
    """Begins in the table's first state."""

    def __init__(self, table: Table) -> None:
        self.state = next(iter(table))
        self._table = table

    def allows(self, event: str) -> bool:
        return event in self._table[self.state]

    def apply(self, event: str) -> None:
        if not self.offer(event):
            raise RuntimeError(f"a node that is {self.state} cannot {event}")

    def offer(self, event: str) -> bool:
        """For what another process causes, which may come too late to count. True if it counted."""
        if allowed := self.allows(event):
            self.state = self._table[self.state][event]
        return allowed
