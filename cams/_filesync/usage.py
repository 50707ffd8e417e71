"""Which files a node uses: its code, the data that the code names, and the paths in its settings."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from cams._files import home
from cams._society.sources import Source, is_file, read_module

FILE_COUNT_LIMIT = 10_000


def code_files(source: Source, folder: Path) -> list[Path]:
    """The agent's package or else its imports, and the data that they name. `folder` is the working one."""
    modules = source.modules()
    files = list(modules)
    for module in modules:
        # A package that holds the working folder is a whole project, most of which is not the node's.
        is_package = module.name == "__init__.py" and source.root in module.parent.parents
        if is_package and not folder.is_relative_to(module.parent):
            files += files_under(module.parent)
    parsed = {module: read_module(module) for module in modules}
    texts = {text for each in parsed.values() for text in each.texts if not text.startswith(("/", "~"))}
    for module, each in parsed.items():
        folders = {module.parent, source.root, folder}
        files += filter(is_file, paths_named(each.texts & texts, folders))
        for path in paths_named(each.paths & texts, folders):
            files += list(filter(is_file, paths_named(texts, [path]))) or files_under(path)
    return [file for file in dict.fromkeys(files) if not is_hidden(file, [source.file.parent, folder])]


def paths_named(texts: Iterable[str], folders: Iterable[Path]) -> Iterator[Path]:
    """What exists of these texts, taken as paths. A folder that holds one of `folders` is no node's data."""
    folders = list(folders)
    for text in texts:
        for folder in folders:
            path = Path(os.path.normpath(folder / os.path.expanduser(text)))  # noqa: PTH111 - it never raises
            is_around = any(each.is_relative_to(path) for each in folders)
            if not is_around and os.path.exists(path):  # noqa: PTH110 - nor does this
                yield path


def files_under(path: Path) -> list[Path]:
    """A regular file, or those in a folder that are not hidden, up to one more than the limit."""

    def is_wanted(folder: Path) -> bool:
        is_environment = is_file(folder / "pyvenv.cfg")
        return not (folder.name.startswith(".") or folder.name == "__pycache__" or is_environment)

    def walk() -> Iterator[Path]:
        for folder, folders, names in os.walk(path):
            folders[:] = sorted(each for each in folders if is_wanted(Path(folder, each)))
            yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))

    return [path] if is_file(path) else list(islice(filter(is_file, walk()), FILE_COUNT_LIMIT + 1))


def is_hidden(path: Path, folders: Iterable[Path]) -> bool:
    """Also through a link. A project that itself lies in a hidden folder is not hidden for that."""
    around = {each for folder in folders for each in (folder, *folder.parents)}
    real = path.resolve()
    along = {path, *path.parents, real, *real.parents} - around
    return real.is_relative_to(home().resolve() / "keys") or any(each.name.startswith(".") for each in along)
