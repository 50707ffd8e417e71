"""A stand-in for a UT2004 server with the GameBots2004 mod, which cannot be installed for tests.

It follows the mod's protocol and shares no code with the client. Its physics and weapons are its own, and
far simpler than the game's. `python -m tests.gamebots_double` serves it on loopback.
"""

from tests.gamebots_double.server import GameBotsDouble

__all__ = ["GameBotsDouble"]
