"""Demos as traces, with the actions inferred."""
