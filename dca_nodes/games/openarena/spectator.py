"""An OpenArena body's messages as neutral snapshots, with all that the server sent, seen or not."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

import cams
from dca_nodes.games.openarena.catalogue import PHYSIQUE
from dca_nodes.games.openarena.messages import ConfigStrings, Effects, Level, Occurrence, View
from dca_nodes.games.openarena.percept.entities import read_entities, top_of
from dca_nodes.games.openarena.percept.hearing import EXPLOSIONS
from dca_nodes.games.openarena.percept.roster import Roster
from dca_nodes.games.openarena.protocol import ConfigIndex, Event, Motion, Stat, parse_info
from dca_nodes.games.spectator import Board, Entered, Flash, Member, Scene, Snapshot, Spectator
from dca_nodes.games.traces import Object
from dca_nodes.messages import Kind

_FLASHES: dict[int, str] = {
    **dict.fromkeys(EXPLOSIONS, "explosion"),
    Event.BULLET_HIT_FLESH: "blood",
    Event.BULLET_HIT_WALL: "sparks",
    Event.RAIL_TRAIL: "sparks",
    Event.FIRE_WEAPON: "shot",
}
_SCORES = {"red": ConfigIndex.SCORE_1, "blue": ConfigIndex.SCORE_2}


class OpenArenaSpectator(Spectator):
    types = (Level, ConfigStrings, View, Effects)

    def __init__(self) -> None:
        self._roster, self._board = Roster({}), Board()
        self._occurrences: Sequence[Occurrence] = ()

    def read(self, message: cams.Message) -> Iterator[Entered | Snapshot]:
        match message:
            case View(episode, time, frame) if episode == self._episode:
                scene, self._occurrences = partial(_scene, message, self._roster, self._occurrences), ()
                health = frame.player.stats[Stat.HEALTH]
                is_alive = health > 0 and frame.player.motion != Motion.DEAD
                state = episode, time, health, is_alive, False
                yield Snapshot(*state, scene, lambda: read_entities(frame)[1], self._board)
            case Level():
                self._episode = message.episode
                yield Entered(message.episode, message.id, message.name, message.name, message.bsp)
            case ConfigStrings(configstrings):
                self._roster = Roster(configstrings)
                self._board = _board(configstrings, self._roster)
            case Effects():
                self._occurrences = message.occurrences


def _board(configstrings: Mapping[int, str], roster: Roster) -> Board:
    players = tuple(Member(client, *entry) for client, entry in roster.items())
    places, scores = None, {}
    with suppress(KeyError, ValueError):  # Another's server may say anything.
        if any(it.team for it in players):  # Without sides, these are the scores of the two best players.
            scores = {side: int(configstrings[index][:9]) for side, index in _SCORES.items()}
        places = int(parse_info(configstrings[ConfigIndex.SERVER_INFO])["sv_maxclients"][:9])
    return Board(players, scores, places)


def _scene(view: View, roster: Roster, occurrences: Sequence[Occurrence], seen: set[int]) -> Scene:
    objects = []
    for number, known in read_entities(view.frame)[0].items():
        kind, name, centre, state = known.kind, known.name, known.centre, known.state
        is_player = kind is Kind.PLAYER
        label, crouched = (
            roster[number].name if is_player else "",
            is_player and top_of(state) < PHYSIQUE.head,
        )
        shown = f"{name} flag" if kind is Kind.GOAL else name
        team = roster[number].team if is_player else ""
        yaw = state.apos.base[1]
        objects.append(
            Object(number, kind, shown, centre, yaw, state.legs, number in seen, label, crouched, team)
        )
    others = (it for it in occurrences if it.event in _FLASHES and it.entity != view.frame.player.client)
    return Scene(objects, [Flash(_FLASHES[it.event], it.position) for it in others])
