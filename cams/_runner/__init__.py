"""Societies that run in the caller's own thread."""
