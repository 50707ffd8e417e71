"""The processes between a bootstrap and its nodes. None of them ever has a ZeroMQ context.

    bootstrap -> zygote -> spawner -> node -> the node's own children

The zygote has imported cams and libraries, but no agent, so what it forks loads code as it is on disk now.
A spawner has imported one agent, so a restart costs one fork however heavy that agent's imports are.
Each of them dies with its parent, and the spawner takes the node's whole process group with it.
"""

import ctypes
import gc
import importlib
import logging
import os
import signal
import socket
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import NoReturn

import msgspec

from cams._filesync.unpacking import relocated
from cams._node.birth import enter_folder, load_and_prepare
from cams._node.breakpoints import pass_over_breakpoints
from cams._node.faults import fault_from
from cams._node.process import run_node
from cams._society.loading import registered
from cams._wire.control import AGENT_NAME_BYTES, ATTENTION, Birth, Exited, Spawned, SpawnerStarted
from cams._wire.packets import encode

_SET_PARENT_DEATH_SIGNAL = 1
_SET_NAME = 15
_prctl = ctypes.CDLL(None).prctl


def main() -> None:
    """Fork a spawner for each pair of descriptors that arrives on standard input, until that closes."""
    import importlib.metadata  # noqa: F401  Every spawner needs it, and they can share one copy.

    requests = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with suppress(ConnectionError):
        while (request := socket.recv_fds(requests, AGENT_NAME_BYTES, 2))[1]:
            agent, descriptors = request[:2]
            _preload(agent.decode(errors="replace"))
            gc.freeze()  # The collector would otherwise write to, and so copy, every shared page.
            _fork(partial(_run_spawner, requests, *descriptors), signal.SIGTERM)
            for descriptor in descriptors:
                os.close(descriptor)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.killpg(0, signal.SIGTERM)
    with suppress(ChildProcessError):
        os.wait()
    os._exit(0)


def _preload(agent: str) -> None:
    """Import what an agent's package says it needs, once for all spawners."""
    with suppress(Exception):  # The spawner meets the same error, and can report it.
        if ":" not in agent and (module := registered("cams.preloads").get(agent)):
            importlib.import_module(module)


def _run_spawner(requests: socket.socket, channel_descriptor: int, output: int) -> int:
    requests.close()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.close(output)
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    channel = Connection(channel_descriptor)
    run = None
    with suppress(EOFError, ConnectionError):
        channel.send_bytes(encode(SpawnerStarted(os.getpid())))
        while True:
            birth = msgspec.msgpack.decode(channel.recv_bytes(), type=Birth)
            _prctl(_SET_NAME, f"keep:{birth.name}".encode())
            try:
                run = run or _load(birth)
            except Exception as error:
                channel.send_bytes(encode(Exited(1, fault_from(error))))
                continue
            gc.freeze()
            channel.send_bytes(encode(Exited(_spawn_and_wait(run, birth, channel))))
    return 0


def _load(birth: Birth) -> Callable[[Birth], int]:
    if birth.name == ATTENTION:
        from cams._attention.process import run_attention

        return run_attention
    if birth.node.command:
        return partial(_run_program, paths=enter_folder(birth))
    pass_over_breakpoints(birth.name)
    return partial(run_node, prepared=load_and_prepare(birth))


def _spawn_and_wait(run: Callable[[Birth], int], birth: Birth, channel: Connection) -> int:
    """Fork one process of the node, and wait for its end."""

    def run_child() -> int:
        os.setpgid(0, 0)
        # Sent by the parent, this could come after the node's first reports.
        channel.send_bytes(encode(Spawned(os.getpid())))
        channel.close()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
        _prctl(_SET_NAME, f"cams:{birth.name}".encode())
        return run(birth)

    def kill_group() -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)

    def exit_with_child(*_: object) -> None:
        kill_group()
        os.waitpid(pid, 0)
        os._exit(0)

    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    pid = _fork(run_child, signal.SIGKILL)
    with suppress(PermissionError, ProcessLookupError):  # The child may have been quicker.
        os.setpgid(pid, pid)
    signal.signal(signal.SIGTERM, exit_with_child)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    try:
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)  # Unreaped, its number cannot be reused.
    finally:
        kill_group()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _run_program(birth: Birth, paths: dict[str, str]) -> NoReturn:
    command, config = relocated([birth.node.command, birth.node.config], paths)
    birth.node = msgspec.structs.replace(birth.node, command=tuple(command), config=config)
    environment = os.environ | {"CAMS_BIRTH": msgspec.json.encode(birth).decode()}
    os.execvpe(birth.node.command[0], list(birth.node.command), environment)


def _fork(child: Callable[[], int], on_parent_death: signal.Signals) -> int:
    parent = os.getpid()
    if pid := os.fork():
        return pid
    code = 1
    try:
        _prctl(_SET_PARENT_DEATH_SIGNAL, int(on_parent_death))
        if os.getppid() == parent:
            code = child()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)
