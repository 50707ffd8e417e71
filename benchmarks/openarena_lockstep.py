"""How fast two bare clients step the real OpenArena server, and what compiling gains in decoding."""

import os
import statistics
import subprocess
import sys
import time
import zipfile
from contextlib import ExitStack

from dca_nodes.games.openarena.client import Client
from dca_nodes.games.openarena.install import data_folder
from dca_nodes.games.openarena.protocol import Frame, Move, prepare
from dca_nodes.games.openarena.protocol.decoder import Decoder
from dca_nodes.games.openarena.recording import messages_in
from dca_nodes.games.openarena.server import Server

ROUNDS, STEPS, MESSAGES = 7, 400, 1000


def stepping(server: Server, clients: list[Client]) -> tuple[float, float]:
    """Steps a second, and the seconds of each that one client takes."""
    began, in_server = time.perf_counter(), 0.0
    for _ in range(STEPS):
        for client in clients:
            client.move(Move(yaw=server.frames * 5 % 360, forward=127, attack=server.frames % 4 == 0))
        in_server -= time.perf_counter()
        server.step()
        in_server += time.perf_counter()
        for client in clients:
            if not any(isinstance(it, Frame) for it in client.poll()):
                raise RuntimeError("a step gave no frame")
    seconds = time.perf_counter() - began
    return STEPS / seconds, (seconds - in_server) / STEPS / max(len(clients), 1)


def decoding() -> float:
    """Seconds for a message of the demo that comes with the game, which has 15 players."""
    with zipfile.ZipFile(data_folder() / "pak6-patch088.pk3") as archive:
        messages = list(messages_in(archive.read("demos/demo088-test1.dm_71")))[:MESSAGES]
    prepare()
    decoder, began = Decoder(), time.process_time()
    for message in messages:
        decoder.read(*message)
    return (time.process_time() - began) / MESSAGES


def main() -> None:
    with ExitStack() as stack:
        empty, played = (stack.enter_context(Server()) for _ in range(2))
        empty.load("aggressor")
        played.load("aggressor")
        clients = [stack.enter_context(Client(played.address, name)) for name in ("one", "two")]
        while not all(client.frame for client in clients):
            played.step()
            for client in clients:
                client.poll()
        rounds = [(stepping(empty, [])[0], *stepping(played, clients)) for _ in range(ROUNDS)]
    alone, rate, share = map(statistics.median, zip(*rounds, strict=True))
    print(f"Lockstep on the real server: median of {ROUNDS} interleaved rounds of {STEPS} steps")
    print(f"  no player    {alone:6.0f} steps/s")
    print(f"  two clients  {rate:6.0f} steps/s {rate / alone:6.2f} x no player")
    print(f"  each client  {share * 1e6:6.0f} us a step")

    script = "from benchmarks.openarena_lockstep import decoding; print(decoding())"
    plain = float(
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    )
    fast = decoding()
    print(f"Decoding {MESSAGES} snapshots of a game of 15")
    print(f"  uncompiled   {plain * 1e6:6.0f} us each")
    print(f"  compiled     {fast * 1e6:6.0f} us each {plain / fast:6.1f} x as fast")


if __name__ == "__main__":
    main()
