"""Traces from Quake II demos."""

from dca_nodes.evaluation.demos.importing import import_demo

__all__ = ["import_demo"]
