"""Commands that check, start and end a society."""

import math
import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import cams
from cams._cli import options
from cams.commands import choose_log_levels, parse_settings, printable


def run(
    society: options.SocietyFile,
    name: Annotated[str | None, Option(help="Run it under this name, with its own saved learning.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NODE.KEY=VALUE", help="Change a setting; may be repeated.")
    ] = None,
    seed: Annotated[
        int | None,
        Option(metavar="N", help="Fixes every node's self.random, and is added to settings named seed."),
    ] = None,
    log_levels: Annotated[
        str | None,
        Option("--log", metavar="[NODE=]LEVEL,...", help="debug, info (default), warning or error."),
    ] = None,
    seconds: options.Duration = None,
    record: Annotated[Path | None, Option(metavar="FILE", help="Record it from its first tick.")] = None,
    detach: Annotated[
        bool, Option("--detach", "-d", help="Return once it runs; `cams stop` ends it.")
    ] = False,
) -> None:
    """Start a society as processes, and show its log until Ctrl-C.

    Example: cams run reflex --set reflex.seed=7
    """
    from cams._logs import parse_levels
    from cams._runs import LogReader

    choose_log_levels(log_levels)
    caller = _detach() if detach else None
    with options.until_interrupted(), ExitStack() as stack:
        prepared = _prepared(society, name, settings)
        prepared = prepared if seed is None else prepared.with_seed(seed).with_seed_settings_raised(seed)
        for node in filter(None, parse_levels(log_levels or "")):
            prepared.node(node)
        live = stack.enter_context(cams.launch(prepared, paused=bool(record), strict=True))
        recorder = stack.enter_context(cams.Recorder(live.client, record)) if record else None
        if recorder:
            live.resume()
        print(f"{live.name} is running; `cams top` shows it and `cams stop` ends it", flush=True)
        told = _print_problems(live.client, set(live.warnings))
        if caller is not None:
            _release(caller)
        log, ask_at = LogReader(live.client.run), 0.0
        until = time.monotonic() + (math.inf if seconds is None else seconds)
        while (left := until - time.monotonic()) > 0:
            is_recording = recorder and recorder.record(min(left, 0.1))
            has_ended = live.wait(0 if is_recording else min(left, 0.1))
            for line in log.new_lines():
                print(printable(line), file=sys.stderr)
            if has_ended:
                break
            if time.monotonic() >= ask_at:
                told, ask_at = _print_problems(live.client, told), time.monotonic() + 1.0


def check(society: options.SocietyFile, as_json: options.AsJson = False) -> None:
    """Check a society in full without starting it, and show what each link carries.

    Example: cams check my-society.toml
    """
    from cams._society.checks import check as interfaces_of
    from cams._society.problems import installed_agents_sending, link_problems
    from cams._society.wiring import link_ports

    loaded = cams.load_society(society)
    interfaces = interfaces_of(loaded)
    problems = list(link_problems(loaded, interfaces, installed_agents_sending))
    warnings = [f"{loaded.source}: {each.text}" for each in problems]
    if any(each.is_failure for each in problems):
        raise cams.SocietyError("\n".join(warnings))
    for name in loaded.nodes.keys() - interfaces.keys():
        agent, host = loaded.nodes[name].agent, loaded.host_of(name)
        warnings.append(f"nodes.{name}.agent: {agent!r} cannot be loaded here, so {host} checks it")
    for warning in warnings:
        print(f"cams: {warning}", file=sys.stderr)
    ports = link_ports(loaded, interfaces)
    carried = {link: sorted({out.name for out, _ in ports.get(link, [])}) for link in loaded.links}
    if as_json:
        agents = {name: node.agent for name, node in loaded.nodes.items()}
        nodes = [{"name": name, "agent": agents[name], "host": loaded.host_of(name)} for name in agents]
        links = [{"sender": link[0], "receiver": link[1], "types": types} for link, types in carried.items()]
        options.print_json({"society": loaded.name, "nodes": nodes, "links": links})
        return
    print(f"{loaded.name} is sound: {len(loaded.nodes)} nodes, {1000 * loaded.budget:g} ms a tick")
    for (sender, receiver), types in carried.items():
        instead = "(idle)" if (sender, receiver) in ports else "(checked at launch, on the far host)"
        print(f"  {sender} -> {receiver}: {', '.join(types) or instead}")


def conform(
    agent: Annotated[str, Argument(help=options.AGENT_HELP)],
    settings: options.Settings = None,
    recording: Annotated[
        Path | None, Option(metavar="FILE", help="Also give it the messages in this recording.")
    ] = None,
) -> None:
    """Check that an agent's types can travel and that it restores what it saves.

    Example: cams conform dodge.py:Dodge --recording play.mcap
    """
    from cams._society.interface import input_types
    from cams._society.loading import load_agent, reference_to

    agent_class = load_agent(reference_to(agent, Path.cwd()))
    messages = cams.Recording(recording).messages(input_types(agent_class)) if recording else ()
    cams.check_agent(agent_class, messages, config=parse_settings(settings))
    print(f"{agent_class.__name__} conforms")


def stop(society: options.Which = None) -> None:
    """End the running society, and wait until its processes have gone and their state is saved.

    It exits with 1 if a node had failed for good, or if state was not saved.

    Example: cams stop --society reflex
    """
    client = cams.connect(society)
    client.stop(strict=True)
    print(f"{client.run.name} has stopped")


def _print_problems(client: "cams.Client", told: set[str]) -> set[str]:
    """A full disk keeps them out of the log. Returns all that have been told."""
    problems = [each.text for each in client.notices()]
    for problem in problems:
        if problem not in told:
            print(f"cams: {printable(problem)}", file=sys.stderr, flush=True)
    return told.union(problems)


def _detach() -> int:
    """Carry on in a child process. The parent exits at `_release`, or with the child's failure."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        os.close(reading)
        return writing
    os.close(writing)
    if os.read(reading, 1):
        os._exit(0)
    os._exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def _release(caller: int) -> None:
    os.setsid()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)
    os.write(caller, b"!")


def _prepared(source: str, name: str | None, settings: list[str] | None) -> "cams.Society":
    from cams._society.file import read_society

    society = read_society(source)
    for path, value in parse_settings(settings).items():
        node, dot, key = path.rpartition(".")
        if not dot:
            raise cams.SocietyError(f"--set {path}: name the node too, as in --set NODE.{path}=VALUE")
        society = society.edited(node, config=society.node(node).config | {key: value})
    return society.with_name(name or society.name)
