"""Percepts as observations, and actions as proposals: the same in training and in a society."""
