"""OpenArena: the Quake III engine, with free maps and built-in bots."""
