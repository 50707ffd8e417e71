"""Attention: holds the society that is wanted, and brings the real one into line with it."""
