"""Quake II as a `Game`."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from dca_nodes.errors import Failure
from dca_nodes.games.api import Ability, Game, Hosting, Mode, Remote, Session
from dca_nodes.games.checkup import Finding
from dca_nodes.games.maps import Floor, Map, Mesh
from dca_nodes.games.packages import no_fetching
from dca_nodes.games.quake2 import checkup, drawing, levels
from dca_nodes.games.quake2.catalogue import ARSENAL, PHYSIQUE
from dca_nodes.games.quake2.client import DEFAULT_PORT
from dca_nodes.games.quake2.demos.importing import traces_of
from dca_nodes.games.quake2.install import find_server
from dca_nodes.games.quake2.levels.ladder import numbered_title
from dca_nodes.games.quake2.map_features import find_features
from dca_nodes.games.quake2.maps import load_map, read_bsp
from dca_nodes.games.quake2.maps.fixtures import fixtures_of
from dca_nodes.games.quake2.maps.serving import explaining_limits
from dca_nodes.games.quake2.mapstore import MapStore
from dca_nodes.games.quake2.messages import level_id
from dca_nodes.games.quake2.percept import Perception
from dca_nodes.games.quake2.percept.teams import SKIN_TEAMS
from dca_nodes.games.quake2.protocol import FRAME_RATE, map_checksum
from dca_nodes.games.quake2.server import FORCE_RESPAWN, Server
from dca_nodes.games.quake2.spectator import Quake2Spectator
from dca_nodes.games.quake2.surveyor import Surveyor
from dca_nodes.games.sensors import read_sensors
from dca_nodes.games.serving import HELD_SERVER_SETTINGS
from dca_nodes.games.sight import Fittings, Sight
from dca_nodes.games.traces import Author, Trace
from dca_nodes.games.transcript import Transcript
from dca_nodes.messages import Percept
from dca_nodes.navigation import Box, Pose, Solids

_SKINS = ("grunt", "major", "cipher", "claymore", "flak", "howitzer", "nightops", "pointman")
_IN_THE_GAME = re.compile(r"^ *\d+ +-?\d+ +\d+ ", re.MULTILINE)
"""A line of the server's `status` with a ping, which a player who is still joining lacks."""


class _AnySession(Session):
    """On our own server or another's."""

    def side_settings(self, side: int) -> dict[str, object]:
        return {"skin": f"male/{_SKINS[side]}"}


class Quake2Session(_AnySession):
    def __init__(self, server: Server, hosting: Hosting | None = None) -> None:
        super().__init__(server.address, hosting.password if hosting else "", lockstep=server.lockstep)
        self.server, self._hosting = server, hosting
        if server.lockstep:
            self.settings |= HELD_SERVER_SETTINGS

    def check(self) -> None:
        self.server.check()

    def load(self, played: Map) -> None:
        with explaining_limits(played.name, played.data):
            self.server.load(played.name, played.data)

    def freeze(self, frozen: bool) -> None:
        self.server.command(f"paused {frozen:d}")  # The server heeds it only with one player.

    def renew(self, played: Map, hosting: Hosting) -> bool:
        has_same_rules = (
            self._hosting is not None
            and hosting._replace(seed=self._hosting.seed) == self._hosting
            and _is_deathmatch(played, hosting) == self.server.deathmatch
        )
        if not (hosting.lockstep and has_same_rules and self.server.has_map):
            return False
        try:
            self.server.step()  # It reads what the last players left unread.
        except Failure:
            return False
        self.server.seed = hosting.seed
        self.load(played)
        return True

    def step(self) -> None:
        self.server.step()

    def admitted(self) -> int:
        return len(_IN_THE_GAME.findall(self.server.command("status")))


def _is_deathmatch(played: Map, hosting: Hosting) -> bool:
    return played.deathmatch or hosting.players > 1 or hosting.mode == Mode.TEAMS


class Quake2(Game):
    title = "Quake II"
    rate, weapons, physique, port = FRAME_RATE, ARSENAL, PHYSIQUE, DEFAULT_PORT
    abilities = frozenset(
        {Ability.HOST, Ability.LOCKSTEP, Ability.DRAW, Ability.DEMOS, Ability.SHUFFLE, Ability.TEAMS}
    )
    arenas, levels = levels.ARENAS, levels.LEVEL_COUNT
    sides = _SKINS
    map_suffixes = (".bsp", ".pak", ".pkz")

    def install(self) -> str:
        return str(find_server())

    def check_installed(self) -> None:
        with no_fetching():
            self.install()

    @contextmanager
    def host(self, first: Map, hosting: Hosting) -> Iterator[Session]:
        with Server(
            deathmatch=_is_deathmatch(first, hosting),
            lockstep=hosting.lockstep,
            players=hosting.players,
            dmflags=FORCE_RESPAWN | (SKIN_TEAMS if hosting.mode == Mode.TEAMS else 0),
            password=hosting.password,
            bind=hosting.bind,
            port=hosting.port,
            seed=hosting.seed,
        ) as server:
            session = Quake2Session(server, hosting)
            session.load(first)
            yield session

    @contextmanager
    def connect(self, remote: Remote) -> Iterator[Session]:
        yield _AnySession(remote.address, remote.password)

    def spectator(self) -> Quake2Spectator:
        return Quake2Spectator()

    def read_map(self, source: str) -> Map:
        """An arena's name, `FILE.bsp` or `ARCHIVE:NAME` for a map in a .pak or .pkz."""
        if source not in self.arenas and (Path(source).is_file() or any(mark in source for mark in "./:")):
            (name, data), arena = load_map(source), None
        else:
            arena = levels.arena(source)
            name, data = arena.name, arena.bsp()
        bsp = read_bsp(data, source)
        deathmatch = arena is not None or not bsp.find("info_player_start")
        title, features = arena.title if arena else name, find_features(bsp, deathmatch)
        return Map(level_id(map_checksum(data)), name, title, data, deathmatch=deathmatch, features=features)

    def ladder_map(self, level: int, seed: int) -> Map:
        made = levels.ladder_level(level, seed)
        data, title = made.bsp(), numbered_title(made.name, made.title)
        terms = made.time_limit, False, tuple(made.features), tuple(made.transitions), level, seed
        return Map(level_id(map_checksum(data)), made.name, title, data, *terms)

    def mesh(self, data: bytes) -> Mesh:
        return drawing.mesh_of(data)

    def floors(self, data: bytes) -> Iterator[Floor]:
        return drawing.floors_of(read_bsp(data))

    def solids(self, data: bytes) -> tuple[Solids, Box]:
        bsp = read_bsp(data)
        return bsp.solids(), bsp.bounds()

    def prepare(self) -> None:
        Perception.prepare()
        Surveyor.prepare()

    def search_map(self, map_id: str, name: str, folders: Sequence[Path]) -> bytes | None:
        match = re.fullmatch(r"quake2-([0-9a-f]{8})", map_id)
        checksum = int.from_bytes(bytes.fromhex(match[1]), signed=True) if match else None
        return None if checksum is None else MapStore(folders).find(f"maps/{name}.bsp", checksum)

    def sensors(self, played: Map) -> Callable[[Percept], Percept]:
        bsp = read_bsp(played.data)
        geometry, fixtures = bsp.geometry(), Fittings(fixtures_of(bsp))

        def sense(now: Percept) -> Percept:
            geometry.place({mover.model: Pose(mover.offset, mover.angles) for mover in now.movers})
            ranges, above, drops, hazards, _ = read_sensors(geometry, now.me.position, now.me.yaw)
            seen = Sight(now.me, geometry).fixtures(fixtures)
            return replace(now, ranges=ranges, range_above=above, drops=drops, hazards=hazards, fixtures=seen)

        return sense

    def import_demo(self, path: Path, maps: Sequence[str], player: Author | None) -> Iterator[Trace]:
        return traces_of(self, path, maps, player)

    def export_levels(
        self, folder: Path, numbers: Sequence[int], seed: int, arenas: Sequence[str]
    ) -> Iterator[dict[str, Any]]:
        made = [(number, levels.ladder_level(number, seed)) for number in numbers]
        everything = [*made, *((None, levels.arena(name)) for name in arenas)]
        levels.export_textures(folder)
        for number, it in everything:
            about = {key: getattr(it, key) for key in ("name", "title", "ideas", "time_limit")}
            files = {role: str(path) for role, path in levels.export_level(it, folder).items()}
            yield {"level": number, **about, **files}

    def examine(self, remote: Remote, folders: Sequence[Path], transcript: Transcript) -> Iterator[Finding]:
        return checkup.examine(remote.address, remote.password, folders, transcript)

    replay = staticmethod(checkup.replay)
