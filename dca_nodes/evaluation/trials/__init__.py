"""Find-the-CD trials: one society, many levels, in lockstep."""

from dca_nodes.evaluation.pools import on_cluster, on_this_machine, run_job
from dca_nodes.evaluation.trials.jobs import Done, Job, Result
from dca_nodes.evaluation.trials.results import ResultsFolder

__all__ = ["Done", "Job", "Result", "ResultsFolder", "on_cluster", "on_this_machine", "run_job"]
