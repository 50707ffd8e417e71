"""Compares players from their traces, and writes the outcome as a page and as tables."""
