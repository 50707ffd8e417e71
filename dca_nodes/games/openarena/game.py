"""OpenArena as a `Game`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from dca_nodes.errors import BadInput, Failure
from dca_nodes.games.api import USUAL_SKILL, Ability, Game, Hosting, Mode, Remote, Scoreboard, Session, Tally
from dca_nodes.games.checkup import Finding
from dca_nodes.games.maps import Floor, Map, Mesh
from dca_nodes.games.openarena import checkup, drawing, maps, protocol
from dca_nodes.games.openarena.catalogue import ARSENAL, PHYSIQUE
from dca_nodes.games.openarena.client import DEFAULT_PORT
from dca_nodes.games.openarena.install import data_folder, find_server, served_folder
from dca_nodes.games.openarena.percept import Perception
from dca_nodes.games.openarena.server import SKILLS, TEAMS, Server
from dca_nodes.games.openarena.spectator import OpenArenaSpectator
from dca_nodes.games.openarena.surveyor import Surveyor
from dca_nodes.games.packages import no_fetching
from dca_nodes.games.serving import HELD_SERVER_SETTINGS
from dca_nodes.games.transcript import Transcript
from dca_nodes.navigation import Box, Solids


class _AnySession(Session):
    """On our own server or another's."""

    def side_settings(self, side: int) -> dict[str, object]:
        return {"team": TEAMS[side]}


class OpenArenaSession(_AnySession):
    def __init__(self, server: Server, password: str = "") -> None:
        super().__init__(server.address, password, lockstep=server.lockstep)
        self.server = server
        self._board, self._scorings = Scoreboard({}), -1
        if server.lockstep:
            self.settings |= HELD_SERVER_SETTINGS

    def check(self) -> None:
        self.server.check()

    def load(self, played: Map) -> None:
        self.server.load(played.name, Path(played.archive) if played.archive else None)
        if played.archive:
            self.settings["maps"] = [played.archive]

    def step(self) -> None:
        self.server.step()

    def admitted(self) -> int:
        players = self.server.log.players.values()
        return sum(it.has_entered and not it.is_bot and it.team != "spectator" for it in players)

    def add_bot(self, skill: int, side: int | None = None, name: str = "") -> None:
        self.server.add_bot(skill, "" if side is None else TEAMS[side], name)

    def add_bots(self, count: int) -> None:
        for _ in range(count):
            self.add_bot(USUAL_SKILL)

    def bot_scores(self) -> dict[str, tuple[int, int]]:
        return {it.name: (it.kills, it.deaths) for it in list(self.server.log.players.values()) if it.is_bot}

    def scoreboard(self) -> Scoreboard:
        log = self.server.log
        while self._scorings != log.scorings:  # Again, if something happened while we asked.
            self._scorings, scores = log.scorings, self.server.scores()
            players = {
                it.name: Tally(it.kills, it.deaths, it.suicides, scores.get(it.slot, 0))
                for it in list(log.players.values())
            }
            sides = () if self.server.mode == Mode.DEATHMATCH else TEAMS
            self._board = Scoreboard(players, tuple(log.team_scores[it] for it in sides))
        return self._board

    def log(self) -> str:
        return self.server.log_text()


class OpenArena(Game):
    title = "OpenArena"
    rate, weapons, physique, port = 1 / PHYSIQUE.period, ARSENAL, PHYSIQUE, DEFAULT_PORT
    abilities = frozenset(
        {
            Ability.HOST,
            Ability.LOCKSTEP,
            Ability.DRAW,
            Ability.DEMOS,
            Ability.BOTS,
            Ability.TEAMS,
            Ability.FLAGS,
        }
    )
    # A few of many: to list them all would need the data.
    arenas = ("aggressor", "oa_dm1", "oa_shouse", "q3dm6ish", "suspended", "am_lavaarena")
    flag_arenas = ("oa_ctf4ish", "oasago2", "ps37ctf")
    sides, skills = TEAMS, SKILLS
    map_suffixes = (".pk3",)

    def install(self) -> str:
        served_folder()
        return f"{find_server()}, with the maps in {data_folder()}"

    def check_installed(self) -> None:
        with no_fetching():
            self.install()

    def shipped_maps(self) -> list[str]:
        return list(dict.fromkeys((*super().shipped_maps(), *maps.shipped_maps())))

    @contextmanager
    def host(self, first: Map, hosting: Hosting) -> Iterator[Session]:
        with Server(**hosting._asdict()) as server:
            session = OpenArenaSession(server, hosting.password)
            session.load(first)
            yield session

    @contextmanager
    def connect(self, remote: Remote) -> Iterator[Session]:
        data_folder()  # Here its progress is seen, and no body is kept waiting.
        yield _AnySession(remote.address, remote.password)

    def spectator(self) -> OpenArenaSpectator:
        return OpenArenaSpectator()

    def read_map(self, source: str) -> Map:
        """A shipped map's name, `FILE.pk3` or `FILE.pk3:NAME`."""
        name, data, archive = maps.load_map(source)
        bsp = maps.read_bsp(data)
        return Map(
            maps.map_id(data),
            name,
            name,
            data,
            deathmatch=True,
            features=tuple(maps.features_of(bsp)),
            has_flags=bsp.has_flags,
            archive=str(archive.absolute()) if archive else "",
        )

    def mesh(self, data: bytes) -> Mesh:
        return drawing.mesh_of(data)

    def floors(self, data: bytes) -> Iterable[Floor]:
        return drawing.floors_of(data)

    def solids(self, data: bytes) -> tuple[Solids, Box]:
        bsp = maps.read_bsp(data)
        return bsp.solids(), bsp.bounds()

    def prepare(self) -> None:
        protocol.prepare()
        Perception.prepare()
        Surveyor.prepare()

    def find_map(
        self, map_id: str, name: str, level: int | None, seed: int | None, given: Sequence[Map] = ()
    ) -> Map | None:
        if found := next((it for it in given if it.id == map_id), None):
            return found
        return self.read_map(name) if self.search_map(map_id, name, ()) else None

    def search_map(self, map_id: str, name: str, folders: Sequence[Path]) -> bytes | None:
        with suppress(BadInput, Failure):
            if maps.map_id(data := maps.find_map(name, folders).bsp) == map_id:
                return data
        return None

    def examine(self, remote: Remote, folders: Sequence[Path], transcript: Transcript) -> Iterator[Finding]:
        return checkup.examine(remote.address, remote.password, folders, transcript)

    replay = staticmethod(checkup.replay)
