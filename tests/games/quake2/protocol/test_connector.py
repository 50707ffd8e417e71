"""The connector's timing, on a clock of our own."""

import math
import struct

import pytest

from dca_nodes.errors import Failure
from dca_nodes.games.quake2.protocol import Move, download
from dca_nodes.games.quake2.protocol.commands import encode_usercmd
from dca_nodes.games.quake2.protocol.connector import CONNECTIONLESS, Connector
from dca_nodes.games.quake2.protocol.decoder import Download


class NoMaps:
    def find(self, path, checksum):
        return None


def accepted(patience):
    connector = Connector("somewhere:1", "\\name\\x", 7, NoMaps(), now=0, timeout=10, patience=patience)
    connector.receive(CONNECTIONLESS + b"challenge 42 p=34,35", 0)
    assert connector.outbox == [CONNECTIONLESS + b'connect 34 7 42 "\\name\\x"\n']
    connector.receive(CONNECTIONLESS + b"client_connect", 0)
    return connector


def test_half_an_hour_of_silence_does_not_fill_the_servers_socket():
    connector = accepted(patience=math.inf)
    for tenth in range(18_000):
        connector.advance(tenth / 10)
    assert 20 < len(connector.outbox) < 200


def test_patience_runs_out_even_if_the_server_keeps_the_channel_alive():
    connector = accepted(patience=60)
    with pytest.raises(Failure, match=r"somewhere:1 has sent nothing for 6\d s"):
        for second in range(1, 70):
            connector.receive(struct.pack("<II", second, 0), second)
            connector.advance(second + 0.5)


def test_our_own_stall_is_not_held_against_the_server():
    connector = accepted(patience=60)
    connector.outbox.clear()
    connector.advance(1000)
    assert CONNECTIONLESS + b"getchallenge\n" in connector.outbox


def test_an_acceptance_that_nobody_asked_for_changes_nothing():
    connector = accepted(patience=60)
    connection = connector.connection
    connector.receive(CONNECTIONLESS + b"client_connect", 1)
    connector.receive(CONNECTIONLESS + b"print\nServer is full.\n", 1)
    connector.receive(struct.pack("<II", 500, 400) + b"\x07", 1)  # a goodbye to an earlier connection
    assert connector.connection is connection


def test_a_level_that_cannot_be_read_is_named():
    with pytest.raises(Failure, match="it uses protocol 36, not 34"):
        accepted(patience=60).receive(struct.pack("<IIBiiB", 1, 1, 12, 36, 0, 0), 1)


def test_an_endless_download_is_cut_off(monkeypatch):
    monkeypatch.setattr(download, "MAX_MAP_BYTES", 5000)
    fetch = download.MapFetch("maps/x.bsp", 0, NoMaps())
    with pytest.raises(Failure, match="over 5,000 bytes"):
        for _ in range(5):
            fetch.add(Download(bytes(1024), 1))


@pytest.mark.parametrize("move", [Move(yaw=math.nan), Move(forward=math.inf), Move(msec=251)])
def test_an_impossible_move_is_the_callers_mistake(move):
    with pytest.raises(ValueError, match="a move"):
        encode_usercmd(move, (0, 0, 0))


def test_a_split_move_lasts_as_long():
    assert [part.msec for part in Move().split(3)] == [33, 33, 34]
