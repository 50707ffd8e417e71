"""What the real server and the public demos never send, built by hand from the protocol's description."""

import struct

import msgspec
import pytest

from dca_nodes.games.quake2.protocol import EntityState, Frame, Happening, Print, Sound
from dca_nodes.games.quake2.protocol.decoder import Decoder
from dca_nodes.games.quake2.protocol.reader import Malformed

POSITION = struct.pack("<3h", 8, -16, 4)
AFTER = b"\x0a\x02still in step\0"


def frame(number, base=-1, entities=b""):
    return struct.pack("<BiiBBBHiB", 20, number, base, 0, 0, 17, 0, 0, 18) + entities + b"\0\0"


def last(decoder, payload):
    return list(decoder.read(payload))[-1]


def test_an_entity_with_every_field():
    bits = 0x0FFFDFBF
    fields = struct.pack("<h4BBh3I", 700, 1, 2, 3, 4, 5, 300, 2**31 + 6, 7, 8) + POSITION
    fields += bytes([64, 128, 224]) + POSITION + struct.pack("<BBH", 9, 10, 8290)
    (entity,) = last(Decoder(), frame(1, entities=struct.pack("<I", bits) + fields)).entities
    place = (1, -2, 0.5)
    assert entity == EntityState(
        700, 1, 2, 3, 4, 300, 2**31 + 6, 7, 8, place, (90, -180, -45), place, 9, 10, 8290
    )
    assert entity.box == ((-16, -16, -24), (16, 16, 32))


def test_entities_carry_over_come_from_baselines_and_lose_their_events():
    decoder = Decoder()
    list(decoder.read(b"\x0e\x10\x02\x63"))  # the baseline of entity 2 has frame 99
    last(decoder, frame(1, entities=b"\x20\x05\x01" + b"\x00\x07"))
    second = last(decoder, frame(2, base=1, entities=b"\x00\x02" + b"\x40\x07"))
    assert second.entities == (EntityState(2, frame=99), EntityState(5, event=0))
    assert [entity.number for entity in last(decoder, frame(3, base=1)).entities] == [5, 7]


def test_a_difference_from_an_unknown_frame_asks_for_a_full_one():
    decoder = Decoder()
    last(decoder, frame(1))
    assert list(decoder.read(frame(40, base=33) + AFTER)) == [Print(2, "still in step")]
    assert decoder.last_frame == -1


@pytest.mark.parametrize(
    ("size", "kinds"),
    [
        (6, [5, 6, 7, 8, 17, 18, 20, 21, 22, 28, 35, 45, 47, 48, 49, 51, 52, 53, 54]),
        (7, [0, 1, 2, 4, 9, 12, 13, 14, 26, 30, 42, 43, 44, 46, 55]),
        (8, [36, 50]),
        (9, [10, 15, 25, 29]),
        (12, [3, 11, 23, 27, 34, 41]),
        (13, [37]),
        (14, [16, 19, 38, 39]),
        (16, [33]),
        (17, [40]),
        (20, [24]),
    ],
)
def test_every_temporary_entity_is_read_to_its_end(size, kinds):
    for kind in kinds:
        text, _, seen = Decoder().read(bytes([3, kind]) + b"\x70" * size + AFTER + frame(1))
        assert text == Print(2, "still in step")
        assert [(effect.kind, effect.origin) for effect in seen.temp_entities] == [(kind, (3598,) * 3)]


def test_an_unnamed_jet_of_steam_has_no_duration():
    assert last(Decoder(), b"\x03\x28\xff\xff" + bytes(11) + AFTER) == Print(2, "still in step")


def test_a_sound_with_every_field():
    sound = b"\x09\x1f\x07" + bytes([51, 128, 9]) + struct.pack("<h", 12 * 8 + 3) + POSITION
    assert last(Decoder(), frame(1) + sound).sounds == (Sound(7, 12, 3, (1, -2, 0.5), 0.2, 2.0),)


def test_text_loses_its_colour_and_cannot_drive_a_terminal():
    assert last(Decoder(), b"\x0a\x03\xe8\xe9\x1b[2J\x9b\n\0") == Print(3, "hi [2J \n")


def test_happenings_travel_as_messagepack():
    happenings = list(Decoder().read(AFTER + frame(1, entities=b"\x00\x07") + b"\x03\x05" + POSITION))
    assert isinstance(happenings[-1], Frame)
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(happenings), type=list[Happening]) == happenings


def test_a_flood_of_frames_in_one_payload_is_malformed_and_the_decoder_carries_on():
    decoder = Decoder()
    with pytest.raises(Malformed, match="over 32 frames come at once"):
        last(decoder, frame(1) * 33)
    assert last(decoder, frame(9)).number == 9
