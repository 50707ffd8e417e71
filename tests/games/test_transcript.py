"""Every `transcript-*.jsonl` under tests/samples replays. To keep a bug fixed, put its transcript there."""

import codecs
from pathlib import Path

import pytest

from dca_nodes.errors import BadInput
from dca_nodes.games.openarena import checkup as openarena
from dca_nodes.games.quake2 import checkup as quake2
from dca_nodes.games.transcript import Transcript
from dca_nodes.games.ut2004 import checkup as ut2004

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("transcript-*.jsonl")), ids=lambda path: path.stem)
def test_a_saved_transcript_replays_to_a_player_who_moves(path):
    transcript = Transcript.load(path)
    if checkup := {"quake2": quake2, "openarena": openarena}.get(transcript.game):
        happenings, malformed = checkup.replay(transcript)
        places = {it.player.origin for it in happenings if isinstance(it, checkup.Frame)}
    else:
        happenings, malformed = ut2004.replay(transcript)
        places = {it.me.location for it in happenings if isinstance(it, ut2004.Batch)}
    assert malformed == 0
    assert len(places) > 1


def test_it_reads_the_same_after_an_editor_has_saved_it(tmp_path):
    original = SAMPLES / "transcript-quake2-v1.jsonl"
    (tmp_path / "t").write_bytes(codecs.BOM_UTF8 + original.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert Transcript.load(tmp_path / "t").entries == Transcript.load(original).entries


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"version": 2}', "version 2.*upgrade"),
        ("HELLO_BOT", "not a whole transcript"),
        ('{"version": 1, "game": "ut2004"}\n{"time": 0, "dir', "not a whole transcript"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, text, complaint):
    (tmp_path / "t").write_text(text)
    with pytest.raises(BadInput, match=complaint):
        Transcript.load(tmp_path / "t")
