"""Replays of traces, and so of demos."""

import bisect
from collections.abc import Iterable, Sequence
from pathlib import Path

from dca_nodes.console.replay import Replay, Timeline
from dca_nodes.console.topics import Mind, Notice, Place, ScreenFrame, place_of
from dca_nodes.games.api import Game
from dca_nodes.games.registry import game_named
from dca_nodes.games.traces import Header, Trace
from dca_nodes.messages import Action, Player

_MOST_KILLS = 4
"""In one frame. A bigger rise in the score is a bonus, as for a capture."""


def replay_traces(
    path: Path, levels: Sequence[Trace], maps: Sequence[Path] = (), kind: str = "trace"
) -> Replay:
    """The levels of one file, one after another."""
    player = levels[0].header.player
    timeline = Timeline(path, player.name)
    for episode, trace in enumerate(levels):
        _add_level(timeline, episode, trace, maps)
    note = f"A {kind}'s kills are read from the player's score, so monsters do not count."
    return timeline.replay(f"A {kind} of {player.name} ({player.kind})", note)


def _add_level(timeline: Timeline, episode: int, trace: Trace, maps: Sequence[Path]) -> None:
    header, game, first = trace.header, game_named(trace.header.game), len(timeline.frames)
    place, weapons = _place(game, header, maps), tuple(weapon.name for weapon in game.weapons)
    for before, it in zip([*trace.frames[:1], *trace.frames], trace.frames, strict=False):
        notices = list(_notices(before.player, it.player))
        frame = ScreenFrame(
            episode, it.time, 1 / header.rate, it.player, it.objects, it.movers, weapons, (), notices
        )
        timeline.add({"place": place, "frame": frame, "mind": Mind(it.action or Action())})
    for touch in trace.touches:
        index = bisect.bisect_left(trace.frames, touch.time, key=lambda it: it.time)
        timeline.log(first + index, "game", f"Touched {touch.feature}")
    if end := trace.end:
        timeline.log(len(timeline.frames) - 1, "game", f"{end.verdict}, with {end.health} health")


def _notices(before: Player, now: Player) -> Iterable[Notice]:
    """A trace holds no events, so they are read from the player's state."""
    if (kills := now.score - before.score) <= _MOST_KILLS:
        yield from [Notice("killed", "Killed an enemy")] * kills
    if before.alive and not now.alive:
        yield Notice("died", "Died")


def _place(game: Game, header: Header, folders: Sequence[Path]) -> object:
    """A trace holds no map. One of the game's own is generated again, and any other is looked for."""
    if played := game.find_map(header.map_id, header.map, header.level, header.seed):
        return place_of(game, played.title, played.data)
    if data := game.search_map(header.map_id, header.map, folders):
        return place_of(game, header.map, data)
    fix = "Give its file, folder or archive to dca console --maps."
    return Place(header.map, problem=f"The map {header.map} is not here. {fix}")
