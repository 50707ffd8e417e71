"""Short-term memory: the last few seconds of percepts, sounds and sightings."""

import math

import msgspec

from dca_nodes.messages import Flagged, Moment, Sighting, Situation
from dca_nodes.messages.sensed import ENEMIES, ITEMS, Happening, Heard, Hurt, Killed, Percept, Spawned
from dca_nodes.nodes.memory.flags import Flags
from dca_nodes.nodes.memory.hearsay import MAX_SIGHTINGS, Hearsay

MAX_SOUNDS = 8
TOUCHING = 40.0


class ShortTerm(msgspec.Struct):
    episode: int | None = None
    trail: list[Moment] = []
    sightings: dict[int, Sighting] = {}
    """By thing id, the least recently seen first."""
    heard: list[Heard] = []
    last_hurt: Hurt | None = None
    hearsay: Hearsay = msgspec.field(default_factory=Hearsay)
    flags: Flags = msgspec.field(default_factory=Flags)

    def note(self, event: Happening) -> None:
        if isinstance(event, Heard):
            if not self.hearsay.explains(event):
                self.heard = [*self.heard, event][-MAX_SOUNDS:]
        elif isinstance(event, Hurt):
            self.last_hurt = event
        elif isinstance(event, Killed) and event.victim is not None:
            self.sightings.pop(event.victim, None)
            self.hearsay.note(event)
        elif isinstance(event, Flagged):
            self.flags.note(event)
        elif isinstance(event, Spawned):
            self.trail, self.last_hurt = [], None

    def situation(self, now: Percept, span: float, sighting_span: float) -> Situation:
        """Take in a percept, and forget what is older than the spans, in seconds."""
        if now.episode != self.episode:
            self.episode, self.trail, self.sightings = now.episode, [], {}
            self.hearsay, self.flags = Hearsay(self.hearsay.words), Flags()
            self.heard = [sound for sound in self.heard if sound.time <= now.time]
            if self.last_hurt and self.last_hurt.time > now.time:
                self.last_hurt = None
        since = now.time - span
        self.trail.append(Moment(now.time, now.me.position, now.me.yaw, now.me.health))
        while self.trail[0].time < since:
            del self.trail[0]
        self.heard = [sound for sound in self.heard if sound.time >= since]
        remembered = self._out_of_view(now, now.time - sighting_span)
        flags = self.flags.update(now, self.hearsay.update(now, now.time - sighting_span, TOUCHING))
        told, mates = tuple(self.hearsay.sightings.values()), tuple(self.hearsay.mates.values())
        return Situation(
            now, tuple(self.trail), remembered, tuple(self.heard), self.last_hurt, told, mates, flags
        )

    def _out_of_view(self, now: Percept, since: float) -> tuple[Sighting, ...]:
        for thing in (*now.things, *now.friends):  # An enemy may have changed sides.
            self.sightings.pop(thing.id, None)
        # What lay where the player now stands has been taken, or has left.
        remembered = [
            sighting
            for sighting in self.sightings.values()
            if sighting.time >= since and math.dist(sighting.thing.position, now.me.position) > TOUCHING
        ][-MAX_SIGHTINGS:]
        in_view = [Sighting(it, now.time) for it in now.things if it.kind in ITEMS or it.kind in ENEMIES]
        self.sightings = {sighting.thing.id: sighting for sighting in remembered + in_view}
        return tuple(remembered)
