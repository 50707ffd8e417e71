"""Whether nodes that never rest make a decider late.

The decider needs 30 ms of processor time in each 80 ms tick, beside four hogs for each processor. Only
its priority changes, up and down in the one running society, which takes no privileges.
"""

import os
import time
from collections import Counter

import cams
from benchmarks.footprint import Frame, Source, Vote

ROUNDS = 3
TICKS = 40
PRIORITIES = {"the same as the hogs": 0, "above the hogs": 10}


class Outcome(cams.Event):
    in_time: bool


class Thinker(cams.Agent):
    @cams.on(Frame)
    def think(self, frame: Frame) -> Vote:
        spin(0.03)
        return Vote()


class Hog(cams.Agent):
    @cams.every(0.001)
    def churn(self) -> None:
        spin(0.05)


class Teller(cams.Agent):
    @cams.gather(Vote)
    def count(self, votes: list[cams.Answer[Vote]]) -> Outcome:
        return Outcome(bool(votes))


def spin(seconds: float) -> None:
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        pass


def main() -> None:
    hogs = [f"hog{number}" for number in range(4 * len(os.sched_getaffinity(0)))]
    nodes = {"source": Source, "thinker": Thinker, "teller": Teller} | dict.fromkeys(hogs, Hog)
    late: Counter[str] = Counter()
    hog_calls: Counter[str] = Counter()
    with cams.launch(cams.Society.of(nodes, ["source -> thinker -> teller"], name="priority")) as live:
        tap = live.tap({"teller": [Outcome]})

        def hog_work() -> int:
            return sum(node.handled for node in live.client.ps().nodes if node.name in hogs)

        time.sleep(1.5)  # The bootstrap first has to see who is greedy.
        for _ in range(ROUNDS):
            for title, priority in PRIORITIES.items():
                live.client.priority("thinker", priority)
                time.sleep(1.0)
                hog_calls[title] -= hog_work()
                tap.receive()
                outcomes: list[cams.Seen] = []
                while len(outcomes) < TICKS:
                    outcomes += tap.receive(1.0)
                late[title] += sum(not seen.message.in_time for seen in outcomes[:TICKS])
                hog_calls[title] += hog_work()
    print(f"A decider beside {len(hogs)} hogs, {ROUNDS * TICKS} ticks at each priority")
    print(f"{'its priority':24}{'late ticks':>12}{'work of the hogs':>18}")
    for title in PRIORITIES:
        work = hog_calls[title] / max(hog_calls.values())
        print(f"{title:24}{late[title] / (ROUNDS * TICKS):12.0%}{work:18.0%}")


if __name__ == "__main__":
    main()
