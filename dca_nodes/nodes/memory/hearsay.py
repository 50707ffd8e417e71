"""What team-mates have told, put on the player's own clock."""

import math

import msgspec

from dca_nodes.messages import ENEMIES, Heard, Killed, Kind, KnownFlag, Mate, Percept, Sighting, Told

MAX_WORDS = 256
MAX_MATES = MAX_SIGHTINGS = 32
JUST_NOW, SAME_SPOT = 0.6, 200.0
AHEAD = 1.0
"""Seconds by which a team-mate's frames may come sooner. A word from further ahead is of another game."""


class Hearsay(msgspec.Struct):
    words: list[Told] = []
    """Those that came since the last percept."""
    mates: dict[str, Mate] = {}
    sightings: dict[int, Sighting] = {}
    witnessed: dict[int, float] = {}
    """By thing id, when the player itself last saw or killed it. An older word of it is no news."""

    def note(self, event: Told | Killed) -> None:
        if isinstance(event, Told):
            self.words = [*self.words, event][-MAX_WORDS:]
        elif event.victim is not None:
            self.witnessed[event.victim] = event.time

    def update(self, now: Percept, since: float, touching: float) -> list[KnownFlag]:
        """Take in the new words, and forget what is older than `since`. Returns the flags they tell of."""
        flags = self._take_words(now, since) if self.words else []
        self.witnessed = {number: time for number, time in self.witnessed.items() if time >= since}
        for thing in (*now.things, *now.friends):
            if thing.kind in ENEMIES or thing.kind is Kind.CORPSE:
                self.witnessed[thing.id] = now.time
        if not now.me.team:
            self.mates, self.sightings = {}, {}
            return flags
        mates = sorted(item for item in self.mates.items() if item[1].time >= since)
        self.mates = dict(mates[:MAX_MATES])
        ours = {now.me.id, *(mate.id for mate in self.mates.values())}
        news = [
            it
            for number, it in self.sightings.items()
            if it.time >= since
            and it.time > self.witnessed.get(number, -math.inf)
            and number not in ours
            and math.dist(it.thing.position, now.me.position) > touching
        ]
        news.sort(key=lambda it: (it.time, it.thing.id))
        self.sightings = {it.thing.id: it for it in news[-MAX_SIGHTINGS:]}
        return flags

    def explains(self, sound: Heard) -> bool:
        """Whether a team-mate has just said that it is where the sound came from."""
        return sound.sound != "explosion" and any(
            abs(mate.time - sound.time) < JUST_NOW and math.dist(mate.position, sound.position) < SAME_SPOT
            for mate in self.mates.values()
        )

    def _take_words(self, now: Percept, since: float) -> list[KnownFlag]:
        # Sorted, so that the order in which team-mates speak changes nothing.
        words = sorted((it for it in self.words if it.is_for(now)), key=lambda it: (it.clock, it.name))
        self.words, flags = [], list[KnownFlag]()
        for word in words:
            if now.clock is not None and -AHEAD <= (age := now.clock - word.clock) <= now.time - since:
                time = round(now.time - max(age, 0.0), 6)
                self._take(word, time)
                flags += [KnownFlag(flag, time, word.name) for flag in word.flags if flag.position]
        return flags

    def _take(self, word: Told, time: float) -> None:
        key = f"{word.name} {word.id}"
        if key not in self.mates or self.mates[key].time <= time:
            self.mates[key] = Mate(word.name, word.id, word.position, time, word.health, word.intent)
        for enemy in word.enemies:
            if enemy.id not in self.sightings or self.sightings[enemy.id].time < time:
                self.sightings[enemy.id] = Sighting(enemy, time, word.name)
