"""Deathmatches between societies."""

from dca_nodes.evaluation.duel.match import Duel, Ending, arena_or_map, run_duel
from dca_nodes.evaluation.duel.scores import Record, Scores

__all__ = ["Duel", "Ending", "Record", "Scores", "arena_or_map", "run_duel"]
