"""Trials, duels, metrics and reports."""
