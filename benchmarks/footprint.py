"""What a node costs in memory and processor time, and how that grows from 10 to 100 nodes.

Each society is a source, N deciders and a gatherer. The figures cover every process of the society, so
each node bears its spawner and its share of attention, the bootstrap and the zygote.
"""

import subprocess
import sys
import time

import psutil

import cams
from benchmarks.processor import seconds_of

WINDOW = 5.0


class Frame(cams.Message):
    pass


class Vote(cams.Message):
    pass


class Source(cams.Agent):
    outputs = (Frame,)
    opens_ticks = True

    @cams.every(0.1)
    def beat(self) -> None:
        self.open_tick(Frame())


class Voter(cams.Agent):
    @cams.on(Frame)
    def vote(self, frame: Frame) -> Vote:
        return Vote()


class Teller(cams.Agent):
    @cams.gather(Vote)
    def count(self, votes: list[cams.Answer[Vote]]) -> None:
        self.status = f"{len(votes)} votes"


def processor_share(processes: list[psutil.Process]) -> float:
    pids = [each.pid for each in processes]
    before, began = seconds_of(pids), time.monotonic()
    time.sleep(WINDOW)
    return (seconds_of(pids) - before) / (time.monotonic() - began)


def measure(size: int) -> tuple[float, ...]:
    voters = [f"voter{number}" for number in range(size - 2)]
    nodes = {"source": Source, "teller": Teller} | dict.fromkeys(voters, Voter)
    society = cams.Society.of(nodes, [f"source -> {', '.join(voters)} -> teller"], name="footprint")
    began = time.monotonic()
    with cams.launch(society) as live:
        launch = time.monotonic() - began
        processes = psutil.Process().children(recursive=True)
        busy = processor_share(processes)
        memory = sum(each.memory_full_info().pss for each in processes)
        live.client.pause("source")
        idle = processor_share(processes)
    return memory / 1e6 / size, 100 * idle / size, 100 * busy / size, 1000 * launch / size


def bare_interpreter_memory() -> float:
    code = "import sys, msgpack, zmq; s = zmq.Context().socket(zmq.PULL); print(flush=True); sys.stdin.read()"
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as bare:
        bare.stdout.readline()
        return psutil.Process(bare.pid).memory_full_info().pss / 1e6


def main() -> None:
    print(f"{'for each node':22}{'PSS MB':>10}{'idle CPU %':>12}{'CPU % at 10 Hz':>16}{'launch ms':>11}")
    rows = {f"{size} nodes": measure(size) for size in (10, 30, 100)}
    rows["100 against 10"] = tuple(
        large / small for large, small in zip(rows["100 nodes"], rows["10 nodes"], strict=True)
    )
    for title, (memory, idle, busy, launch) in rows.items():
        print(f"{title:22}{memory:10.2f}{idle:12.2f}{busy:16.2f}{launch:11.2f}")
    print(f"{'a bare pyzmq process':22}{bare_interpreter_memory():10.2f}")


if __name__ == "__main__":
    main()
