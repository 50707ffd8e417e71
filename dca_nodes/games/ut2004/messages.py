"""What passes between the UT2004 body and the agents that translate for it."""

import cams
from dca_nodes.games.ut2004.protocol import records
from dca_nodes.games.ut2004.protocol.commands import Command
from dca_nodes.games.ut2004.protocol.happenings import Batch, Welcome

EventRecord = (
    records.Spawn
    | records.Pickup
    | records.DamageTaken
    | records.DamageDealt
    | records.OwnDeath
    | records.OtherDeath
    | records.Volume
    | records.Noise
    | records.PickupNoise
)


@cams.stable_id("Match")
class MatchInfo(cams.Retained):
    """The match that the bot is in."""

    episode: int
    bot_id: str
    welcome: Welcome

    @property
    def id(self) -> str:
        """The neutral `Percept.level`."""
        return f"ut2004-{self.welcome.game.level.lower()}"


@cams.stable_id("Glimpse")
class Observation(cams.Message):
    """One batch. No batch comes for a death, so that repeats the last one, with `alive` false."""

    episode: int
    time: float
    period: float
    batch: Batch
    alive: bool
    weapon: int | None
    shots: tuple[int, ...]
    score: int


@cams.stable_id("News")
class Events(cams.Event):
    """The events that came before the next `Observation`."""

    episode: int
    signs: tuple[EventRecord, ...]  # the name that recordings have


class Orders(cams.Message):
    """All of one tick's commands, and the slot of a weapon to draw."""

    commands: tuple[Command, ...]
    slot: int | None = None
