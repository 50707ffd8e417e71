import codecs
import struct
from pathlib import Path

import pytest
from PIL import Image

from dca_nodes.errors import BadInput
from dca_nodes.games.quake2.levels import Box, Level, draw_level, ladder_level, read_features
from dca_nodes.games.quake2.levels.export import export_level, export_textures

SAMPLE = Path(__file__).parents[3] / "samples" / "features-v1.json"


def test_features_come_back_as_they_were_written(tmp_path):
    level = ladder_level(45)
    graph = read_features(export_level(level, tmp_path)["features"])
    assert (graph.features, graph.transitions) == (level.features, level.transitions)


def test_the_first_version_of_a_feature_file_opens_even_after_notepad(tmp_path):
    saved = tmp_path / "saved.json"
    saved.write_bytes(codecs.BOM_UTF8 + SAMPLE.read_bytes().replace(b"\n", b"\r\n"))
    graph = read_features(saved)
    assert graph == read_features(SAMPLE)
    assert [feature.needs for feature in graph.features] == [None, None, None, "blue_key-1"]
    assert ("door-1", "cd-1") in graph.transitions


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"version": 2, "other": 1}', "upgrade"),
        ('{"version": 1}', "missing required field"),
        ("{", "not a feature"),
    ],
)
def test_a_newer_or_damaged_feature_file_is_refused(tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(BadInput, match=message):
        read_features(tmp_path / "bad.json")


def test_a_texture_has_the_same_colours_in_both_its_files(tmp_path):
    export_textures(tmp_path)
    wal = (tmp_path / "textures/dca/lava.wal").read_bytes()
    width, height, first, *_, last = struct.unpack_from("<6I", wal, 32)
    assert len(wal) == last + width * height // 64
    indexed = Image.frombytes("P", (width, height), wal[first:])
    with (
        Image.open(tmp_path / "pics/colormap.pcx") as palette,
        Image.open(tmp_path / "textures/dca/lava.png") as png,
    ):
        indexed.putpalette(palette.getpalette())
        assert indexed.convert("RGB").tobytes() == png.convert("RGB").tobytes()


def test_a_palette_that_is_there_already_is_kept(tmp_path):
    palette = tmp_path / "pics" / "colormap.pcx"
    palette.parent.mkdir()
    palette.write_bytes(b"the game's own")
    export_textures(tmp_path)
    assert palette.read_bytes() == b"the game's own"


def test_a_picture_has_north_at_the_top_and_east_on_the_right():
    level = Level("pools")
    level.room(Box(-512, -512, 0, 512, 512, 160))
    level.pool(Box(0, 0, 0, 512, 512, 16), "lava")
    level.pool(Box(-512, 0, 0, 0, 512, 16), "water")
    picture = draw_level(level, 200)
    lava, water, floor = (picture.getpixel(place) for place in [(140, 60), (60, 60), (140, 140)])
    assert lava[0] > 4 * lava[2] and water[2] > 2 * water[0] and max(floor) - min(floor) < 10
    assert draw_level(level, 100, legend=False).size == (100, 100)
