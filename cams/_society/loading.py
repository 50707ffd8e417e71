"""From the name of an agent to its class: a registered name, `module:Class` or `file.py:Class`."""

import importlib.util
import os
import sys
import traceback
import types
from contextlib import suppress
from functools import cache
from pathlib import Path

from cams._agent import Agent
from cams._errors import SocietyError, unknown

_given: dict[str, type[Agent]] = {}


class AgentMissing(SocietyError):
    """The agent is not on this machine, though it may be on another."""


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
        return f"{resolved(where, folder)}:{name}"
    return where + colon + name


def resolved(path: str, folder: Path) -> Path:
    """A path that a user wrote, relative to `folder`."""
    try:
        return (folder / Path(path).expanduser()).resolve()
    except (RuntimeError, ValueError, OSError) as error:
        raise SocietyError(f"{path!r:.80} will not do as a path: {error}") from None


def file_of(reference: str) -> Path | None:
    where = reference.rpartition(":")[0]
    return Path(where) if where.lower().endswith(".py") else None


def is_file(path: Path) -> bool:
    """Unlike the method, this does not raise for a name that is too long or a folder that is shut."""
    return os.path.isfile(path)  # noqa: PTH113


@cache
def registered(group: str) -> dict[str, str]:
    from importlib.metadata import entry_points

    return {entry.name: entry.value for entry in entry_points(group=group)}


def load_agent(reference: str) -> type[Agent]:
    if reference in _given:
        return _given[reference]
    reference = _spelled_out(reference)
    where, _, name = reference.rpartition(":")
    module = _import(where, file_of(reference))
    found = getattr(module, name, None)
    if not _is_agent(found):
        agents_there = [key for key, value in vars(module).items() if _is_agent(value)]
        raise SocietyError(f"{where}: {unknown('agent class', name, agents_there)}")
    agent_class: type[Agent] = getattr(module, name)
    return agent_class


def source_of(reference: str) -> Path:
    """The file that defines an agent, found without running it."""
    reference = _spelled_out(reference)
    if file := file_of(reference):
        if not is_file(file):
            raise AgentMissing(f"there is no file {file}")
        return file
    with suppress(ImportError, ValueError):
        if (spec := importlib.util.find_spec(reference.rpartition(":")[0])) and spec.origin:
            return Path(spec.origin)
    raise AgentMissing(f"cannot find the file of {reference}")


def _spelled_out(reference: str) -> str:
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


def _import(where: str, file: Path | None) -> types.ModuleType:
    if file and not is_file(file):
        raise AgentMissing(f"there is no file {file}")
    try:
        return _run_file(file) if file else importlib.import_module(where)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{where}.".startswith(f"{error.name}."):
            raise AgentMissing(f"there is no module {where}; install it, or name a file.py") from None
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [
            frame for frame in frames if frame.filename != __file__ and "importlib" not in frame.filename
        ]
        trace = "".join(traceback.format_list(theirs) + traceback.format_exception_only(error))
        raise SocietyError(f"importing {where} failed:\n{trace.rstrip()}") from None


def _run_file(file: Path) -> types.ModuleType:
    """Import a file from its source: cached bytecode misses an edit made within the same second."""
    source = file.read_bytes()
    name = file.stem
    if name in sys.stdlib_module_names or getattr(sys.modules.get(name), "__file__", str(file)) != str(file):
        name = f"{name}@{file.parent}".replace(".", "_")
    known = sys.modules.get(name)
    if known and vars(known).get("__source__", source) == source:
        return known
    module = types.ModuleType(name)
    vars(module).update(__file__=str(file), __source__=source)
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))  # So that the file can import its neighbours.
    sys.modules[name] = module
    try:
        exec(compile(source, file, "exec"), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module
