"""The mind: agents that see only the game-neutral messages."""
