"""The BotPrize as Wang et al. (2009) describe it: judges play a bot and a person, and rate both."""

from dca_nodes.console.botprize.contest import Contest
from dca_nodes.console.botprize.ratings import Ratings, new_ratings, read_ratings

__all__ = ["Contest", "Ratings", "new_ratings", "read_ratings"]
