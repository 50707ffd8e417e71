"""Where an agent's own code is, and which files it is made of. Nothing here runs that code."""

import ast
import os
import sys
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

ROOT_MARK = "/./"
"""In a path, parts the folder that imports start from and the module below it."""
_PATH_CALLS = ("Path", "join", "joinpath", "with_name", "listdir", "scandir", "walk")


class Source(NamedTuple):
    file: Path
    root: Path
    """The folder that holds the outermost package, or else the file."""

    @classmethod
    def at(cls, where: str) -> "Source":
        file = Path(where)
        if ROOT_MARK in where:
            return cls(file, Path(where.partition(ROOT_MARK)[0] or "/"))
        if "." in file.stem:  # No import could name it.
            return cls(file, file.parent)
        root, levels = file.parent, max((level for level, _ in read_module(file).imports), default=0)
        while root.name and (levels > 0 or (root.name.isidentifier() and is_file(root / "__init__.py"))):
            root, levels = root.parent, levels - 1
        return cls(file, root)

    @classmethod
    def of_module(cls, module: str, root: Path) -> "Source | None":
        file = _file_of(root.joinpath(*module.split(".")))
        return cls(file, root) if file else None

    @property
    def where(self) -> str:
        """What `at` takes."""
        return f"{self.root}{ROOT_MARK}{self.file.relative_to(self.root)}"

    @property
    def parts(self) -> tuple[str, ...]:
        """Of the module's dotted name."""
        parts = self.file.relative_to(self.root).with_suffix("").parts
        return parts[:-1] if len(parts) > 1 and parts[-1] == "__init__" else parts

    def modules(self) -> list[Path]:
        """The file, and all that it imports from beside it, directly or not."""
        found = [self.file, *_along(self.root, self.parts)]
        for file in found:
            for level, parts in read_module(file).imports:
                starts = file.parents[level - 1 : level] if level else (self.root, self.file.parent)
                for start in starts:
                    beside = list(_along(start, parts))
                    if beside and (level or not is_installed(parts[0], start)):
                        found += [each for each in beside if each not in found]
        return list(dict.fromkeys(found))


class Module(NamedTuple):
    imports: tuple[tuple[int, tuple[str, ...]], ...] = ()
    """The number of leading dots, and the dotted name."""
    texts: frozenset[str] = frozenset()
    """Its string literals."""
    paths: frozenset[str] = frozenset()
    """Those of them that it uses as parts of a path."""


def read_module(file: Path) -> Module:
    """Empty for a file that cannot be read or parsed: importing it says why."""
    try:
        return _parse(file.read_bytes())
    except (OSError, SyntaxError, ValueError, RecursionError):
        return Module()


def is_file(path: Path) -> bool:
    """Unlike the method, this does not raise for a name that is too long or a folder that is shut."""
    return os.path.isfile(path)  # noqa: PTH113


def is_installed(name: str, folder: Path) -> bool:
    """Whether a top-level module in `folder` is Python's or a library's, and so not the user's own."""
    return name in sys.stdlib_module_names or name in _installed_names() or any(folder.glob("*.dist-info"))


@cache
def _installed_names() -> frozenset[str]:
    """Editable installs lie outside site-packages."""
    from importlib.metadata import distributions

    listings = (each.read_text("top_level.txt") or "" for each in distributions())
    return frozenset(name for listing in listings for name in listing.split())


@lru_cache(maxsize=1024)
def _parse(source: bytes) -> Module:
    imports: list[tuple[int, str]] = []
    texts, operands = set(), []
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names):
                imports += [(0, each.name) for each in names]
            case ast.ImportFrom(module, names, level):
                imports += [(level, f"{module or ''}.{each.name}".strip(".")) for each in names]
            case ast.Call(
                ast.Attribute(attr="import_module") | ast.Name("import_module"), [ast.Constant(str(name)), *_]
            ):
                imports.append((len(name) - len(name.lstrip(".")), name.lstrip(".")))
            case ast.Constant(str(text)):
                texts.add(text)
            case ast.BinOp(left, ast.Div(), right):
                operands += [left, right]
            case ast.Call(ast.Attribute(attr=name) | ast.Name(name), arguments) if name in _PATH_CALLS:
                operands += arguments
    dotted = tuple((level, tuple(name.split("."))) for level, name in imports)
    paths = {it.value for it in operands if isinstance(it, ast.Constant) and isinstance(it.value, str)}
    return Module(dotted, frozenset(texts), frozenset(paths))


def _along(folder: Path, parts: tuple[str, ...]) -> Iterator[Path]:
    """The files that importing a dotted name from `folder` would run."""
    for part in parts:
        folder /= part
        if file := _file_of(folder):
            yield file


def _file_of(path: Path) -> Path | None:
    return next(filter(is_file, [path / "__init__.py", Path(f"{path}.py")]), None)
