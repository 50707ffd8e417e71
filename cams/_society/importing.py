"""Importing a user's own file or package, as it is on disk now."""

import importlib
import importlib.util
import sys
from contextlib import suppress
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import ModuleType

from cams._society.sources import Source, is_file

_loaded: dict[Path, tuple[list[bytes], ModuleType]] = {}
"""By an agent's file: the text of its modules when it was imported."""
_owned: dict[str, Path] = {}
"""The top-level modules that were imported here, each with the folder that it is in."""
_added: set[Path] = set()


def import_source(source: Source) -> ModuleType:
    files = source.modules()
    texts = [file.read_bytes() for file in files]
    if known := _loaded.get(source.file):
        if known[0] == texts:
            return known[1]
        _forget(*(name for name, module in list(sys.modules.items()) if _file_of(module) in files))
    for file in files:
        _drop_stale_bytecode(file)
    for folder in (source.root, source.file.parent):  # So that the file can import its neighbours.
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
            _added.add(folder)
    importlib.invalidate_caches()
    top, *below = source.parts
    module = importlib.import_module(".".join([_import_top(source, top), *below]))
    _loaded[source.file] = (texts, module)
    return module


def is_own(name: str) -> bool:
    """Whether a top-level module can be found only because it lies beside one that was imported here."""
    return name in _owned or any(
        Source.of_module(name, folder) or (folder / name).is_dir() for folder in _added
    )


def _import_top(source: Source, top: str) -> str:
    """Import the outermost package, or the lone file, and return the name that it was given."""
    is_package = source.file.parent != source.root
    place = source.root / top if is_package else source.file
    name = top
    if is_package and _owned.get(name, source.root) != source.root:
        _forget(name)  # Another version of the same bot, whose modules must not mix with these.
    elif not top.isidentifier() or _place_of(name, is_package) not in (None, place):
        name = f"{top}@{source.root}".replace(".", "_")
    if name in sys.modules:
        return name
    file = place / "__init__.py" if is_package else place
    loader = SourceFileLoader(name, str(file)) if is_file(file) else None
    spec = ModuleSpec(name, loader, origin=str(file) if loader else None)
    spec.has_location = loader is not None
    spec.submodule_search_locations = [str(place)] if is_package else None
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    _owned[name] = source.root
    try:
        if loader:
            loader.exec_module(module)
    except BaseException:
        _forget(name)
        raise
    return name


def _place_of(name: str, is_package: bool) -> Path | None:
    """What this name already stands for. A user's module must not take the place of a library's."""
    if name in sys.stdlib_module_names:
        return Path(sys.prefix)
    if module := sys.modules.get(name):
        folder = next(iter(getattr(module, "__path__", ())), None)
        return Path(folder or _file_of(module) or sys.prefix).resolve()
    spec = importlib.util.find_spec(name) if is_package else None
    return Path(spec.origin).resolve().parent if spec and spec.origin else None


def _file_of(module: ModuleType) -> Path | None:
    file = getattr(module, "__dict__", {}).get("__file__")
    return Path(file) if isinstance(file, str) else None


def _forget(*names: str) -> None:
    for each in list(sys.modules):
        if any(each == name or each.startswith(f"{name}.") for name in names):
            del sys.modules[each]


def _drop_stale_bytecode(file: Path) -> None:
    """Python's own check misses an edit that is made within the same second."""
    with suppress(OSError):
        cached = Path(importlib.util.cache_from_source(str(file)))
        if cached.stat().st_mtime_ns <= file.stat().st_ctime_ns:
            cached.unlink()
