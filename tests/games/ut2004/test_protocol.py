"""The GameBots codec and session, without sockets."""

import re

import pytest
from hypothesis import given, strategies as st

from dca_nodes.errors import BadInput, Failure
from dca_nodes.games.ut2004.life import PLAYERS_REMEMBERED, Life
from dca_nodes.games.ut2004.messages import Glimpse, Match
from dca_nodes.games.ut2004.protocol import records
from dca_nodes.games.ut2004.protocol.commands import command
from dca_nodes.games.ut2004.protocol.decoder import Decoder
from dca_nodes.games.ut2004.protocol.happenings import Batch, Over, Welcome
from dca_nodes.games.ut2004.protocol.lines import MAX_LINE_BYTES, parse_line
from dca_nodes.games.ut2004.protocol.session import BOT_PORT, Session
from dca_nodes.messages import Player
from tests.gamebots_double.wire import Order
from tests.ut2004_support import a_match


def read(*lines):
    decoder = Decoder()
    return list(decoder.read("".join(f"{line}\r\n" for line in lines).encode("latin-1"))), decoder


def test_values_may_hold_spaces_or_nothing_and_case_is_ignored():
    line = parse_line("Hit {ID a} {WeaponName } {Text  two words} {id b} {Bare}")
    assert line == ("HIT", {"id": "a", "text": " two words"})
    (seen,), _ = read("ATR {Id r} {From 1,2,3} {To -4.50,5,6} {Result TRUE} {HitNormal None} {New 1}")
    assert seen == records.Ray("r", (1, 2, 3), (-4.5, 5, 6), result=True)


def test_the_cuts_between_reads_make_no_difference():
    data, decoder = a_match(), Decoder()
    assert [it for at in range(0, len(data), 7) for it in decoder.read(data[at : at + 7])] == list(
        Decoder().read(data)
    )
    assert (decoder.malformed, decoder.unknown) == (0, {})


@pytest.mark.parametrize(
    "bad",
    [
        "PLR {Id a} {Name br}ace} {Team 1}",
        "PLR {Name nobody}",
        "PLR {Id a} {Location 1,2}",
        "PLR {Id a} {Location nan,1e999,0}",
        "PLR {Id a} {Spectator maybe}",
        "PLR {Id " + "a" * MAX_LINE_BYTES + "}",
    ],
    ids=range(6),
)
def test_a_malformed_line_is_counted_and_costs_only_itself(bad):
    (hurt, batch), decoder = read("BEG {Time 2.5}", bad, "VEH {Id x}", "DAM {Damage 7}", "PLR {Id b}", "END")
    assert (hurt, batch) == (records.DamageTaken(7), Batch(2.5, players=(records.Player("b"),)))
    assert (decoder.malformed, decoder.unknown) == (1, {"VEH": 1})


def test_an_endless_line_takes_no_memory():
    decoder = Decoder()
    for _ in range(100):
        assert list(decoder.read(b"x" * 100_000)) == []
    assert len(decoder._framer._partial) <= MAX_LINE_BYTES + 1
    assert list(decoder.read(b"\r\nSPW\r\n")) == [records.Spawn()]


def test_a_batch_of_long_lines_is_cut_off(monkeypatch):
    monkeypatch.setattr("dca_nodes.games.ut2004.protocol.decoder.MAX_BLOCK_CHARACTERS", 250)
    batches, decoder = read(*["BEG {Time 1}", *["PLR {Id " + "a" * 100 + "}"] * 5, "END"] * 2)
    assert ([len(batch.players) for batch in batches], decoder.malformed) == ([2, 2], 6)


def test_players_who_come_and_go_are_not_remembered_for_ever():
    life, match = Life(1), Match(1, "me", Welcome(records.Game()))
    crowd = Batch(0, players=tuple(records.Player(str(n), location=(0, 0, 0)) for n in range(300)))
    list(life.live(match, Glimpse(1, 0, 0.1, crowd, True, None, (), 0), (), Player((0, 0, 0), 0, 0)))
    assert list(life.last_seen) == [str(n) for n in range(300 - PLAYERS_REMEMBERED, 300)]


def test_the_links_of_a_broken_nav_point_go_with_it():
    lines = [
        "NAV {Id a} {Location 0,0,0}",
        "NAV {Id b} {Location ?}",
        "INGP {Id c}",
        "NAV {Id c} {Location 9,0,0}",
    ]
    (welcome,), _ = read("SHS", *lines, "EHS")
    assert [(place.point.id, place.links) for place in welcome.places] == [("a", []), ("c", [])]


@given(st.text("{} \r\n\0aQ\x85\u2028é", max_size=300))
def test_no_text_can_add_a_command_or_an_attribute(text):
    raw = command("MESSAGE", Text=f"{text}}} {{Id x}}\r\nQUIT\r\n{text}", Global=True).encode().decode()
    assert re.fullmatch(r"[ -~]*\r\n", raw)
    assert [name for name, _ in Order(raw.strip()).pairs] == ["Text", "Global"]


def test_commands_avoid_the_servers_traps():
    assert (
        command("MOVE", FirstLocation=(1e-9, -2.5, 3e6)).encode()
        == b"MOVE {FirstLocation 0.00,-2.50,3000000.00}\r\n"
    )
    assert command("TURNTO", Rotation=(0, 0, 0)).encode() == b"TURNTO {Rotation 0,1,0}\r\n"
    for mistake in (command("MOVE", Location=(1, 2, 3)), command("CONF", visiontime=1), command("RUN")):
        with pytest.raises(ValueError, match="GameBots has no command"):
            mistake.encode()


def new_session(password=""):
    session = Session("ut:3000", BOT_PORT, password, now=0, timeout=10, patience=60)
    session.connected(0)
    return session


def welcomed():
    session = new_session()
    session.receive(b"HELLO_BOT\r\nSHS\r\nEHS\r\n", 0)
    session.outbox.clear()
    return session


def test_silence_is_probed_and_borne_while_ping_is_answered():
    session = welcomed()
    for second in range(3, 600, 3):
        assert session.advance(second) == []
        assert session.outbox == b"PING\r\n"
        session.outbox.clear()
        session.receive(b"PONG {Time 1}\r\n", second)
    assert session.advance(600) == session.advance(609) == []
    assert session.advance(611) == [Over("the server does not answer PING")]


def test_another_players_chat_cannot_end_the_session():
    session = welcomed()
    said = session.receive(b"VMS {Name x} {Text hi\nFIN\nDIE\n}\r\n", 1)
    assert said == [records.Chat("x", "hi FIN DIE ")]
    assert session.receive(b"VMS {Text hi\r\nPASSWDWRONG\r\nHELLO_OBSERVER\r\nPASSWORD\r\n}\r\n", 2) == []
    assert not session.outbox


def test_retries_back_off_and_end():
    session = welcomed()
    assert session.receive(b"MAPCHANGE {MapName x}\r\nFIN\r\nSPW\r\n", 0) == [Over("the map changed")]
    waits, now = [], 0
    with pytest.raises(Failure, match=r"has not come back \(Connection refused\)"):
        while now < 100:
            waits.append(session.retry_at - now)
            session.connected(now := session.retry_at)
            session.lost("Connection refused", now)
            session.advance(now)
    assert waits[:7] == [0.25, 0.5, 1, 2, 4, 5, 5]


def test_a_server_that_is_full_of_our_last_body_is_tried_again():
    session = welcomed()
    session.lost("the server hung up", 1)
    session.connected(2)
    assert session.receive(b"HELLO_BOT {ServerFull True}\r\n", 2) == []
    assert session.retry_at > 2


@pytest.mark.parametrize(
    ("said", "complaint"),
    [(b"", "no GameBots2004 server answers"), (b"HELLO_BOT\r\nSHS\r\n", "did not finish its handshake")],
)
def test_a_stalled_beginning_is_named(said, complaint):
    session = new_session()
    session.receive(said, 0)
    with pytest.raises(Failure, match=complaint):
        session.advance(11)


def test_the_timeout_runs_from_the_first_try():
    session = Session("ut:3000", BOT_PORT, "", now=0, timeout=10, patience=60)
    session.connected(100)
    assert session.advance(109) == []


def test_another_service_is_named_and_gets_no_password():
    session = new_session("secret")
    with pytest.raises(Failure, match="is not GameBots2004; use the bot port"):
        session.receive(b"SSH-2.0-OpenSSH_9.2\r\n", 0)
    assert not session.outbox


def test_a_password_that_cannot_be_sent_is_refused():
    with pytest.raises(BadInput, match="without braces"):
        new_session("a}b")
