"""The only code that knows a game."""
