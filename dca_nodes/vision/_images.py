"""From a drawn canvas to the images that users get."""

import math

import numpy as np

from dca_nodes.compiled import compiled
from dca_nodes.navigation.arrays import Array
from dca_nodes.vision._drawing import ANGLES, LIGHT, OPAQUE, SHOWN, Canvas, axes_of
from dca_nodes.vision.labels import Label

COLOURS = np.array([label.colour for label in Label], np.float32)
_MOVER, _HAZARD, _THINGS = int(Label.MOVER), int(Label.HAZARD), int(Label.ENEMY)
_TILE = 64.0
_DUSK = 2500.0  # The level is half as bright at this depth.


@compiled
def develop(nearness: Array, paints: Array, depth: Array, labels: Array) -> None:
    """Arrays of one length."""
    for at in range(len(depth)):
        label = paints[at] >> SHOWN
        steps = min(np.float32(4) / np.sqrt(nearness[at]), np.float32(255))
        depth[at], labels[at] = np.int32(steps) if label else np.int32(255), label


@compiled
def shade(canvas: Canvas, scene: Array, colours: Array, picture: Array) -> None:
    """Light shows which way a surface faces. Tiles, and dimming with depth, show distance and motion."""
    nearness, paints, _, _, _, lens = canvas
    height, width, _ = picture.shape
    (fx, fy, fz), (lx, ly, _), (ux, uy, uz) = axes_of(scene[0, ANGLES], scene[0, ANGLES + 1], 0.0)
    for line in range(height):
        up = (height / 2 - 0.5 - line) / lens[3]
        dz = fz + up * uz
        sky = min(max(0.85 + 1.5 * dz, 0.12), 1.15 - 0.3 * abs(dz))  # It darkens into the void below.
        for column in range(width):
            paint = paints[line, column]
            shown, opaque, axis = paint >> SHOWN, paint >> OPAQUE & 255, paint & 255
            light = (paint >> LIGHT & 255) / 255 if opaque else sky
            dim = 1.0
            if 0 < shown < _THINGS:
                z, left = 1 / nearness[line, column], (width / 2 - 0.5 - column) / lens[2]
                dim = _DUSK / (_DUSK + z)
                x = (
                    math.floor((scene[0, 1] + 0.5 + z * (fx + up * ux + left * lx)) / _TILE)
                    if axis != 0
                    else 0
                )
                y = (
                    math.floor((scene[0, 2] + 0.5 + z * (fy + up * uy + left * ly)) / _TILE)
                    if axis != 1
                    else 0
                )
                h = math.floor((scene[0, 3] + 0.5 + z * dz) / _TILE) if axis != 2 else 0
                if (x + y + h) & 1 and shown != _MOVER:  # Its tiles would not move with it.
                    dim *= 1 - 0.12 * dim
            cover = 0.0 if shown == opaque else 1.0 if shown == _HAZARD else 0.5
            light, cover = light * (1 - cover) * dim, cover * dim
            for channel in range(3):
                picture[line, column, channel] = int(
                    colours[opaque, channel] * light + colours[shown, channel] * cover
                )
