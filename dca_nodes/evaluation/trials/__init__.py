"""Find-the-CD trials: one society, many levels, in lockstep."""

from dca_nodes.evaluation.trials.jobs import Done, Job, Result, run_job
from dca_nodes.evaluation.trials.ledger import Ledger
from dca_nodes.evaluation.trials.pools import on_cluster, on_this_machine

__all__ = ["Done", "Job", "Ledger", "Result", "on_cluster", "on_this_machine", "run_job"]
