"""Copies a node's files into the store, as they are now. It runs apart, since it may import the agent."""

import os
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

import msgspec

from cams._agent import STAYS_ON_HOST
from cams._errors import CamsError, SocietyError
from cams._filesync import store
from cams._filesync.store import Bundle, Entry, Manifest
from cams._filesync.usage import FILE_COUNT_LIMIT, code_files, files_under, is_hidden, paths_named
from cams._society.loading import load_agent, own_source
from cams._society.sources import Source
from cams._society.tables import fields_of, texts_in
from cams._wire.control import Fault, Packed, Packing
from cams._wire.packets import encode

SIZE_LIMIT = 256 << 20


def pack(packing: Packing) -> str:
    """The digest of the manifest, or nothing if the node has no files on this host."""
    folder, agent = Path.cwd(), packing.node.agent
    source = own_source(agent) if agent else None
    folders = [folder, *([source.file.parent, source.root] if source else [])]
    code = code_files(source, folder) if source else []
    if excess := _excess(code):
        raise SocietyError(f"its code and data are {excess}; move what it does not need out of its package")
    named: dict[str, tuple[Path, list[Path]]] = {}
    left, is_relative = {}, False
    for text, path in _paths_in(packing, folders):
        is_script = text in packing.node.command and path.suffix == ".py"
        files = code_files(Source.at(text), folder) if is_script else files_under(path)
        files = [file for file in files if not is_hidden(file, folders)]
        if is_hidden(path, folders):
            left[text] = (str(path), "it is hidden")
        elif excess := _excess({*code, *files, *(file for _, each in named.values() for file in each)}):
            left[text] = (str(path), f"with it the node's files are {excess}")
        elif text.startswith(("/", "~")):
            named[text] = (path, files)
        else:
            code, is_relative = code + files, True
    if not (code or named or left):
        return ""
    reference = f"{source.where}:{agent.rpartition(':')[2]}" if source else ""
    uses_folder = is_relative or any(file.suffix != ".py" and file.is_relative_to(folder) for file in code)
    bundles = {text: _bundle(str(path), files) for text, (path, files) in named.items()}
    manifest = Manifest(_bundle(reference, code), str(folder) if uses_folder else "", bundles, left)
    digest = store.put(encode(manifest))
    store.prune()
    return digest


def _paths_in(packing: Packing, folders: list[Path]) -> list[tuple[str, Path]]:
    found = {
        key: [(text, path) for text in texts_in(value) for path in {*paths_named([text], folders)}]
        for key, value in (packing.inherited | packing.node.config).items()
    }
    if packing.node.agent and any(found.values()):
        with suppress(CamsError):  # It may need a library that only its own host has.
            fields = fields_of(load_agent(packing.node.agent).Config)
            found = {key: found[key] for key in found.keys() & fields if not _stays(fields[key].type)}
    return sorted([*_in_command(packing), *(each for pairs in found.values() for each in pairs)])


def _in_command(packing: Packing) -> list[tuple[str, Path]]:
    """Not the interpreter, even if its environment lies beside the society file."""
    beside = Path(packing.beside).resolve()
    paths = [(word, Path(word)) for word in packing.node.command if packing.beside]
    found = [(word, path) for word, path in paths if path.is_relative_to(beside) and path.exists()]
    return [(word, path) for word, path in found if not (path.parent.parent / "pyvenv.cfg").exists()]


def _stays(annotation: Any) -> bool:
    return annotation is STAYS_ON_HOST or any(map(_stays, get_args(annotation)))


def _excess(files: Collection[Path]) -> str:
    if len(files) > FILE_COUNT_LIMIT:
        return f"more than the {FILE_COUNT_LIMIT:,} files that can travel"
    sizes = {file: file.stat().st_size for file in files}
    if sum(sizes.values()) <= SIZE_LIMIT:
        return ""
    largest = max(sizes, key=sizes.__getitem__)
    total = f"{sum(sizes.values()) >> 20:,} MiB (the largest is {largest})"
    return f"{total}, over the {SIZE_LIMIT >> 20} MiB that can travel"


def _bundle(path: str, files: list[Path]) -> Bundle:
    entries = {}
    for file in sorted(set(files)):
        content = file.read_bytes()
        entries[str(file)] = Entry(store.put(content), len(content), os.access(file, os.X_OK))
    return Bundle(path, entries)


def main() -> None:
    """Read a `Packing` from standard input, and write what was `Packed`."""
    answer = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # The agent may print when it is imported.
    packing = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=Packing)
    try:
        os.chdir(packing.folder or ".")
        packed = Packed(pack(packing))
    except CamsError as error:
        packed = Packed(fault=Fault(str(error), "input"))
    except OSError as error:
        packed = Packed(fault=Fault(f"{error.filename}: {error.strerror}"))
    with answer:
        answer.write(encode(packed))
    os._exit(0)
