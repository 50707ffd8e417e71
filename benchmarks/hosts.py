"""The time that a 1 kB message takes to another host and back, beside bare pyzmq with CURVE.

Both hosts are on loopback, each with its own keys, so the figures are what a link adds to a network's delay.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import zmq
from msgspec.structs import replace

import cams
from benchmarks.ring import compare, plain_ring, run_hop

CAMS = [sys.executable, "-m", "cams._cli"]
Keys = tuple[bytes, bytes]


def tcp_hop(index: int, driver: str, ports: list[int], keys: list[Keys] | None, typed: bool = False) -> None:
    context, other = zmq.Context(), 1 - index
    inbox, outbox = context.socket(zmq.PULL), context.socket(zmq.PUSH)
    if keys:
        inbox.curve_server, inbox.curve_secretkey = True, keys[index][1]
        outbox.curve_publickey, outbox.curve_secretkey = keys[index]
        outbox.curve_serverkey = keys[other][0]
    inbox.bind(f"tcp://127.0.0.1:{ports[index]}")
    outbox.connect(f"tcp://127.0.0.1:{ports[other]}")
    run_hop(index, driver, outbox.send, inbox.recv, typed)


@contextmanager
def far_host() -> Iterator[str]:
    """Gives the address of a host that trusts this one, and that this one trusts as `ai`."""
    with tempfile.TemporaryDirectory() as home:
        here, there = dict(os.environ), os.environ | {"CAMS_HOME": home}
        for name, owner, truster in ("game", here, there), ("ai", there, here):
            key = re.search(r"cams1-\w+", subprocess.check_output([*CAMS, "keys"], env=owner, text=True))[0]
            subprocess.check_output([*CAMS, "keys", "trust", name, key], env=truster)
        with subprocess.Popen([*CAMS, "host", "127.0.0.2:0"], env=there, stdout=subprocess.PIPE) as host:
            try:
                yield re.search(r"127\S+\d", host.stdout.readline().decode())[0]
            finally:
                host.terminate()


@contextmanager
def cams_link(driver: str) -> Iterator[None]:
    nodes = {"near": cams.Node("benchmarks.ring:Origin", {"driver": driver}), "far": "benchmarks.ring:Relay"}
    society = cams.Society.of(nodes, ["near -> far -> near"], name="hosts", budget=10)
    with far_host() as address:
        hosts = {"game": cams.Host("127.0.0.1", local=True), "ai": cams.Host(address)}
        with cams.launch(replace(society, hosts=hosts).with_node("far", host="ai")):
            yield


def main() -> None:
    keys = [zmq.curve_keypair() for _ in range(2)]
    links = {
        "pyzmq msgpack, CURVE": partial(plain_ring, partial(tcp_hop, keys=keys), hops=2),
        "pyzmq msgspec, CURVE": partial(plain_ring, partial(tcp_hop, keys=keys, typed=True), hops=2),
        "pyzmq msgpack, plain": partial(plain_ring, partial(tcp_hop, keys=None), hops=2),
        "cams, CURVE": cams_link,
    }
    with tempfile.TemporaryDirectory() as home:
        os.environ["CAMS_HOME"] = home  # The user's own list of trusted keys stays as it is.
        compare("To another host and back", links)


if __name__ == "__main__":
    main()
