"""The textures that levels name, and a palette for them, all drawn by rule.

The palette is sixteen hues in sixteen shades each. A texture is an array of indices into it.
"""

import hashlib
import io
import struct

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from dca_nodes.games.quake2.maps.layout import LIQUID, TWO_THIRDS_OPAQUE, UNDRAWN

Pixels = NDArray[np.int64]

TEXTURE_FOLDER = "dca"
HIDDEN_TEXTURE = "rock"  # For the sides of a brush that nobody sees.
SURFACE_FLAGS = {"water": LIQUID | TWO_THIRDS_OPAQUE, "slime": LIQUID, "lava": LIQUID, "trigger": UNDRAWN}
SIZE = 64
_SHADES = 16
_HUES = {
    "grey": (235, 235, 235),
    "steel": (190, 210, 235),
    "olive": (205, 205, 150),
    "clay": (235, 140, 105),
    "sand": (250, 220, 165),
    "teal": (130, 215, 215),
    "rust": (225, 150, 80),
    "moss": (150, 205, 130),
    "wood": (215, 160, 95),
    "water": (70, 150, 250),
    "slime": (120, 250, 60),
    "lava": (255, 105, 20),
    "yellow": (255, 220, 50),
    "blue": (70, 110, 255),
    "red": (255, 55, 50),
    "slate": (175, 170, 190),
}
PALETTE = np.array(
    [[part * shade // (_SHADES - 1) for part in hue] for hue in _HUES.values() for shade in range(_SHADES)]
)
_Y, _X = np.indices((SIZE, SIZE))


def _noise(salt: str, cell: int, strength: int) -> Pixels:
    """Noise in squares of `cell` texels. Unlike a random generator, a hash never changes."""
    values = np.frombuffer(hashlib.shake_128(salt.encode()).digest(SIZE * SIZE), np.uint8).astype(np.int64)
    noise: Pixels = values[_Y // cell * SIZE + _X // cell] % (strength + 1)
    return noise


def _masonry(width: int, height: int, stagger: bool = False) -> Pixels:
    x = (_X + stagger * (_Y // height % 2) * width // 2) % SIZE
    joint, lit = (x % width == 0) | (_Y % height == 0), (x % width == 1) | (_Y % height == 1)
    tone = _noise("masonry", 1, 1)[_Y // height, x // width]
    return np.where(joint, 5, 9 + tone + 2 * lit)


def _plates(width: int, height: int) -> Pixels:
    rivet = np.isin(_X % width, (4, width - 4)) & np.isin(_Y % height, (4, height - 4))
    return np.where(rivet, 13, _masonry(width, height))


def _crate() -> Pixels:
    x, y = _X % 32, _Y % 32
    frame = (np.minimum(x, y) < 3) | (np.maximum(x, y) > 28) | (abs(x - y) < 2)
    return np.where(frame, 11, np.where(x % 8 == 0, 5, 8))


def _waves() -> Pixels:
    swell = abs((_Y + abs(_X % 32 - 16) // 2) % 16 - 8)
    shades: Pixels = 10 + swell // 2
    return shades


def _paint(hue: str, shades: Pixels) -> Pixels:
    # The top shade is left out: the very last index of a palette means transparent.
    pixels: Pixels = list(_HUES).index(hue) * _SHADES + np.clip(shades + _noise(hue, 2, 1), 0, _SHADES - 2)
    return pixels


def _banded(hue: str) -> Pixels:
    band = _paint(hue, np.where((_X + _Y) % 16 < 10, 13, 4))
    return np.where(abs(_Y - 36) < 8, band, _paint("grey", _plates(32, 64) - 1))


STYLES = {
    # style: (hue of walls and blocks, hue of floor and ceiling, pattern of the walls)
    "base": ("olive", "grey", _plates(32, 64)),
    "brick": ("clay", "sand", _masonry(16, 8, stagger=True)),
    "stone": ("sand", "slate", _masonry(32, 16, stagger=True)),
    "tech": ("teal", "steel", _plates(64, 32)),
    "rust": ("rust", "wood", _plates(16, 64)),
    "moss": ("moss", "olive", _masonry(16, 16, stagger=True)),
}


def draw_textures() -> dict[str, Pixels]:
    textures = {liquid: _paint(liquid, _waves()) for liquid in ("water", "slime", "lava")}
    for style, (wall, floor, pattern) in STYLES.items():
        textures[f"{style}_wall"] = _paint(wall, pattern)
        textures[f"{style}_block"] = _paint(wall, _masonry(32, 8) + 1)
        textures[f"{style}_floor"] = _paint(floor, _masonry(32, 32) - 1)
        textures[f"{style}_ceiling"] = _paint(floor, _plates(64, 64))
    return textures | {
        HIDDEN_TEXTURE: _paint("slate", 5 + _noise(HIDDEN_TEXTURE, 4, 2)),
        "crate": _paint("wood", _crate()),
        "ladder": _paint("yellow", np.where((_Y % 8 < 2) | (_X % 16 < 2), 12, 2)),
        "lift": _paint("yellow", np.where((_X + _Y) % 16 < 8, 12, 2)),
        "button": _paint("slime", _masonry(8, 8) + 3),
        "trigger": _paint("yellow", _masonry(16, 16)),
        "door": _banded("yellow"),
        "door_barred": _banded("slime"),
        "door_blue": _banded("blue"),
        "door_red": _banded("red"),
    }


def texture_files() -> dict[str, bytes]:
    """Every texture, and the two pictures that a client cannot start without, by path in a game folder.

    A client prefers the PNG of a texture, which keeps its colours under any palette.
    """
    files = {
        "pics/colormap.pcx": _encode(_colour_tables(), "PCX"),
        "pics/conchars.pcx": _encode(_console_font(), "PCX"),
    }
    for name, pixels in draw_textures().items():
        files[f"textures/{TEXTURE_FOLDER}/{name}.wal"] = _wal(name, pixels)
        files[f"textures/{TEXTURE_FOLDER}/{name}.png"] = _encode(pixels, "PNG")
    return files


def _wal(name: str, pixels: Pixels) -> bytes:
    header = struct.Struct("<32s6I32s3i")
    sizes = [pixels[::step, ::step].astype(np.uint8).tobytes() for step in (1, 2, 4, 8)]
    offsets = [header.size + sum(map(len, sizes[:level])) for level in range(4)]
    path = f"{TEXTURE_FOLDER}/{name}".encode()
    return header.pack(path, SIZE, SIZE, *offsets, b"", SURFACE_FLAGS.get(name, 0), 0, 0) + b"".join(sizes)


def _colour_tables() -> Pixels:
    """What the software renderer looks up: each colour under 64 lights, then each blend of two colours."""
    hue, shade = np.divmod(np.arange(256), _SHADES)
    lit = [hue * _SHADES + np.minimum((shade * (64 - dark) + 16) // 32, _SHADES - 2) for dark in range(64)]
    opaque = PALETTE[:-1]
    lengths, agreement = 3 * (opaque**2).sum(axis=1), 2 * PALETTE @ opaque.T
    # The nearest colour to two parts of one and one part of another, without the terms common to all.
    blends = [(lengths - agreement - 2 * over).argmin(axis=1) for over in agreement]
    return np.array(lit + blends)


def _console_font() -> Pixels:
    """The console's font: ASCII twice over, in a grid of 16 by 16 on a transparent ground."""
    sheet, font = Image.new("1", (128, 128)), ImageFont.load_default(8)
    for code in range(256):
        if chr(code % 128).isprintable():
            row, column = divmod(code, 16)
            ImageDraw.Draw(sheet).text((column * 8 + 4, row * 8 + 6), chr(code % 128), 1, font, "ms")
    return np.where(np.array(sheet), _SHADES - 1, 255)


def _encode(pixels: Pixels, file_format: str) -> bytes:
    image = Image.fromarray(pixels.astype(np.uint8))
    image.putpalette(PALETTE.astype(np.uint8).tobytes())
    file = io.BytesIO()
    image.save(file, file_format)
    return file.getvalue()
