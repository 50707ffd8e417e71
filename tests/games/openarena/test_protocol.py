import zipfile
from itertools import pairwise
from random import Random

import msgspec
import pytest

from dca_nodes.errors import Failure
from dca_nodes.games.openarena.install import data_folder
from dca_nodes.games.openarena.protocol import (
    ConfigIndex,
    Course,
    EntityKind,
    Frame,
    Move,
    PlayerState,
    Trajectory,
    parse_info,
)
from dca_nodes.games.openarena.protocol.commands import CONNECTIONLESS, connect_request
from dca_nodes.games.openarena.protocol.connector import Connector
from dca_nodes.games.openarena.protocol.decoder import Decoder, Gamestate, Snapshot
from dca_nodes.games.openarena.protocol.huffman import compress
from dca_nodes.games.openarena.protocol.moves import MAX_UNCONFIRMED, Mover
from dca_nodes.games.openarena.protocol.reader import Malformed, Reader
from dca_nodes.games.openarena.protocol.writer import Writer
from dca_nodes.games.openarena.recording import messages_in


@pytest.fixture(scope="module")
def messages():
    with zipfile.ZipFile(data_folder() / "pak6-patch088.pk3") as archive:
        return list(messages_in(archive.read("demos/demo088-test1.dm_71")))


def test_the_shipped_demo_is_read_to_its_end(messages):
    decoder = Decoder()
    parts = [part for message in messages for part in decoder.read(*message)]
    (level,) = (it for it in parts if isinstance(it, Gamestate))
    frames = [it.frame for it in parts if isinstance(it, Snapshot)]
    assert parse_info(level.configstrings[ConfigIndex.SERVER_INFO])["mapname"] == "oa_shouse"
    assert sum(ConfigIndex.PLAYERS <= index < ConfigIndex.LOCATIONS for index in level.configstrings) == 15
    assert len(frames) == 3388
    assert (frames[0].time, *frames[0].player.origin) == pytest.approx(
        (137_300, -668.9, -1671.4, 344.3), abs=0.06
    )
    assert (frames[-1].time, *frames[-1].player.origin) == pytest.approx(
        (307_200, 92.9, -1419.6, 408.1), abs=0.06
    )
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(frames[900]), type=Frame) == frames[900]
    items = [{id(it) for it in frame.entities if it.kind == EntityKind.ITEM} for frame in frames]
    assert sum(len(a & b) for a, b in pairwise(items)) > 0.8 * sum(map(len, items)) > 0


def test_a_delta_from_a_lost_snapshot_gives_no_frame(messages):
    decoder = Decoder()
    parts = [part for message in messages[:10] + messages[50:52] for part in decoder.read(*message)]
    assert [it.frame for it in parts if isinstance(it, Snapshot)][-2:] == [None, None]


def test_no_message_is_read_beyond_its_end(messages):
    sequence, message = messages[1]
    for length in range(len(message) - 2):
        with pytest.raises(Malformed):
            Decoder().read(sequence, message[:length])


def test_fields_of_every_width_read_as_they_were_written():
    chance, writer = Random(1), Writer()
    fields = [(chance.getrandbits(width), width) for width in chance.choices(range(1, 32), k=2000)]
    fields += [(-5, -8), (-300, -16), (-(2**31), 32)]
    for value, width in fields:
        writer.number(value, abs(width))
    reader = Reader(writer.message())
    assert [(reader.number(width), width) for _, width in fields] == fields


def test_a_request_is_compressed_as_the_game_does_it():
    assert compress(b"abracadabra abracadabra")[:-1].hex() == "0017868c701263636213043ed13e"


@pytest.mark.parametrize(
    ("kind", "height"),
    [
        (Course.STILL, 3),
        (Course.LINEAR, 53),
        (Course.LINEAR_STOP, 43),
        (Course.SINE, 103),
        (Course.GRAVITY, -47),
    ],
)
def test_a_trajectory_gives_a_place_and_the_rate_at_which_it_changes(kind, height):
    course = Trajectory(kind, 1000, 400, (1, 2, 3), (10, 0, 100))
    assert course.at(1500)[2] == pytest.approx(height)
    for time in 1130, 1700:
        rate = [500 * (b - a) for a, b in zip(course.at(time - 1), course.at(time + 1), strict=True)]
        assert course.velocity_at(time) == pytest.approx(rate, abs=0.1)


@pytest.mark.parametrize("seed", range(5))
def test_whatever_is_lost_or_late_a_move_with_a_key_follows_the_last_by_one_frame(seed):
    """A server runs each move that is later than the last, so any unbroken run of these will do."""
    chance, shown, longest = Random(seed), 1000, 0
    mover = Mover(Frame(1000, PlayerState(shown)))
    for time in range(1050, 60_000, 50):
        if time % 5000 < 3500 and chance.random() < 0.5:
            shown = chance.choice([shown, *(it.time for it in mover.to_send())])
        if chance.random() < 0.8:
            mover.see(Frame(time, PlayerState(shown)))
        for _ in range(chance.choice((0, 1, 1, 1, 3))):
            if mover.add(Move(forward=127)):
                sent = mover.to_send()
                gaps = [b - a for a, b in pairwise([shown, *(it.time for it in sent)])]
                assert all(gap <= 50 for gap, it in zip(gaps, sent, strict=True) if it.values[3])
                assert sent[-1].time <= time
                longest = max(longest, len(sent))
    assert longest == MAX_UNCONFIRMED + 1


def test_a_server_that_lets_us_in_and_sends_no_game_is_not_joined_for_ever():
    connector = Connector("there", "", 1, now=0.0, timeout=10.0, patience=120.0)
    answers = {
        b"getchallenge": b"challengeResponse 5",
        connect_request("", 1, 5)[4:]: b"connectResponse 5",
        connect_request("", 0, 0, protocol=0)[4:]: b"print\nServer uses protocol version 71 (yours is 0).\n",
    }
    with pytest.raises(Failure, match="lets us in, but then sends nothing"):
        for now in (tenth / 10 for tenth in range(600)):
            connector.advance(now)
            sent, connector.outbox = connector.outbox, []
            for answer in filter(None, (answers.get(it[4:]) for it in sent)):
                connector.receive(CONNECTIONLESS + answer, now)
