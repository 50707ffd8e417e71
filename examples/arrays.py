"""numpy arrays are ordinary fields of messages. A camera sends pictures to a node in another process."""

import numpy as np
from numpy.typing import NDArray

import cams


class Picture(cams.Message):
    number: int
    pixels: NDArray[np.uint8]


class Spot(cams.Message):
    number: int
    place: NDArray[np.float64]


class Camera(cams.Agent):
    number = 0

    @cams.every(1 / 30)
    def look(self) -> Picture:
        self.number += 1
        pixels = np.zeros((480, 640, 3), np.uint8)
        pixels[100:111, self.number % 640, 0] = 255
        return Picture(self.number, pixels)


class Tracker(cams.Agent):
    @cams.on(Picture)
    def track(self, picture: Picture) -> Spot:
        red = picture.pixels[:, :, 0]  # It is read-only: to change it, take a copy.
        return Spot(picture.number, np.argwhere(red).mean(axis=0))


if __name__ == "__main__":
    society = cams.Society.of({"camera": Camera, "tracker": Tracker}, ["camera -> tracker"], name="arrays")
    with cams.launch(society) as live, live.tap({"tracker": [Spot]}) as tap:
        spots: list[cams.Seen] = []
        while len(spots) < 5:
            spots += tap.receive(1.0)
    for seen in spots[:5]:
        row, column = seen.message.place
        print(f"picture {seen.message.number}: the spot is at row {row:.0f}, column {column:.0f}")
