"""Quake II: its protocol, server and maps, and the agents that join a mind to it."""
