"""From a drawn canvas to the images that users get."""

import numpy as np
from numpy import float32 as real

from dca_nodes.compiled import compiled
from dca_nodes.navigation.arrays import Array
from dca_nodes.vision._drawing import LIGHT, OPAQUE, PITCH, SHOWN, YAW, Canvas, X, Y, Z, axes_of
from dca_nodes.vision.labels import Label

COLOURS = np.array([label.colour for label in Label], np.int64) @ (1, 1 << 16, 1 << 32)
"""With 16 bits for each channel, one product dims all three."""
_MOVER, _HAZARD, _THINGS = int(Label.MOVER), int(Label.HAZARD), int(Label.ENEMY)
_TILE = 64.0
_DUSK = real(2500)  # The level is half as bright at this depth.


@compiled
def develop(nearness: Array, paints: Array, depth: Array, labels: Array) -> None:
    """Arrays of one length."""
    for at in range(len(depth)):
        label = paints[at] >> SHOWN
        steps = min(real(4) / np.sqrt(nearness[at]), real(255))
        depth[at], labels[at] = np.int32(steps) if label else np.int32(255), label


@compiled
def shade(canvas: Canvas, scene: Array, colours: Array, picture: Array) -> None:
    """Light shows which way a surface faces. Tiles, and dimming with depth, show distance and motion.

    A mover has no tiles, as they would not move with it.
    Each row has two loops, so that the first, in float32 and with no tables, is vectorised.
    """
    nearness, paints, _, _, _, weights, lens = canvas
    height, width, _ = picture.shape
    (fx, fy, fz), (lx, ly, _), (ux, uy, uz) = axes_of(scene[0, PITCH], scene[0, YAW], 0.0)
    # In tiles, and off the round numbers at which walls stand.
    x0, y0 = real((scene[0, X] + 0.5) / _TILE), real((scene[0, Y] + 0.5) / _TILE)
    z0 = real((scene[0, Z] + 0.5) / _TILE)
    x_step, y_step = real(-lx / lens[2] / _TILE), real(-ly / lens[2] / _TILE)
    for line in range(height):
        up, left = (height / 2 - 0.5 - line) / lens[3], (width / 2 - 0.5) / lens[2]
        dx, dy = real((fx + up * ux + left * lx) / _TILE), real((fy + up * uy + left * ly) / _TILE)
        rise = fz + up * uz
        dz = real(rise / _TILE)
        sky = real(255 * min(max(0.85 + 1.5 * rise, 0.12), 1.15 - 0.3 * abs(rise)))  # dark in the void below
        for column in range(width):
            paint, across = paints[line, column], real(column)
            shown, opaque, axis = paint >> SHOWN, paint >> OPAQUE & 255, paint & 255
            z = real(1) / max(nearness[line, column], real(1e-6))
            x = np.int32(np.floor(x0 + z * (dx + across * x_step))) * (axis != 0)
            y = np.int32(np.floor(y0 + z * (dy + across * y_step))) * (axis != 1)
            is_dark = (x + y + np.int32(np.floor(z0 + z * dz)) * (axis != 2)) & (shown != _MOVER)
            dim = _DUSK / (_DUSK + z)
            dim = (
                dim * (real(1) - real(0.12) * dim * real(is_dark))
                if (shown > 0) & (shown < _THINGS)
                else real(1)
            )
            cover = real(0) if shown == opaque else real(1) if shown == _HAZARD else real(0.5)
            light = (real(paint >> LIGHT & 255) if opaque else sky) * (real(1) - cover)
            weights[column] = np.int32(light * dim) | np.int32(real(255) * cover * dim) << 16
        for column in range(width):
            paint, weight = np.uint32(paints[line, column]), weights[column]
            colour = colours[paint >> OPAQUE & 255] * (weight & 0xFFFF) + colours[paint >> SHOWN] * (
                weight >> 16
            )
            picture[line, column, 0], picture[line, column, 1] = colour >> 8, colour >> 24
            picture[line, column, 2] = colour >> 40
