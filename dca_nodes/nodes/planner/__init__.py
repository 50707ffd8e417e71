"""The planner: a decider that pursues goals by priority, on a navigation graph."""

from dca_nodes.nodes.planner.agent import Planner

__all__ = ["Planner"]
