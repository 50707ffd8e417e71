"""Find the tick at which a live society stalled, see it node by node, and read the node's debug log.

With `--debug` it then runs that node in this terminal, as `cams debug planner` would, and stops in pdb at
the next slow frame. Try `p frame`, `c` to go on, and `q` to give the node back.
"""

import sys
import time

import cams


class Frame(cams.Message):
    number: int


class Plan(cams.Message):
    pass


class World(cams.Agent):
    outputs = (Frame,)
    opens_ticks = True
    number = 0

    @cams.every(0.1)
    def beat(self) -> None:
        self.number += 1
        self.open_tick(Frame(self.number))


class Planner(cams.Agent):
    @cams.on(Frame)
    def decide(self, frame: Frame) -> Plan:
        if frame.number % 10 == 0:
            self.log.debug("planning afresh at frame %d", frame.number)
            breakpoint()  # With no terminal, the node says so once and goes on.
            time.sleep(0.15)
        return Plan()


class Chooser(cams.Agent):
    @cams.gather(Plan)
    def choose(self, answers: list[cams.Answer[Plan]]) -> None:
        pass


if __name__ == "__main__":
    nodes = {"world": World, "planner": Planner, "chooser": Chooser}
    with cams.launch(cams.Society.of(nodes, ["world -> planner -> chooser"], name="stalling")) as live:
        client, stalls = live.client, []
        client.log_level("debug", "planner")
        while len(stalls) < 2:  # By the second, every node has reported the first.
            live.wait(0.5)
            stalls = [it for it in client.late_ticks() if "planner worked past its deadline" in it.reasons]
        timeline = client.timeline(stalls[0].tick)
        print(f"tick {timeline.tick}: {'; '.join(timeline.reasons)}")
        for call in timeline.calls:
            got, waited, worked = (f"{1000 * each:5.1f} ms" for each in (call.got, call.waited, call.worked))
            print(f"  {call.node:8} got {got}, waited {waited}, worked {worked}", "LATE" * call.is_late)
        print(*client.logs("planner"), sep="\n")
        if "--debug" in sys.argv:
            cams.debug("planner", live.name)
