"""Deathmatches between societies."""
