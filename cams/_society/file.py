"""Society files: finding, reading and writing them."""

import os
import re
import tomllib
from importlib import resources
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from cams._errors import SocietyError, unknown
from cams._files import read_text
from cams._society.loading import reference_to, registered
from cams._society.model import Host, Node, Seconds, Society, parse_links
from cams._society.tables import convert, located

FORMAT = 1
SIZE_LIMIT = 1 << 20


class _Document(msgspec.Struct):
    version: int = FORMAT
    name: str = ""
    budget: Seconds = 0.08
    host_timeout: Seconds = 3.0
    links: list[str] = []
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
            table = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise SocietyError(f"this is not valid TOML: {error}") from None
        return _from_table(table, path)


def to_toml(society: Society) -> str:
    import tomli_w

    table = {
        "version": FORMAT,
        "name": society.name,
        "budget": society.budget,
        "host_timeout": society.host_timeout,
        "links": [f"{sender} -> {receiver}" for sender, receiver in society.links],
        "hosts": msgspec.to_builtins(society.hosts),
        "nodes": msgspec.to_builtins(society.nodes),
    }
    for node in table["nodes"].values():
        if "config" in node:
            node["config"] = {key: value for key, value in node["config"].items() if value is not None}
    return tomli_w.dumps({key: value for key, value in table.items() if value})


def _find(text: str) -> Path:
    path = Path(text).expanduser()
    if path.is_file() or path.suffix.lower() == ".toml" or os.sep in text:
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
    hosts = {name: _section("hosts", name, keys, Host) for name, keys in document.hosts.items()}
    nodes = {name: _section("nodes", name, keys, Node) for name, keys in document.nodes.items()}
    return Society(
        name=document.name or re.sub(r"\W+", "-", path.stem).strip("-")[:64] or "society",
        nodes={name: _anchored(node, path.parent) for name, node in nodes.items()},
        links=parse_links(document.links),
        budget=document.budget,
        hosts=hosts,
        host_timeout=document.host_timeout,
        source=str(path),
    )


def _section(group: str, name: str, keys: object, struct: type[msgspec.Struct]) -> Any:
    if not isinstance(keys, dict):
        raise SocietyError(f"{group}.{name}: this must be a table; write [{group}.{name}] with keys below it")
    with located(f"{group}.{name}."):
        return convert(keys, struct)


def _anchored(node: Node, folder: Path) -> Node:
    """Paths in a file are relative to that file."""
    command = [str((folder / word).resolve()) if word.startswith("./") else word for word in node.command]
    return replace(node, agent=reference_to(node.agent, folder), command=tuple(command))
