"""Unit tests of a timer and of a deadline's fallback, in simulated time: an hour passes with no sleeping.

Run it as it stands, or with pytest.
"""

from collections.abc import Iterator

import cams


class Frame(cams.Message):
    pass


class Plan(cams.Message):
    text: str


class World(cams.Agent):
    class Config(cams.Config):
        period: float = 1.0

    outputs = (Frame,)
    opens_ticks = True

    @cams.every("period")
    def beat(self) -> None:
        self.open_tick(Frame())


class Reflex(cams.Agent):
    @cams.on(Frame)
    def decide(self, frame: Frame) -> Plan:
        return Plan("reflex")


class Search(cams.Agent):
    @cams.on(Frame)
    def decide(self, frame: Frame) -> Iterator[Plan]:
        for depth in range(1, 100):
            yield Plan(f"depth {depth}")


class Chooser(cams.Agent):
    @cams.gather(Plan)
    def choose(self, answers: list[cams.Answer[Plan]]) -> Plan:
        return answers[0].message


SOCIETY = cams.Society.of(
    {"world": World, "reflex": Reflex, "search": Search, "chooser": Chooser},
    ["world -> reflex, search -> chooser"],
).with_node("search", priority=10, deadline=0.05)


def test_the_world_keeps_its_period():
    with cams.SimulatedRunner(SOCIETY.configure("world", period=60)) as live:
        tap = live.tap({"world": [Frame]})
        live.advance(3600)
        frames = len(tap.receive())
        assert frames == 60
        print(f"{frames} frames in {live.now:g} s")


def test_the_search_is_cut_off_at_its_deadline():
    with cams.SimulatedRunner(SOCIETY, costs={"search": 0.015}) as live:
        [seen] = live.tap({"chooser": [Plan]}).receive(timeout=2)
        assert seen.message == Plan("depth 3")
        print(f"at 15 ms a step: {seen.message.text}, at {live.now:.3f} s")


def test_the_reflex_acts_when_the_search_is_late():
    with cams.SimulatedRunner(SOCIETY, costs={"search": 0.2}) as live:
        tap = live.tap({"chooser": [Plan]})
        live.advance(1.5)
        [seen] = tap.receive()
        assert (seen.message, live.lateness().nodes) == (Plan("reflex"), {"search": 1})
        print(f"at 200 ms a step: {seen.message.text}, with {live.lateness().late} tick late")


if __name__ == "__main__":
    test_the_world_keeps_its_period()
    test_the_search_is_cut_off_at_its_deadline()
    test_the_reflex_acts_when_the_search_is_late()
