"""Reflex agents that go wrong on any level where they see health."""

import os
import signal

from dca_nodes.messages import Kind, Proposal, Situation
from dca_nodes.nodes.reflex import Reflex


class Troubled(Reflex):
    def decide(self, seen: Situation) -> Proposal:
        print("chatter on standard output")
        if any(thing.kind is Kind.HEALTH for thing in seen.now.things):
            self.go_wrong()
        return super().decide(seen)


class Raises(Troubled):
    def go_wrong(self):
        raise ZeroDivisionError("a mistake in the agent")


class Dies(Troubled):
    def go_wrong(self):
        os.kill(os.getpid(), signal.SIGKILL)
