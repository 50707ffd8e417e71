"""All the text that a client can send. A server in lockstep allows cheats, so there is no free command."""

import hashlib
import re

from dca_nodes.errors import BadInput
from dca_nodes.games.openarena.protocol.huffman import compress

PROTOCOL = 71
CONNECTIONLESS = b"\xff\xff\xff\xff"
MAX_NAME = 32
MAX_PASSWORD = 64
MAX_CHAT = 149
TEAMS = ("red", "blue")

_UNSAFE = re.compile(r'[^ -~]|[";%\\]')
# With `cg_delag`, as in the stock client, a server that allows for lag judges a shot by the frame it answers.
_SETTINGS = r"\rate\90000\snaps\20\model\sarge\headmodel\sarge\team_model\sarge\handicap\100\cg_delag\1"


def userinfo(name: str, password: str = "") -> str:
    """Raises BadInput for a name or password that the game cannot carry."""
    rule = 'ASCII letters, digits, spaces and signs other than " \\ ; %'
    if not name.strip() or len(name) > MAX_NAME or _UNSAFE.search(name):
        raise BadInput(f"{name[:60]!r} cannot be a player's name; use 1 to {MAX_NAME} {rule}")
    if len(password) > MAX_PASSWORD or _UNSAFE.search(password):
        raise BadInput(f"the game cannot carry that password; use up to {MAX_PASSWORD} {rule}")
    return f"\\name\\{name}{_SETTINGS}" + (f"\\password\\{password}" if password else "")


def connect_request(info: str, qport: int, challenge: int, protocol: int = PROTOCOL) -> bytes:
    guid = hashlib.sha256(f"cams-dca {qport}".encode()).hexdigest()[:32].upper()
    text = f'"{info}\\cl_guid\\{guid}\\protocol\\{protocol}\\qport\\{qport}\\challenge\\{challenge}"'
    return CONNECTIONLESS + b"connect " + compress(text.encode("ascii"))


def chat(text: str) -> str:
    """A server takes a line that starts with `!` as an administrator's command, so ours never does."""
    words = _UNSAFE.sub(" ", text[: 4 * MAX_CHAT].replace('"', "'").replace(";", ",")).lstrip(" !/")
    return f'say "{words[:MAX_CHAT]}"'


def join(team: str) -> str:
    """For `free` a server picks the side, if its game has sides."""
    return f"team {team if team in TEAMS else 'free'}"
