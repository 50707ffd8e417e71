"""Which entities each type of game has."""

from dca_nodes.games.bsp.entities import BspEntity

FREE_FOR_ALL, SINGLE_PLAYER, TEAMS, CAPTURE_THE_FLAG = 0, 2, 3, 4
FLAGS = {"red": "team_CTF_redflag", "blue": "team_CTF_blueflag"}
SPAWNS = ("info_player_deathmatch", "info_player_start")
TEAM_SPAWNS = ("team_CTF_redplayer", "team_CTF_blueplayer", "team_CTF_redspawn", "team_CTF_bluespawn")

_NAMES = (
    *("ffa", "tournament", "single", "team", "ctf", "oneflag", "obelisk", "harvester", "elimination"),
    *("ctf", "lms", "dd", "dom"),
)
_LAST_MAN_STANDING = 10


def has_teams(game_type: int) -> bool:
    return game_type >= TEAMS and game_type != _LAST_MAN_STANDING


def is_spawned(entity: BspEntity, game_type: int) -> bool:
    refusals = ["notq3a", "notteam" if has_teams(game_type) else "notfree"]
    refusals += ["notsingle"] * (game_type == SINGLE_PLAYER)
    if any(int(entity.number(key)) for key in refusals):
        return entity.classname == "worldspawn"
    if not 0 <= game_type < len(_NAMES):
        return True
    name = _NAMES[game_type]  # The game looks for it anywhere in the text.
    return name in entity.get("gametype", name) and name not in entity.get("!gametype", "")
