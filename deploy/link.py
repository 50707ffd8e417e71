#!/usr/bin/env python3
"""Joins two network namespaces by a link with delay, jitter, loss and a limit on bandwidth.

    deploy/link.py join game ai --delay 120 --loss 2    runs until it is stopped
    deploy/link.py set game --delay 200                 changes the link, and prints what it has carried
    deploy/link.py set game --stall

Each namespace gets a device `wire`: 10.74.0.1 and fd74::1 in the first, 10.74.0.2 and fd74::2 in the second.
Nothing else is reachable through it. It needs root and iproute2, and no netem in the kernel.
"""

import argparse
import ctypes
import fcntl
import json
import math
import os
import random
import select
import signal
import socket
import struct
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

DEVICE = "wire"
MTU = 1500
QUEUE_SECONDS = 0.1  # What a router holds before a narrow link, and so how much delay a download adds.
SHORTEST_QUEUE = 8 * MTU
HELD_PACKETS = 256  # While stalled.

_TUNSETIFF, _IFF_TUN, _IFF_NO_PI = 0x400454CA, 0x0001, 0x1000
_CLONE_NEWNET = 0x40000000


@dataclass(frozen=True)
class Conditions:
    delay: float = 0.0
    jitter: float = 0.0
    loss: float = 0.0
    rate: float = 0.0
    stall: bool = False

    def __post_init__(self) -> None:
        for name in ("delay", "jitter", "loss", "rate"):
            if not 0 <= getattr(self, name) < math.inf:
                raise ValueError(f"{name} must be a number from 0 up")
        if self.loss > 100:
            raise ValueError("loss is a percentage: at most 100")


HELP = {
    "delay": ("MS", "the round trip; half of it each way"),
    "jitter": ("MS", "each packet takes up to this much more or less, each way; packets stay in order"),
    "loss": ("PERCENT", "of the packets, each way"),
    "rate": ("MBIT/S", "each way; 0 for no limit"),
}


class Lane:
    """One direction of the link. It takes packets and times, and does no I/O."""

    def __init__(self, conditions: Conditions, seed: int) -> None:
        self.conditions = conditions
        self.carried = {"bytes": 0, "packets": 0, "lost": 0, "overflowed": 0}
        self._random = random.Random(seed)
        self._held: list[bytes] = []
        self._travelling: deque[tuple[float, bytes]] = deque()
        self._free_at = 0.0

    def change(self, conditions: Conditions, now: float) -> None:
        self.conditions = conditions
        held, self._held = self._held, []
        for packet in held:
            self.offer(packet, now)

    def offer(self, packet: bytes, now: float) -> None:
        link = self.conditions
        speed = link.rate * 1e6 / 8 or math.inf
        waits = max(0.0, self._free_at - now)
        if len(self._held) >= HELD_PACKETS or waits > max(QUEUE_SECONDS, SHORTEST_QUEUE / speed):
            self.carried["overflowed"] += 1
        elif link.stall:
            self._held.append(packet)
        else:
            self._free_at = now + waits + len(packet) / speed
            if self._random.random() * 100 < link.loss:
                self.carried["lost"] += 1
                return
            flight = max(0.0, link.delay / 2 + self._random.uniform(-link.jitter, link.jitter))
            self._travelling.append((self._free_at + flight / 1000, packet))

    @property
    def next_arrival(self) -> float:
        return self._travelling[0][0] if self._travelling else math.inf

    def arrivals(self, now: float) -> list[bytes]:
        arrived = []
        while self.next_arrival <= now:
            arrived.append(self._travelling.popleft()[1])
        self.carried["packets"] += len(arrived)
        self.carried["bytes"] += sum(map(len, arrived))
        return arrived


@contextmanager
def entered(namespace: str) -> Iterator[None]:
    """Put this thread in a namespace. Sockets, threads and processes that it makes meanwhile stay there."""
    libc = ctypes.CDLL(None, use_errno=True)
    with Path("/proc/thread-self/ns/net").open() as home, Path("/run/netns", namespace).open() as there:
        if libc.setns(there.fileno(), _CLONE_NEWNET):
            raise OSError(ctypes.get_errno(), f"cannot enter the namespace {namespace}")
        try:
            yield
        finally:
            libc.setns(home.fileno(), _CLONE_NEWNET)


def open_device(namespace: str, number: int) -> int:
    with entered(namespace):  # So that the machine's own network never sees the device.
        device = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
        fcntl.ioctl(device, _TUNSETIFF, struct.pack("16sH22x", DEVICE.encode(), _IFF_TUN | _IFF_NO_PI))
    steps = ["link set lo up", f"link set {DEVICE} up", f"address add 10.74.0.{number}/24 dev {DEVICE}"]
    if Path("/proc/net/if_inet6").exists():
        steps.append(f"address add fd74::{number}/64 dev {DEVICE} nodad")
    subprocess.run(["ip", "-netns", namespace, "-batch", "-"], input="\n".join(steps), text=True, check=True)
    return device


def control_path(namespace: str) -> Path:
    return Path("/run", f"link-{namespace}.socket")


def answer(control: socket.socket, lanes: list[Lane]) -> None:
    with suppress(OSError), control.accept()[0] as caller:
        caller.settimeout(1.0)
        reply: dict[str, Any]
        try:
            conditions = replace(lanes[0].conditions, **json.loads(caller.recv(4096)))
        except (TypeError, ValueError) as error:
            reply = {"error": str(error)}
        else:
            for lane in lanes:
                lane.change(conditions, time.monotonic())
            reply = asdict(conditions) | {"out": lanes[0].carried, "back": lanes[1].carried}
        caller.sendall(json.dumps(reply).encode())


def join(first: str, second: str, conditions: Conditions, seed: int) -> None:
    devices = [open_device(first, 1), open_device(second, 2)]
    lanes = [Lane(conditions, 2 * seed), Lane(conditions, 2 * seed + 1)]
    with ExitStack() as stack:
        control = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
        control_path(first).unlink(missing_ok=True)  # A killed relay's: a live one would hold the device.
        control.bind(str(control_path(first)))
        stack.callback(control_path(first).unlink, missing_ok=True)
        control.listen()
        print(f"joined {first} and {second}", flush=True)
        while True:
            wait = min(lane.next_arrival for lane in lanes) - time.monotonic()
            ready = select.select([*devices, control.fileno()], [], [], min(max(0.0, wait), 60.0))[0]
            if control.fileno() in ready:
                answer(control, lanes)
            for lane, source, sink in zip(lanes, devices, reversed(devices), strict=True):
                with suppress(BlockingIOError):
                    for _ in range(64 * (source in ready)):  # Bounded, so that a flood delays nothing.
                        lane.offer(os.read(source, MTU), time.monotonic())
                for packet in lane.arrivals(time.monotonic()):
                    with suppress(OSError):  # A device that is down loses packets, as a cable would.
                        os.write(sink, packet)


def change(namespace: str, **conditions: float) -> dict[str, Any]:
    """Change a running link. Returns its conditions, and what it has carried `out` and `back`."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as control:
        try:
            control.connect(str(control_path(namespace)))
        except (FileNotFoundError, ConnectionRefusedError):
            raise ValueError(f"no link starts at {namespace}: name the first namespace of `join`") from None
        control.sendall(json.dumps(conditions).encode())
        reply: dict[str, Any] = json.loads(control.recv(4096))
    if "error" in reply:
        raise ValueError(reply["error"])
    return reply


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    joining = commands.add_parser("join", help="carry packets between two namespaces")
    setting = commands.add_parser("set", help="change a running link, and print it as JSON")
    for command in (joining, setting):
        command.add_argument("namespace", help="the link's first namespace, as `ip netns` lists it")
        for name, (unit, text) in HELP.items():
            command.add_argument(f"--{name}", type=float, metavar=unit, help=text)
        command.add_argument("--stall", action=argparse.BooleanOptionalAction, help="hold every packet back")
    joining.add_argument("other", help="its second namespace")
    joining.add_argument("--seed", type=int, default=1, help="for jitter and loss")
    options = vars(parser.parse_args())
    given = {it.name: options[it.name] for it in fields(Conditions) if options[it.name] is not None}
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        if options["command"] == "set":
            print(json.dumps(change(options["namespace"], **given)))
        else:
            join(options["namespace"], options["other"], Conditions(**given), options["seed"])
    except ValueError as error:
        parser.error(str(error))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"link: {error}; it needs root, iproute2, /dev/net/tun and two namespaces with no `wire`")
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
