"""The delay and the processor time of a 640x480x3 picture at 30 Hz, within a host and between two.

The baseline is bare pyzmq at its best: a header and the array as two frames, with `copy=False` at both ends,
and CURVE between hosts. As root, the hosts are two network namespaces on a veth cable; otherwise both are on
loopback. All links stay up and take turns. Processor time is that of the sender and the receiver together.
"""

import os
import secrets
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path

import msgspec
import numpy as np
import zmq
from msgspec.structs import replace
from numpy.typing import NDArray

import cams
from benchmarks.hosts import far_host
from deploy import namespaces
from deploy.namespaces import Side

RATE = 30
ROUNDS = 5
PIXELS = np.random.default_rng(1).integers(0, 256, (480, 640, 3), np.uint8)
ITSELF = [sys.executable, "-m", "benchmarks.arrays"]
NEAR, FAR = "10.74.0.1", "10.74.0.2"


class Picture(cams.Message):
    taken_at: float
    processor: float
    pixels: NDArray[np.uint8]


class End(cams.Agent):
    class Config(cams.Config):
        driver: cams.HostPath

    def start(self) -> None:
        self._driver = Client(self.config.driver)


class Camera(End):
    outputs = (Picture,)

    def start(self) -> None:
        super().start()
        self.watch(self._driver, self._take)

    def _take(self) -> Picture:
        self._driver.recv_bytes()
        return Picture(time.monotonic(), time.process_time(), PIXELS)


class Screen(End):
    @cams.on(Picture)
    def show(self, picture: Picture) -> None:
        report(self._driver, picture.taken_at, picture.processor, picture.pixels)


def report(driver: Connection, taken_at: float, processor: float, pixels: NDArray[np.uint8]) -> None:
    delay = time.monotonic() - taken_at  # Namespaces share this clock.
    assert pixels[-1, -1, -1] == PIXELS[-1, -1, -1]
    driver.send_bytes(msgspec.msgpack.encode((delay, processor + time.process_time())))


def bare_screen(driver: str, address: str, secret: str = "") -> None:
    socket = zmq.Context().socket(zmq.PULL)
    if secret:
        socket.curve_server, socket.curve_secretkey = True, secret.encode()
    socket.bind(address)
    print(socket.last_endpoint.decode(), flush=True)
    with Client(driver) as orders:
        while True:
            header, data = socket.recv_multipart(copy=False)
            *times, dtype, shape = msgspec.msgpack.decode(header.buffer)
            report(orders, *times, np.frombuffer(data.buffer, dtype).reshape(shape))


def bare_camera(driver: str, address: str, key: str = "") -> None:
    socket = zmq.Context().socket(zmq.PUSH)
    if key:
        socket.curve_publickey, socket.curve_secretkey = zmq.curve_keypair()
        socket.curve_serverkey = key.encode()
    socket.connect(address)
    with Client(driver) as orders:
        while orders.recv_bytes():
            header = (time.monotonic(), time.process_time(), PIXELS.dtype.str, PIXELS.shape)
            socket.send_multipart([msgspec.msgpack.encode(header), PIXELS], copy=False)


@contextmanager
def bare_link(far: Side | None, is_far: bool, driver: str) -> Iterator[None]:
    public, secret = (each.decode() if is_far else "" for each in zmq.curve_keypair())
    address = f"tcp://{far.address if far else '127.0.0.1'}:*" if is_far else f"ipc://{driver}"
    words = [*ITSELF, "screen", f"{driver}-screen", address, secret]
    with ExitStack() as stack:
        screen = subprocess.Popen(far.command(*words) if far and is_far else words, stdout=subprocess.PIPE)
        stack.callback(stack.enter_context(screen).kill)
        bound = screen.stdout.readline().decode().strip()
        stack.callback(
            stack.enter_context(subprocess.Popen([*ITSELF, "camera", f"{driver}-camera", bound, public])).kill
        )
        yield


@contextmanager
def cams_link(far: Side | None, is_far: bool, driver: str) -> Iterator[None]:
    nodes = {
        name: cams.Node(f"benchmarks.arrays:{name.title()}", {"driver": f"{driver}-{name}"})
        for name in ("camera", "screen")
    }
    society = cams.Society.of(nodes, ["camera -> screen"], name="far" if is_far else "near")
    with ExitStack() as stack:
        if is_far:
            if far:
                stack.enter_context(namespaces.serving(far, os.environ | {"CAMS_HOME": f"{driver}-home"}))
            here, there = (NEAR, FAR) if far else ("127.0.0.1", stack.enter_context(far_host()))
            hosts = {"game": cams.Host(here, local=True), "ai": cams.Host(there)}
            society = replace(society, hosts=hosts).with_node("screen", host="ai")
        with cams.launch(society):
            yield


def one_second(camera: Connection, screen: Connection) -> tuple[list[float], float]:
    """The delays, and the processor time for each picture."""
    results, began = [], time.monotonic()
    for number in range(1, RATE + 2):
        camera.send_bytes(b"!")
        if not screen.poll(30):
            raise SystemExit("a picture did not arrive")
        results.append(msgspec.msgpack.decode(screen.recv_bytes()))
        time.sleep(max(0.0, began + number / RATE - time.monotonic()))
    return [delay for delay, _ in results], (results[-1][1] - results[0][1]) / RATE


def compare(far: Side | None) -> None:
    links = {
        (where, name): partial(link, far, is_far)
        for where, is_far in (("one host", False), ("two hosts", True))
        for name, link in (("pyzmq", bare_link), ("cams", cams_link))
    }
    with ExitStack() as stack:
        folder = os.environ["CAMS_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        ends = {}
        for number, (key, link) in enumerate(links.items()):
            driver = str(Path(folder, str(number)))
            listeners = [stack.enter_context(Listener(f"{driver}-{end}")) for end in ("camera", "screen")]
            stack.enter_context(link(driver))
            ends[key] = [listener.accept() for listener in listeners]
            one_second(*ends[key])
        rounds = [{key: one_second(*pair) for key, pair in ends.items()} for _ in range(ROUNDS)]
    print(f"{PIXELS.nbytes:,} bytes at {RATE} Hz; two hosts are on {'a veth cable' if far else 'loopback'}")
    print(f"{'':18}{'median ms':>10}{'p95 ms':>10}{'x bare':>10}{'processor ms':>14}{'x bare':>10}")
    for where, name in links:
        delays = [delay for each in rounds for delay in each[where, name][0]]
        delay, high = statistics.median(delays), statistics.quantiles(delays, n=20)[18]
        processor = statistics.median(each[where, name][1] for each in rounds)
        if name == "pyzmq":
            bare_delay, bare_processor = delay, processor
        figures = f"{1000 * delay:10.2f}{1000 * high:10.2f}{delay / bare_delay:10.2f}"
        print(f"{where:11}{name:7}{figures}{1000 * processor:14.2f}{processor / bare_processor:10.2f}")


@contextmanager
def cable() -> Iterator[tuple[Side, Side]]:
    """The relay of `namespaces.joined` would cost more than all that is measured here."""
    tag = secrets.token_hex(4)
    sides = near, far = Side(f"cams-game-{tag}", NEAR, ""), Side(f"cams-ai-{tag}", FAR, "")

    def ip(words: str) -> None:
        subprocess.run(["ip", *words.split()], check=True)

    with ExitStack() as stack:
        for side in sides:
            ip(f"netns add {side.namespace}")
            stack.callback(ip, f"netns delete {side.namespace}")
        ip(f"link add name wire netns {near.namespace} type veth peer name wire netns {far.namespace}")
        for side in sides:
            for words in (f"address add {side.address}/24 dev wire", "link set lo up", "link set wire up"):
                ip(f"-n {side.namespace} {words}")
        yield sides


def main() -> None:
    match sys.argv[1:]:
        case ["screen", *words]:
            bare_screen(*words)
        case ["camera", *words]:
            bare_camera(*words)
        case ["beside", namespace]:
            compare(Side(namespace, FAR, ""))
        case _ if os.geteuid() == 0 and shutil.which("ip"):
            with cable() as (near, far):
                subprocess.run(near.command(*ITSELF, "beside", far.namespace), check=True)
        case _:
            compare(None)


if __name__ == "__main__":
    main()
