import re
import signal

from tests.console_support import line, request, write_trace
from tests.dca_support import needs_ipv6, read_until, run, started


def address_in(text, label):
    return re.search(rf"{label}: (http://[^\s#]+)", text)[1]


def test_console_opens_files_prints_its_links_and_stops_on_ctrl_c(tmp_path):
    trace = write_trace(tmp_path / "walk.jsonl")
    with started("dca", "console", trace, "--trial", "P01", "--port", 0, cwd=tmp_path) as process:
        output = read_until(process, "Ctrl-C")
        with line(address_in(output, "Console"), "source=file/walk.jsonl") as page:
            assert page.until("timeline")["frames"] == 50
        with line(address_in(output, "Trial of P01")) as page:
            assert page.until_step("briefing")["total"] == 100
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        assert process.stdout.read() == ""


@needs_ipv6
def test_the_console_serves_on_ipv6():
    with started("dca", "console", "--bind", "[::1]", "--port", 0) as process:
        address = address_in(read_until(process, "Ctrl-C"), "Console")
        assert address.startswith("http://[::1]:")
        with line(address) as page:
            assert page.until("role") == "organiser"


def test_a_missing_file_is_named(tmp_path):
    assert "gone.mcap" in run("dca", "console", tmp_path / "gone.mcap", "--port", 0, status=2).stderr


def test_play_serves_the_console_for_a_human_node_and_a_guest_can_play_but_not_steer():
    with started("dca", "play", "human", "--level", 1) as process:
        address = address_in(read_until(process, "Console: "), "Console")
        with (
            line(address, "source=live/human") as organiser,
            line(link := organiser.until("invitation")) as guest,
        ):
            guest.until_step("briefing")
            while (frame := guest.until("frame"))["me"]["pitch"] < 29:
                guest.say("press", keys={"episode": frame["episode"], "pitch": 30})
                del guest.topics["frame"]
            assert request(link, "societies/human", {"do": "pause", "node": "body"})[0] == 403
            assert guest.topics.keys() == {"role", "phase", "place", "frame"}
        process.send_signal(signal.SIGINT)
        process.wait(60)
