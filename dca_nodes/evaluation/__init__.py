"""Trials, duels and traces."""
