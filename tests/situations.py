"""Percepts made up for tests of one node's logic. Play is tested on the real server."""

from dca_nodes.messages import Percept, Player, Thing


def percept(time=0.0, position=(0.0, 0.0, 24.0), things=(), level="here", episode=1, **me):
    return Percept(level, episode, time, Player(position, **me), things=tuple(things))


def thing(kind, x, y=0.0, id=7, name="it", **more):
    return Thing(id, kind, name, (float(x), float(y), 24.0), **more)
