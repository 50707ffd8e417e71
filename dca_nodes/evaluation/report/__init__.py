"""Compares players from their traces, and writes the outcome as a page and as tables."""

from dca_nodes.evaluation.report.attempts import Attempt, read_attempt
from dca_nodes.evaluation.report.comparison import Report, compare
from dca_nodes.evaluation.report.output import write_report
from dca_nodes.evaluation.traces import find_traces

__all__ = ["Attempt", "Report", "compare", "find_traces", "read_attempt", "write_report"]
