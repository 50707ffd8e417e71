"""Record a society whose decider is often late, replay its nodes, try a change, and export for Foxglove.

The files go to the folder that you name, or else to a temporary one.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import cams


class Frame(cams.Message):
    pixels: NDArray[np.uint8]


class Steer(cams.Message):
    column: int


class Drive(cams.Message):
    column: int | None


class World(cams.Agent):
    opens_ticks = True
    outputs = (Frame,)

    @cams.every(0.02)
    def show(self) -> None:
        pixels = np.zeros((48, 64), np.uint8)
        pixels[:, self.random.randrange(64)] = 255
        self.open_tick(Frame(pixels))


class Decider(cams.Agent):
    @cams.on(Frame)
    def decide(self, frame: Frame) -> Steer:
        if self.random.random() < 0.15:
            time.sleep(0.05)
        return Steer(int(frame.pixels[0].argmax()))


class Driver(cams.Agent):
    @cams.gather(Steer)
    def drive(self, answers: list[cams.Answer[Steer]]) -> Drive:
        return Drive(answers[0].message.column if answers else None)


class StraightDriver(Driver):
    """Steers to the middle when no answer came in time."""

    def drive(self, answers: list[cams.Answer[Steer]]) -> Drive:
        return Drive(answers[0].message.column if answers else 32)


def main(folder: Path) -> None:
    nodes = {"world": World, "decider": Decider, "driver": Driver}
    society = cams.Society.of(nodes, ["world -> decider -> driver"], name="recording", budget=0.02)
    with (
        cams.launch(society, paused=True) as live,
        cams.Recorder(live.client, folder / "play.mcap", overwrite=True) as recorder,
    ):
        live.resume()
        while recorder.count < 200:
            recorder.record(0.1)

    recording = cams.Recording(folder / "play.mcap")
    for node, agent in (("decider", Decider), ("driver", Driver), ("driver", StraightDriver)):
        result = cams.replay(recording, node, agent)
        print(f"{agent.__name__} as {node}: {len(result.differences)} of {result.ticks} ticks differ")
    first = result.differences[0]
    print(f"in tick {first.tick}, {first.where} was {first.recorded} and is {first.replayed}")

    count = cams.export(recording, folder / "view.mcap", overwrite=True)
    print(f"exported {count} messages to {folder / 'view.mcap'}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
