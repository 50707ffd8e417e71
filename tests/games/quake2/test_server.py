"""Running the real server: lockstep, its failures, and that it never outlives its owner."""

import math
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from dca_nodes.errors import BadInput, Failure
from dca_nodes.games.quake2.client import Client
from dca_nodes.games.quake2.console import ServerConsole
from dca_nodes.games.quake2.install import find_server
from dca_nodes.games.quake2.process import ServerProcess
from dca_nodes.games.quake2.protocol import Frame, LevelEntered, Move
from dca_nodes.games.quake2.server import Server
from tests.dca_support import needs_ipv6
from tests.quake2_support import drive_until, hall, joined, next_frame, of_type, play


def wait_until(condition):
    give_up_at = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < give_up_at
        time.sleep(0.005)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE or not process.is_running()
    except psutil.NoSuchProcess:
        return True


def test_a_step_is_one_frame_with_every_players_move(serve):
    server = serve(hall(), deathmatch=True, players=8)
    clients = [Client(server.address, f"bot{number}") for number in range(8)]
    server.join(*clients)
    for step in range(120):
        if step == 60:
            assert clients[0].poll(0.4) == []  # four frames' worth of thought
        for number, client in enumerate(clients):
            client.move(Move(yaw=step + number))
        server.step()
        for number, client in enumerate(clients):
            (frame,) = of_type(Frame, next_frame(client))
            assert frame.number == server.frames
            assert frame.player.dead or frame.player.view_angles[1] == pytest.approx(step + number, abs=0.01)
    assert not all(client.frame.player.dead for client in clients)
    for client in clients:
        client.close()


def test_steps_in_a_row_are_counted_exactly(serve):
    server = serve(hall())
    for _ in range(300):
        server.step()
    with joined(server) as client:
        assert client.frame.number == server.frames > 300


def test_a_lost_hold_is_sent_again_and_reported(serve, caplog):
    server = serve(hall())
    server._queue_hold = lambda: delattr(server, "_queue_hold")  # does nothing, once
    server.step()
    assert f"ran {server.frames} frames in one step" in caplog.text
    with joined(server) as client:
        assert play(server, client)[-1].number == server.frames


def test_a_step_that_ctrl_c_cuts_short_does_not_pass_for_the_next(serve):
    def interrupt(_):
        del server._console.read_line
        raise KeyboardInterrupt

    server = serve(hall())
    with joined(server) as client:
        before, server._console.read_line = client.frame.number, interrupt
        with pytest.raises(KeyboardInterrupt):
            server.step()
        next_frame(client)
        server.step()
        assert of_type(Frame, next_frame(client))[-1].number == before + 2
        assert server._console.read_line(0) is None, "a step's output was left for the next"


def test_the_same_moves_give_the_same_fight(serve):
    def fight(server):
        with joined(server) as client:
            return of_type(Frame, play(server, client, Move(yaw=10, side=40, attack=True), frames=80))

    bsp = hall(monster="enforcer")
    server = serve(bsp)
    first = fight(server)
    server.load("again", bsp)
    assert fight(server) == first == fight(serve(bsp))
    assert first[-1].player.health < 100


def test_loading_resets_the_player_even_under_the_same_name(serve):
    server = serve(hall("shotgun"))
    with joined(server) as client:
        play(server, client, Move(forward=300), frames=8)
        assert "Shotgun" in client.inventory
        server.load("test", hall("cd"))
        assert of_type(LevelEntered, server.join(client)[0])[0].bsp == hall("cd")
        play(server, client, frames=2)
        assert (client.inventory, client.frame.player.origin[:2]) == ({"Blaster": 1}, (0, 0))


def test_a_player_who_never_moves_is_kept_and_heard(serve):
    server = serve(hall(), deathmatch=True, players=2, cheats=True)
    with joined(server) as client:
        server.command("timeout 2")
        client.command("give railgun")
        for _ in range(50):
            server.step()
            next_frame(client)
        assert "Railgun" in client.inventory


def test_real_time_runs_by_itself_and_is_not_blocked_by_its_output(serve):
    server = serve(hall(), lockstep=False)
    with joined(server) as client:
        server.command("developer 1")
        for _ in range(3000):  # each makes the server print a line
            client.command("info")
        frames = of_type(Frame, drive_until(server, client, lambda seen: len(of_type(Frame, seen)) >= 20))
    assert [frame.number - frames[0].number for frame in frames] == list(range(len(frames)))
    with pytest.raises(RuntimeError, match="needs a server in lockstep"):
        server.step()


def test_it_is_private_and_unprivileged(serve):
    server = serve(hall(), password="hush")
    process = psutil.Process(server.pid)
    assert 0 not in (*process.uids(), *process.gids())
    assert {connection.laddr.ip for connection in process.net_connections()} == {"127.0.0.1"}
    assert '"public" is "0"' in server.command("public")
    assert "hush" not in " ".join(process.cmdline())


@needs_ipv6
def test_lockstep_works_over_ipv6(serve):
    server = serve(hall(), bind="::1")
    with joined(server) as client:
        assert play(server, client)[-1].number == server.frames
    assert {connection.laddr.ip for connection in psutil.Process(server.pid).net_connections()} == {"::1"}


def test_a_port_in_use_is_refused_not_shared(serve):
    port = int(serve(hall()).address.split(":")[1])
    with pytest.raises(Failure, match="Address already in use"):
        serve(hall(), port=port)


def test_no_other_servers_socket_can_be_given_its_port(serve):
    """Each server opens a second socket on any port, and the kernel lets those that ask for it share one."""
    low, high = map(int, Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split())
    port = int(serve(hall()).address.split(":")[1])
    assert not low <= port <= high


def test_a_program_that_takes_its_datagrams_is_reported(serve, monkeypatch):
    server = serve(hall())
    times = iter([time.monotonic()])  # Its patience is over when it next looks.
    clock = SimpleNamespace(monotonic=lambda: next(times, math.inf))
    monkeypatch.setattr("dca_nodes.games.quake2.server.time", clock)
    host, port = server.address.split(":")
    with socket.socket(type=socket.SOCK_DGRAM) as other:
        other.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        other.bind((host, int(port)))
        with pytest.raises(Failure, match=f"another program uses {server.address}"):
            server.step()


def test_a_rejected_map_is_explained_and_survived(serve):
    server = serve(hall())
    with pytest.raises(Failure, match=r"(?s)rejected the map junk.*wrong version number"):
        server.load("junk", b"junk" * 100)
    server.load("good", hall())
    with joined(server) as client:
        assert client.frame


def test_a_dead_server_is_reported_with_its_last_output(serve):
    server = serve(hall())
    server.command("echo famous last words")
    process = psutil.Process(server.pid)
    process.kill()
    wait_until(lambda: is_gone(process))
    for call in (server.step, server.check, lambda: server.command("status")):
        with pytest.raises(Failure, match=r"(?s)has stopped.*famous last words"):
            call()


@pytest.mark.parametrize(
    "options",
    [{"players": 2}, {"skill": 4}, {"port": -1}, {"password": 'x";quit'}, {"settings": {"a;quit": 1}}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(BadInput):
        Server(**options)


def test_it_outlives_the_thread_that_started_it_and_leaves_nothing():
    server = Server()
    starter = threading.Thread(target=server.__enter__)
    starter.start()
    starter.join()
    server.load("test", hall())
    server.step()
    process = psutil.Process(server.pid)
    guard, folder = psutil.Process(os.getpgid(server.pid)), Path(process.cwd()).parent
    server.close()
    assert not (process.is_running() or guard.is_running() or os.access(folder, os.F_OK))


OWNER = """
import os, signal, subprocess, sys, time
from dca_nodes.games.quake2 import process
from dca_nodes.games.quake2.install import find_server
from dca_nodes.games.quake2.server import Server

find_server()

def report_and_die():
    children = open(f"/proc/self/task/{os.getpid()}/children").read().split()
    guard = open(f"/proc/{children[0]}/cmdline").read().split("\\0")
    print(guard[3], *children[:2], flush=True)
    os.kill(os.getpid(), signal.SIGKILL)

if sys.argv[1] == "staging":
    stage = process.ServerProcess._stage
    process.ServerProcess._stage = lambda *arguments: (stage(*arguments), report_and_die())
with Server():
    if sys.argv[1] == "forked" and os.fork() == 0:
        sys.stdin.read()
        os._exit(0)
    report_and_die()
"""


@pytest.mark.parametrize("moment", ["staging", "running", "forked"])
def test_sigkill_of_the_owner_leaves_no_process_and_no_folder(moment):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", OWNER, moment], text=True, **pipes) as owner:
        folder, *pids = owner.stdout.readline().split()
        assert owner.wait() == -signal.SIGKILL
        assert "dca-q2ded" in folder
        assert len(pids) == (1 if moment == "staging" else 2)

        def all_gone():
            return all(is_gone(process) for process in psutil.process_iter() if str(process.pid) in pids)

        wait_until(all_gone)
        assert not os.access(folder, os.F_OK)


def test_the_next_server_clears_the_folder_of_one_that_was_killed_with_its_guard(serve):
    living = Path(psutil.Process(serve(hall()).pid).cwd())
    code = OWNER.replace("    os.kill(", "    os.killpg(int(children[0]), signal.SIGKILL)\n    os.kill(")
    folder = subprocess.run([sys.executable, "-c", code, "running"], capture_output=True).stdout.split()[0]
    serve(hall())
    assert not os.access(folder, os.F_OK)
    assert living.exists()


def test_the_home_has_the_folder_that_newer_servers_cannot_make():
    arguments = ["-cfgdir", "other", "+set", "ip", "127.0.0.1"]  # or an older one would make it itself
    with (
        closing(ServerConsole()) as console,
        closing(ServerProcess(find_server(), arguments, console.far_ends)) as process,
    ):
        home = process.folder / "home"
        assert (home / ".yq2").stat().st_uid == home.stat().st_uid
