"""The talk node: tells team-mates what the player sees and means to do, and passes on what they tell."""

from collections import deque
from typing import Annotated

import msgspec

import cams
from dca_nodes.messages import Action, Intent, Percept, Told
from dca_nodes.nodes.memory.flags import placed
from dca_nodes.nodes.memory.hearsay import AHEAD

PERIOD = 0.2
"""Game seconds from one word to the next."""
MAX_DELAY = 10.0
"""By default, short-term memory keeps nothing that is older."""
_SLACK = 1e-3  # Game times are sums of periods, and so a little off.


class Talk(cams.Bridge):
    class Config(cams.Bridge.Config):
        delay: Annotated[float, msgspec.Meta(ge=0, le=MAX_DELAY)] = 0.0
        """Game seconds for which each word is held back before it is said."""

    config: Config
    outputs = (Told,)

    def start(self) -> None:
        self._now: Percept | None = None
        self._intent: Intent | None = None
        self._held: deque[tuple[float, Told]] = deque()
        self._next_at = 0.0
        self._has_warned = False

    @cams.on(Action)
    def note(self, action: Action) -> None:
        self._intent = action.intent

    @cams.on(Percept, needed=True)
    def tell(self, now: Percept) -> None:
        if self._now is None or self._now.episode != now.episode:
            self._held.clear()
            self._intent, self._next_at = None, now.time
        self._now, me = now, now.me
        if now.clock is None or not me.team:
            self.status = "silent: " + ("the game gives no clock" if me.team else "the player is in no team")
            return
        self.status = ""
        if now.time >= self._next_at - _SLACK:
            self._next_at = now.time + PERIOD
            away = (placed(flag, now) for flag in now.flags if flag.state != "home")
            word = Told(
                *(me.name, me.id, me.team, now.level, now.clock, me.position, me.velocity, me.health),
                enemies=tuple(now.enemies),
                flags=tuple(flag for flag in away if flag.position),
                intent=self._intent if me.alive else None,
            )
            self._held.append((now.time + self.config.delay, word))
        while self._held and now.time >= self._held[0][0] - _SLACK:
            self.say(self._held.popleft()[1])

    def hear(self, event: cams.Event) -> None:
        now = self._now
        if not (now and now.clock is not None and isinstance(event, Told) and event.is_for(now)):
            return
        if event.clock <= now.clock + AHEAD:
            self.emit(event)
        elif not self._has_warned:
            self._has_warned = True
            text = (
                "ignored words of %.40r, whose clock is %.1f s ahead; if this lasts, it is on another server"
            )
            self.log.warning(text, event.name, event.clock - now.clock)
