"""Turns what a society's nodes send into topics for pages. It serves live play and recordings alike."""

from collections.abc import Iterable
from typing import get_args

import cams
from dca_nodes import messages
from dca_nodes.console.topics import Mind, Notice, ScreenFrame, place_of
from dca_nodes.games.api import Entered, Game, Snapshot
from dca_nodes.messages import Died, Fired, Flagged, Heard, Hit, Hurt, IntentReport, Killed, Picked

_NOTICED = Picked | Hurt | Heard | Fired | Hit | Killed | Died | Flagged
SHOWN: tuple[type[cams.Message], ...] = (messages.Percept, *get_args(_NOTICED))
MIND: tuple[type[cams.Message], ...] = (messages.Situation, messages.Proposal, messages.Action, IntentReport)
MAX_ENDINGS_SHOWN = 5


class Display:
    def __init__(self, game: Game) -> None:
        self._game = game
        self._snapshot: Snapshot | None = None
        self._labels: dict[int | None, str] = {}
        self._unshown: messages.Percept | None = None
        self._situation: messages.Situation | None = None
        self._proposals: dict[str, tuple[int | None, messages.Proposal]] = {}
        self._notices: list[Notice] = []
        self._endings: list[IntentReport] = []

    def take(self, batch: Iterable[cams.Seen]) -> dict[str, object]:
        """The topics that these messages change. They have been through the game's spectator."""
        topics: dict[str, object] = {}
        decided = None
        for seen in batch:
            match seen.message:
                case Entered(name=name, title=title, data=data):
                    topics["place"] = place_of(self._game, title or name, data)
                case Snapshot() as snapshot:
                    self._snapshot = snapshot
                case messages.Percept() as now:
                    self._unshown = now
                case messages.Situation() as situation:
                    self._situation = situation
                case messages.Proposal() as proposal:
                    self._proposals[seen.node] = seen.tick, proposal
                case messages.Action() as action:
                    decided = action, seen.tick
                case IntentReport() as report:
                    topics["endings"] = self._endings = [*self._endings, report][-MAX_ENDINGS_SHOWN:]
                case event if isinstance(event, _NOTICED):
                    self._notice(event)
        if decided:
            topics["mind"] = self._mind(*decided)
        # The body and the percept node are heard over different links, so either may come first.
        unshown, newest = self._unshown, self._snapshot
        if unshown and newest and newest.episode == unshown.episode and newest.time >= unshown.time:
            topics |= self._show(unshown, newest)
        return topics

    def _show(self, now: messages.Percept, snapshot: Snapshot) -> dict[str, object]:
        self._unshown = None
        objects, flashes, slots = snapshot.scene({thing.id for thing in (*now.things, *now.friends)})
        weapons = tuple(self._game.weapons[it].name for it in slots if it < len(self._game.weapons))
        movers = tuple(snapshot.movers()) or now.movers
        shown = objects, movers, weapons, flashes, self._notices, now.flags, snapshot.board
        frame = ScreenFrame(now.episode, now.time, now.period, now.me, *shown)
        self._labels |= {it.id: it.label for it in objects if it.label}
        self._labels |= {it.id: it.name for it in snapshot.board.players} if snapshot.board else {}
        self._notices = []
        return {"frame": frame}

    def _notice(self, event: cams.Message) -> None:
        match event:
            case Picked(name=name):
                notice = Notice("picked", f"Picked up {name}")
            case Killed(victim=victim):
                notice = Notice("killed", f"Killed {self._labels.get(victim, 'an enemy')}")
            case Died():
                notice = Notice("died", "Died")
            case Flagged(team=team, what=what, player=player):
                by = f" by {self._labels[player]}" if player in self._labels else ""
                notice = Notice("flag", f"The {team} flag was {what}{by}")
            case Heard(sound=sound, position=position):
                notice = Notice(sound, position=position)
            case _:
                notice = Notice(type(event).__name__.lower())
        self._notices = [*self._notices[-31:], notice]

    def _mind(self, action: messages.Action, tick: int | None) -> Mind:
        # A proposal may be heard just after the action that it won, so those of the last tick count too.
        for node, (sent_at, _) in list(self._proposals.items()):
            if tick is not None and sent_at is not None and sent_at < tick - 1:
                del self._proposals[node]
        proposals = {node: proposal for node, (_, proposal) in self._proposals.items()}
        if (known := self._situation) is None:
            return Mind(action, proposals)
        return Mind(action, proposals, known.remembered, known.told, known.mates, known.flags)
