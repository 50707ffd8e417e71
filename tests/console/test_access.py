import json
import socket
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import InvalidStatus

from dca_nodes.console import Console
from dca_nodes.errors import BadInput
from tests.console_support import line, origin_of, request


def test_every_file_and_socket_needs_the_token(console):
    assert urlsplit(console.address).hostname == "127.0.0.1"
    status, text, headers = request(console.address, "main.js")
    assert (status, "import" in text) == (200, True)
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert headers["Referrer-Policy"] == "no-referrer"
    for address in (origin_of(console.address) + "/", console.address[:-2] + "/"):
        assert [request(address, path)[0] for path in ("", "main.js")] == [403, 403]
        assert request(address, "trials", {"participant": "P01"})[0] == 403
        with pytest.raises(InvalidStatus, match="403"), line(address):
            pass


def test_another_site_or_host_name_is_refused_even_with_the_token(console):
    assert request(console.address, Host="elsewhere.test")[0] == 403
    assert request(console.address, Host="localhost:9")[0] == 200
    for origin in ("http://elsewhere.test", "http://127.0.0.1:9", "null", None):
        assert request(console.address, "trials", {"participant": "P01"}, Origin=origin)[0] == 403
    with pytest.raises(InvalidStatus, match="403"), line(console.address, origin="http://elsewhere.test"):
        pass


def test_a_named_host_is_answered_and_goes_into_participants_links(tmp_path):
    with Console(port=0, hosts=["Lab.test"], out=tmp_path) as console:
        assert request(console.address, Host="lab.test:80")[0] == 200
        assert console.hub.studies.begin_trial("P01", "1", 1).startswith("http://Lab.test:")


def test_a_participant_gets_their_own_seat_and_nothing_else(console):
    link = console.hub.studies.begin_trial("P01", "1", 1)
    for path in ("societies/reflex", "trials", "contests", "files"):
        status, text, _ = request(link, path, {"do": "pause", "node": "body"})
        assert (status, "not steer" in text) == (403, True)
    with line(link, "source=live/reflex") as page:
        page.until_step("briefing")
        assert page.topics.keys() == {"role", "phase", "place"}
        assert "swap" in page.refusal_of("swap", node="body")


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        ("trials", b"{", "will not do"),
        ("trials", {"participant": " "}, "will not do as a name"),
        ("trials", {"participant": "P01", "levels": "0-200"}, "100"),
        ("trials", {"participant": "x" * 70_000}, "the limit"),
        ("files?name=notes.txt", b"hello", "notes.txt is of no kind"),
        ("societies/none", {"do": "stop"}, "stop"),
    ],
    ids=["not JSON", "no name", "no such level", "too long", "not a trace", "no such order"],
)
def test_a_bad_request_is_told_what_is_wrong(console, path, body, words):
    status, text, _ = request(console.address, path, body)
    assert status == 400
    assert words in json.loads(text)["error"]


def test_a_port_that_is_taken_is_named():
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(BadInput, match="--port"),
        Console(port=taken.getsockname()[1]),
    ):
        pass
