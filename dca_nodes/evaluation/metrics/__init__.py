"""Youngblood and Holder's two measures of how like other players one plays, and the manner of its motion."""

from dca_nodes.evaluation.metrics.clustering import Clustering, best_clustering
from dca_nodes.evaluation.metrics.graphs import PlayerGraph, edit_distances
from dca_nodes.evaluation.metrics.motion import Motion, measure_motion
from dca_nodes.evaluation.metrics.time_score import time_score, within_range

__all__ = [
    "Clustering",
    "Motion",
    "PlayerGraph",
    "best_clustering",
    "edit_distances",
    "measure_motion",
    "time_score",
    "within_range",
]
