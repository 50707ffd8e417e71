"""The time from kill -9 of a node until its next life has handled a message, with its state restored.

The baseline is what a supervisor that starts a new interpreter must pay: that start and the agent's imports.
"""

import os
import signal
import statistics
import sys
import time

import cams
from benchmarks.startup import seconds_for

KILLS = 8
GAME_FRAME = 0.1


class Pulse(cams.Message):
    pass


class Sign(cams.Message):
    pid: int
    restored: bool


class Metronome(cams.Agent):
    outputs = (Pulse,)
    opens_ticks = True

    @cams.every(0.002)
    def beat(self) -> None:
        self.open_tick(Pulse())


class Plain(cams.Agent):
    imports = "import cams"
    state_size = 100
    restored = False

    @classmethod
    def prepare(cls) -> None:
        exec(cls.imports)

    @cams.on(Pulse)
    def answer(self, pulse: Pulse) -> Sign:
        return Sign(os.getpid(), self.restored)

    def save(self) -> bytes:
        return bytes(self.state_size)

    def restore(self, state: bytes, version: int) -> None:
        self.restored = len(state) == self.state_size


class Heavy(Plain):
    imports = "import cams, numpy, numba"
    state_size = 4 << 20


def recover(client: cams.Client, tap: cams.Tap) -> float:
    time.sleep(2.5)  # A node that dies again sooner is made to wait.
    pid = client.ps().node("victim").pid
    tap.receive()
    killed_at = time.monotonic()
    os.kill(pid, signal.SIGKILL)
    while True:
        for seen in tap.receive(1.0):
            if seen.message.pid != pid:
                assert seen.message.restored
                return time.monotonic() - killed_at


def cold_start(agent: type[Plain]) -> float:
    return seconds_for([sys.executable, "-c", agent.imports])


def main() -> None:
    print(f"kill -9 until a watcher sees the next answer, {KILLS} times")
    print(f"{'':28}{'median ms':>10}{'worst ms':>10}{'worst, frames':>15}{'x cold start':>14}")
    for title, agent in (("plain node", Plain), ("numba, 4 MB of state", Heavy)):
        society = cams.Society.of({"clock": Metronome, "victim": agent}, ["clock -> victim"], name="recovery")
        with cams.launch(society) as live:
            tap = live.tap({"victim": [Sign]})
            times, colds = zip(
                *((recover(live.client, tap), cold_start(agent)) for _ in range(KILLS)), strict=True
            )
        median, worst = statistics.median(times), max(times)
        frames, ratio = worst / GAME_FRAME, median / statistics.median(colds)
        print(f"{title:28}{1000 * median:10.0f}{1000 * worst:10.0f}{frames:15.2f}{ratio:14.2f}")


if __name__ == "__main__":
    main()
