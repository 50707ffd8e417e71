"""A small game for the tests, which uses only the public API."""

import json
import struct
from contextlib import closing, contextmanager

import msgspec

from dca_nodes.errors import BadInput
from dca_nodes.games.api import (
    Ability,
    Agents,
    Batch,
    Entered,
    Floor,
    Game,
    Map,
    Mesh,
    Object,
    Scene,
    Session,
    Snapshot,
    Spectator,
)

from .agents import PHYSIQUE, WEAPONS, Layout, Level, View, things_of
from .server import RATE, Server

CORNERS = [(-316, -316), (-316, 316), (316, 316), (316, -316)]


def map_of(layout, **terms):
    return Map(layout.name, layout.name, layout.name.title(), msgspec.json.encode(layout), **terms)


class RinkSession(Session):
    def __init__(self, server, lockstep):
        super().__init__(server.address, lockstep=lockstep)
        self._server = server

    def load(self, played):
        self._server.load(json.loads(played.data))

    def step(self):
        self._server.step()

    def admitted(self):
        return len(self._server.skaters)


class RinkSpectator(Spectator):
    types = (Level, View)

    def read(self, message):
        def scene(seen):
            things = things_of(message)
            return Scene([Object(it.id, it.kind, it.name, it.position, seen=it.id in seen) for it in things])

        if isinstance(message, Level):
            played = map_of(message.layout)
            yield Entered(message.episode, played.id, played.name, played.title, played.data)
        elif isinstance(message, View):
            me = message.skaters[message.me]
            yield Snapshot(message.episode, message.time, me.health, me.health > 0, me.has_goal, scene)


class Rink(Game):
    title = "The rink"
    agents = Agents(*(f"rink.agents:{name}" for name in ("Body", "Perception", "Surveyor", "Effector")))
    rate, weapons, physique = RATE, WEAPONS, PHYSIQUE
    abilities = frozenset({Ability.HOST, Ability.LOCKSTEP, Ability.DRAW})
    arenas, levels = ("ice",), 2

    @contextmanager
    def host(self, first, hosting):
        with closing(Server(hosting.bind, hosting.port, hosting.lockstep)) as server:
            session = RinkSession(server, hosting.lockstep)
            session.load(first)
            yield session

    def spectator(self):
        return RinkSpectator()

    def read_map(self, source):
        if source not in self.arenas:
            raise BadInput(f"the rink has no map {source!r}; choose ice")
        return map_of(Layout(source), deathmatch=True)

    def ladder_map(self, level, seed):
        layout = Layout(f"puck-{level}-{seed}", (100.0 * level - 100, 0.0))
        return map_of(layout, time_limit=30, level=level, seed=seed)

    def mesh(self, data):
        fan = (CORNERS[it] for it in (0, 1, 2, 0, 2, 3))
        vertices = b"".join(struct.pack("<8f", x, y, 0, 0, 0, 1, 0, 0) for x, y in fan)
        return Mesh(vertices, [Batch(0, "ice", False, 0, 6)], {"ice": bytes((200, 230, 255)) * 16}, 4)

    def floors(self, data):
        return [Floor(0, "ground", CORNERS)]
