"""The one loop that seats societies in a game, follows it, and tells observers."""
