"""Long-term memory: what was explored, where things were seen and what hurt, by level, in SQLite."""

import sqlite3
from pathlib import Path

import msgspec

from dca_nodes.errors import BadInput
from dca_nodes.files import refuse_if_newer
from dca_nodes.messages import Injury, Kind, Recollection, Thing, Vector

VERSION = 1
CELL = 64
MAX_LEVELS = 256
"""Past this many, the level entered longest ago is forgotten."""

# The first position met in a cell stands for the cell: unlike its centre, it is a place that can be reached.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS levels (id INTEGER PRIMARY KEY, name TEXT UNIQUE NOT NULL, entered INTEGER);
CREATE TABLE IF NOT EXISTS explored (
    level INTEGER REFERENCES levels ON DELETE CASCADE, cell INTEGER, x REAL, y REAL, z REAL,
    PRIMARY KEY (level, cell)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS things (
    level INTEGER REFERENCES levels ON DELETE CASCADE, cell INTEGER, x REAL, y REAL, z REAL,
    kind TEXT, name TEXT, slot INTEGER, PRIMARY KEY (level, cell, name)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS injuries (
    level INTEGER REFERENCES levels ON DELETE CASCADE, cell INTEGER, x REAL, y REAL, z REAL,
    amount INTEGER, deaths INTEGER, PRIMARY KEY (level, cell)) WITHOUT ROWID;
PRAGMA user_version = {VERSION};
COMMIT;
"""
_EXPLORE = "INSERT OR IGNORE INTO explored VALUES (?, ?, ?, ?, ?)"
_SEE = "INSERT OR IGNORE INTO things VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
_INJURE = "INSERT INTO injuries VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
_ADD_INJURY = _INJURE + "amount = amount + excluded.amount, deaths = deaths + excluded.deaths"
_MERGE_INJURY = _INJURE + "amount = max(amount, excluded.amount), deaths = max(deaths, excluded.deaths)"


def cell_of(position: Vector) -> int:
    x, y, z = position
    return (int(x // CELL) & 0xFFFF) << 32 | (int(y // CELL) & 0xFFFF) << 16 | int(z // CELL) & 0xFFFF


class LongTerm:
    """One memory file. Several processes may share it."""

    def __init__(self, path: Path) -> None:
        self._packed: dict[str, bytes] = {}
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(path, timeout=10)
            try:
                self._prepare(path)
            except BaseException:
                self._db.close()
                raise
        except (sqlite3.Error, OSError) as error:
            raise BadInput(
                f"cannot use {path} as memory: {error}; move it away or name another file"
            ) from None

    def _prepare(self, path: Path) -> None:
        version, tables = self._db.execute(
            "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
        ).fetchone()
        refuse_if_newer(path, version, VERSION)
        if version == 0 and tables:
            raise BadInput(f"{path} is some other program's database; name another file for memory")
        # With a write-ahead log, a commit waits for no disk and still survives a kill.
        self._db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA foreign_keys=ON;")
        self._db.execute("PRAGMA wal_autocheckpoint=128")  # Pages; by default the log grows to 4 MB.
        if version == 0:
            self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def commit(self, news: Recollection) -> None:
        """Add what has just happened."""
        self._write(news, _ADD_INJURY)

    def recall(self, level: str) -> Recollection:
        def rows(columns: str, table: str) -> sqlite3.Cursor:
            where = "level = (SELECT id FROM levels WHERE name = ?)"
            return self._db.execute(f"SELECT x, y, z{columns} FROM {table} WHERE {where}", (level,))

        return Recollection(
            level,
            explored=tuple(rows("", "explored")),
            things=tuple(
                Thing(-1 - index, Kind(kind), name, (x, y, z), slot=slot)
                for index, (x, y, z, kind, name, slot) in enumerate(rows(", kind, name, slot", "things"))
            ),
            injuries=tuple(
                Injury((x, y, z), amount, deaths)
                for x, y, z, amount, deaths in rows(", amount, deaths", "injuries")
            ),
        )

    def pack(self) -> list[bytes]:
        """Everything, to take to another host. Only levels that have changed are read again."""
        levels = [name for (name,) in self._db.execute("SELECT name FROM levels ORDER BY entered")]
        self._packed = {
            level: self._packed.get(level) or msgspec.msgpack.encode(self.recall(level)) for level in levels
        }
        return list(self._packed.values())

    def merge(self, packed: list[bytes]) -> None:
        """Add what `pack` gave. Merging what is already known changes nothing."""
        for level in packed:
            self._write(msgspec.msgpack.decode(level, type=Recollection), _MERGE_INJURY)

    def _write(self, news: Recollection, injure: str) -> None:
        self._packed.pop(news.level, None)
        with self._db as db:
            level = self._enter(news.level)

            def at(position: Vector) -> tuple[float, ...]:
                return level, cell_of(position), *position

            db.executemany(_EXPLORE, map(at, news.explored))
            db.executemany(_SEE, ((*at(it.position), it.kind.value, it.name, it.slot) for it in news.things))
            db.executemany(injure, ((*at(it.position), it.amount, it.deaths) for it in news.injuries))

    def _enter(self, name: str) -> int:
        (level,) = self._db.execute(
            "INSERT INTO levels (name, entered) VALUES (?, (SELECT ifnull(max(entered), 0) + 1 FROM levels))"
            " ON CONFLICT DO UPDATE SET entered = excluded.entered RETURNING id",
            (name,),
        ).fetchone()
        oldest = f"SELECT id FROM levels ORDER BY entered DESC LIMIT -1 OFFSET {MAX_LEVELS}"
        self._db.execute(f"DELETE FROM levels WHERE id IN ({oldest})")
        return int(level)
