"""Everyone against everyone, over maps and seeds, with sides exchanged."""

from dca_nodes.evaluation.tournament.running import read_tournament, run_tournament
from dca_nodes.evaluation.tournament.standings import Pair, Rating, Standings

__all__ = ["Pair", "Rating", "Standings", "read_tournament", "run_tournament"]
