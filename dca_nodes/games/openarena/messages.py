"""What passes between the OpenArena body and the agents that translate for it."""

import cams


@cams.stable_id("OpenArenaLevel")
class Level(cams.Retained):
    """The level that the player is in, with its map."""

    episode: int
    id: str
    """The neutral `Percept.level`."""
    name: str
    bsp: bytes
    """Without the lighting, which is most of a map."""
    game_type: int = 0
    """The server's `g_gametype`, which decides what is in the level."""
    gravity: float = 800.0
