"""From the name of an agent to its class: a registered name, `module:Class` or `file.py:Class`."""

import importlib.util
import sys
import traceback
import types
from contextlib import suppress
from functools import cache
from pathlib import Path

from cams._agent import Agent
from cams._errors import SocietyError, explained, unknown
from cams._society import importing
from cams._society.sources import ROOT_MARK, Source, is_file, is_installed

_given: dict[str, type[Agent]] = {}


class AgentMissing(SocietyError):
    """The agent, or a library that it needs, is not on this machine, though it may be on another."""


class CodeMissing(AgentMissing):
    """The file or module that a reference names is not on this machine."""


def reference_to(agent: str | type[Agent], folder: Path) -> str:
    """A name for `agent` that means the same in any working directory."""
    if not isinstance(agent, str):
        # Another process knows the running script only by its file.
        script = agent.__module__ == "__main__" and getattr(sys.modules["__main__"], "__file__", None)
        reference = f"{Path(script).resolve() if script else agent.__module__}:{agent.__qualname__}"
        _given[reference] = agent  # A Runner can then use a class that cannot be imported.
        return reference
    where, colon, name = agent.strip().rpartition(":")
    if where.lower().endswith(".py"):
        is_spelled_out = where.startswith("/") and ROOT_MARK in where
        return f"{where if is_spelled_out else resolved(where, folder)}:{name}"
    if _is_dotted(where) and (source := Source.of_module(where, folder.resolve())):
        # A file's folder joins the path once it is imported, which says nothing of other processes.
        top = where.partition(".")[0]
        if importing.is_own(top) or not _is_importable(top):
            return f"{source.where}:{name}"
    return where + colon + name


def resolved(path: str, folder: Path) -> Path:
    """A path that a user wrote, relative to `folder`."""
    with explained(f"{path!r:.80} will not do as a path", RuntimeError, ValueError, OSError):
        return (folder / Path(path).expanduser()).resolve()


def file_of(reference: str) -> Path | None:
    where = reference.rpartition(":")[0]
    return Path(where) if where.lower().endswith(".py") else None


@cache
def registered(group: str) -> dict[str, str]:
    from importlib.metadata import entry_points

    return {entry.name: entry.value for entry in entry_points(group=group)}


def load_agent(reference: str) -> type[Agent]:
    if reference in _given:
        return _given[reference]
    reference = _full_reference(reference)
    where, _, name = reference.rpartition(":")
    module = _import(where)
    found: type[Agent] = getattr(module, name, Agent)
    if not _is_agent(found):
        agents_there = [key for key, value in vars(module).items() if _is_agent(value)]
        raise SocietyError(f"{where}: {unknown('agent class', name, agents_there)}")
    return found


def own_source(reference: str) -> Source | None:
    """Where an agent's code is, found without running it. None if it is installed, or is not here."""
    where = reference.rpartition(":")[0]
    if file := file_of(reference):
        return Source.at(where) if is_file(file) else None
    for folder in map(Path, sys.path) if _is_dotted(where) else ():
        if source := Source.of_module(where, folder.resolve()):
            return None if is_installed(source.parts[0], source.root) else source
    return None


def is_absent(reference: str) -> bool:
    """Whether it names a file or a module that this machine does not have."""
    where = reference.rpartition(":")[0]
    if file := file_of(reference):
        return not is_file(file)
    return _is_dotted(where) and not _is_importable(where.partition(".")[0])


def source_of(reference: str) -> Source:
    """Where an agent's code is, even if it is installed."""
    reference = _full_reference(reference)
    if source := own_source(reference):
        return source
    if file := file_of(reference):
        raise CodeMissing(f"there is no file {file}")
    with suppress(ImportError, ValueError):
        if (spec := importlib.util.find_spec(reference.rpartition(":")[0])) and spec.origin:
            return Source.at(spec.origin)
    raise AgentMissing(f"cannot find the file of {reference}")


def library_advice(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
        return f"the library {error.name} is not installed on this host, and libraries do not travel"
    return ""


def _is_dotted(where: str) -> bool:
    return all(part.isidentifier() for part in where.split("."))


def _is_importable(top: str) -> bool:
    return top in sys.modules or importlib.util.find_spec(top) is not None


def _full_reference(reference: str) -> str:
    if reference.lower().endswith(".py"):
        raise SocietyError(f"name the class as well as the file, as in {reference}:MyAgent")
    if ":" in reference:
        return reference
    agents = registered("cams.agents")
    if reference.lower() not in agents:
        raise AgentMissing(unknown("agent", reference, agents))
    return agents[reference.lower()]


def _is_agent(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Agent) and value is not Agent


def _import(where: str) -> types.ModuleType:
    file = file_of(f"{where}:")
    if file and not is_file(file):
        raise CodeMissing(f"there is no file {file}")
    try:
        return importing.import_source(Source.at(where)) if file else importlib.import_module(where)
    except (Exception, SystemExit) as error:
        absent = error.name if isinstance(error, ModuleNotFoundError) else None
        if absent and f"{where}.".startswith(f"{absent}."):
            raise CodeMissing(f"there is no module {where}; install it, or name a file.py") from None
        frames = traceback.extract_tb(error.__traceback__)
        ours = (__file__, importing.__file__)
        theirs = [each for each in frames if each.filename not in ours and "importlib" not in each.filename]
        trace = "".join(traceback.format_list(theirs) + traceback.format_exception_only(error)).rstrip()
        if advice := library_advice(error):
            raise AgentMissing(f"importing {file or where} failed:\n{trace}\n{advice}") from None
        raise SocietyError(f"importing {file or where} failed:\n{trace}") from None
