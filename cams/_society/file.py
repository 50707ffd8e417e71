"""Society files: finding, reading and writing them."""

import os
import re
import tomllib
from importlib import resources
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from cams._errors import SocietyError, unknown
from cams._files import read_text
from cams._society.checks import check_link_count
from cams._society.loading import reference_to, registered, resolved
from cams._society.model import Host, Node, Seconds, Seed, parse_links, steps_of
from cams._society.society import Society
from cams._society.sources import is_file
from cams._society.tables import convert, located

FORMAT = 1
SIZE_LIMIT = 1 << 20
KEY_PARTS_LIMIT = 32

# tomllib takes time and memory by the square of a dotted key's length.
_KEY_PART = r"""\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_LONG_KEY = re.compile(f"(?:{_KEY_PART}){{{KEY_PARTS_LIMIT}}}")


class _Document(msgspec.Struct):
    version: int = FORMAT
    name: str = ""
    budget: Seconds = 0.08
    host_timeout: Seconds = 3.0
    seed: Seed = 0
    links: list[str] = []
    idle: list[str] = []
    nodes: dict[str, Any] = {}
    hosts: dict[str, Any] = {}


def shipped_societies() -> dict[str, Path]:
    """The files of the societies that installed packages offer, by name."""
    folders = [Path(str(resources.files(package))) for package in registered("cams.societies").values()]
    return {file.stem: file for folder in folders for file in sorted(folder.glob("*.toml"))}


def load_society(name_or_path: str | os.PathLike[str]) -> Society:
    """Read a shipped society or a TOML file, and check it in full. Raises `SocietyError`."""
    return read_society(name_or_path).checked()


def read_society(name_or_path: str | os.PathLike[str]) -> Society:
    """`load_society` without importing any agent."""
    path = _find(os.fspath(name_or_path))
    text = read_text(path, SIZE_LIMIT, "society file")
    with located(f"{path}: "):
        try:
            return _from_table(_parse(text), path)
        except (ValueError, RecursionError):  # From quoting such a value in an error.
            raise SocietyError("a value is too long or nested too deeply; simplify it") from None


def to_toml(society: Society) -> str:
    import tomli_w

    table = {
        "version": FORMAT,
        "name": society.name,
        "budget": society.budget,
        "host_timeout": society.host_timeout,
        "seed": society.seed,
        "links": society.spelled_links(),
        "idle": [f"{sender} -> {receiver}" for sender, receiver in society.idle],
        "hosts": msgspec.to_builtins(society.hosts),
        "nodes": msgspec.to_builtins(society.nodes),
    }
    for node in table["nodes"].values():
        if "config" in node:
            node["config"] = {key: value for key, value in node["config"].items() if value is not None}
    return tomli_w.dumps({key: value for key, value in table.items() if value})


def _parse(text: str) -> dict[str, Any]:
    if key := _LONG_KEY.search(text):
        raise SocietyError(f"the key at {key[0]!r:.40} has over {KEY_PARTS_LIMIT} parts; nest it less deeply")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        # The quoted line shows what an editor hides, such as a no-break space.
        place = re.search(r"\(at line (\d+), column \d+\)$", str(error))
        line = ": " + ascii(text.split("\n")[int(place[1]) - 1])[:100] if place else ""
        raise SocietyError(f"this is not valid TOML: {error}{line}") from None


def _find(text: str) -> Path:
    path = Path(os.path.expanduser(text))  # noqa: PTH111 - the method raises for a name such as ~old.toml
    if is_file(path) or path.suffix.lower() == ".toml" or os.sep in text:
        return path
    shipped = shipped_societies()
    if text.lower() not in shipped:
        raise SocietyError(f"{unknown('society', text, shipped)} (or give the path of a .toml file)")
    return shipped[text.lower()]


def _from_table(table: dict[str, Any], path: Path) -> Society:
    version = table.get("version")
    if isinstance(version, int) and version > FORMAT:
        raise SocietyError(f"version: this cams reads version {FORMAT}, not {version}; upgrade it")
    document = convert(table, _Document)
    check_link_count(sum(map(_links_in, document.links + document.idle)))
    hosts = {name: _section("hosts", name, keys, Host) for name, keys in document.hosts.items()}
    nodes = {name: _section("nodes", name, keys, Node) for name, keys in document.nodes.items()}
    return Society(
        name=document.name or re.sub(r"\W+", "-", path.stem).strip("-")[:64] or "society",
        nodes={name: _with_absolute_paths(node, path.parent) for name, node in nodes.items()},
        budget=document.budget,
        hosts=hosts,
        host_timeout=document.host_timeout,
        source=str(path),
        idle=parse_links(document.idle),
        seed=document.seed,
    ).linked(document.links)


def _links_in(chain: str) -> int:
    """Counted before they are made, since a short chain of wide steps stands for very many."""
    widths = [step.count(",") + 1 for step in steps_of(chain)]
    return sum(senders * receivers for senders, receivers in pairwise(widths))


def _section(group: str, name: str, keys: object, struct: type[msgspec.Struct]) -> Any:
    if not isinstance(keys, dict):
        raise SocietyError(f"{group}.{name}: this must be a table; write [{group}.{name}] with keys below it")
    with located(f"{group}.{name}."):
        return convert(keys, struct)


def _with_absolute_paths(node: Node, folder: Path) -> Node:
    """Paths in a file are relative to that file."""
    command = [str(resolved(word, folder)) if word.startswith("./") else word for word in node.command]
    return replace(node, agent=reference_to(node.agent, folder), command=tuple(command))
