"""100 swaps in a row in real time: a source that opens a tick every 0.1 s and waits for no one."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import cams

SWAPS = 100
PERIOD = 0.1


class Frame(cams.Message):
    pass


class Vote(cams.Message):
    pass


class Outcome(cams.Event):
    answered: bool
    at: float


class Source(cams.Agent):
    outputs = (Frame,)
    opens_ticks = True

    @cams.every(PERIOD)
    def beat(self) -> None:
        self.open_tick(Frame())


class Voter(cams.Agent):
    @cams.on(Frame)
    def vote(self, frame: Frame) -> Vote:
        return Vote()

    def save(self) -> bytes:
        return bytes(1 << 20)

    def restore(self, state: bytes, version: int) -> None:
        assert len(state) == 1 << 20


class Teller(cams.Agent):
    @cams.gather(Vote)
    def count(self, votes: list[cams.Answer[Vote]]) -> Outcome:
        return Outcome(bool(votes), time.monotonic())


def main() -> None:
    nodes = {"source": Source, "voter": Voter, "teller": Teller}
    society = cams.Society.of(nodes, ["source -> voter -> teller"], name="swap", budget=0.08)
    with cams.launch(society) as live, ThreadPoolExecutor() as pool:

        def swap(number: int) -> float:
            began = time.monotonic()
            live.client.swap(("voter", "teller")[number % 2])
            return time.monotonic() - began

        tap, seen = live.tap({"teller": [Outcome]}), []
        swaps = pool.submit(lambda: [swap(number) for number in range(SWAPS)])
        while not swaps.done():
            seen += tap.receive(PERIOD)
    ticks = [each.tick for each in seen]
    answered = {each.tick for each in seen if each.message.answered}
    opened = max(ticks) - min(ticks) + 1
    gap = max(later.message.at - earlier.message.at for earlier, later in pairwise(seen))
    print(f"{SWAPS} swaps of a decider with 1 MB of state and of its gatherer, over {opened} ticks")
    print(f"{'ticks missed':32}{opened - len(answered):8}")
    print(f"{'ticks closed twice':32}{len(ticks) - len(set(ticks)):8}")
    print(f"{'longest gap, in periods':32}{gap / PERIOD:8.2f}")
    print(f"{'median swap, in periods':32}{statistics.median(swaps.result()) / PERIOD:8.2f}")


if __name__ == "__main__":
    main()
