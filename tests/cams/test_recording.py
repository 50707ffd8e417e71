import json

import pytest
from mcap.reader import NonSeekingReader, make_reader
from mcap.records import Message
from mcap.writer import Writer

import cams
from cams._mcap import LiveWriter, read_records
from tests.cams.agents import Abstainer, Counter, Frame, Knock, Proposal
from tests.cams.support import ROOT, is_unbroken, society, started, until

SAMPLE, INDEXED = (ROOT / f"tests/samples/recording-v{version}.mcap" for version in (1, 2))


class Tally(Counter):
    def decide(self, frame) -> Proposal:
        return Proposal(frame.number, f"{len(self.knocks)} knocks on the {self.terrain}")


class OffByOne(Counter):
    def decide(self, frame) -> Proposal:
        return Proposal(frame.number + (frame.number == 3), self.config.text)


def test_a_recorder_killed_in_mid_play_leaves_a_file_that_replays_from_the_recorded_state(tmp_path):
    file = tmp_path / "play.mcap"
    with (
        cams.launch(society(world={"lockstep": True, "period": 0.005}, counter=Tally)),
        started("record", file) as recorder,
    ):
        until(lambda: file.exists() and file.stat().st_size > 100_000)
        recorder.kill()
    recording = cams.Recording(file)
    numbers = [each.message["number"] for each in recording if (each.node, each.type) == ("world", "Frame")]
    assert numbers[0] > 1
    assert is_unbroken(numbers)
    result = cams.replay(recording, "counter")
    assert result.ticks > 20
    assert result.differences == []


def test_a_recording_from_the_first_tick_is_whole_and_other_mcap_readers_open_it(tmp_path):
    file = tmp_path / "play.mcap"
    with (
        cams.launch(society(world={"lockstep": True, "frames": 50}), paused=True) as live,
        cams.Recorder(live.client, file) as recorder,
    ):
        with pytest.raises(cams.SocietyError, match="exists"):
            cams.Recorder(live.client, file)
        live.resume()
        assert not recorder.record(60)
    assert sorted(cams.Recording(file).messages([Knock]), key=lambda each: each.number)[::2] == [
        Knock(n) for n in range(1, 51)
    ]
    with file.open("rb") as stream:
        assert (
            sum(channel.topic == "action/Action" for _, channel, _ in make_reader(stream).iter_messages())
            == 50
        )
        summary = make_reader(stream.seek(0) or stream).get_summary()
    (channel,) = [each for each in summary.channels.values() if each.topic == "counter/Proposal"]
    assert summary.statistics.channel_message_counts[channel.id] == 50
    schema = json.loads(summary.schemas[channel.schema_id].data)
    assert schema["properties"]["message"] == {"$ref": "#/$defs/Proposal"}
    assert schema["$defs"]["Proposal"]["properties"]["number"] == {"type": "integer"}
    whole = file.read_bytes()
    at = whole.rindex(b"\xa5count") + 1
    file.write_bytes(whole[:at] + b"m" + whole[at + 1 :])  # still a sound message, but for the checksum
    with pytest.raises(cams.SocietyError, match="is damaged"):
        list(cams.Recording(file))


@pytest.mark.parametrize("file", [SAMPLE, INDEXED])
def test_a_replay_shows_where_another_agent_differs(file):
    sample = cams.Recording(file)
    for name in ("relay", "counter", "action"):
        assert cams.replay(sample, name).differences == []
    assert cams.replay(sample, "counter", OffByOne).differences == [
        cams.Difference(3, "Proposal.number", 3, 4)
    ]
    assert cams.replay(sample, "counter", text="other").differences[0] == cams.Difference(
        1, "Proposal.text", "count", "other"
    )
    assert cams.replay(sample, "counter", Abstainer).differences[0].replayed is None
    with pytest.raises(cams.SocietyError, match="opens the ticks"):
        cams.replay(sample, "world")


@pytest.mark.parametrize(("sample", "step"), [(SAMPLE, 37), (INDEXED, 173)])
def test_a_file_cut_anywhere_gives_its_first_messages_or_a_clear_refusal(tmp_path, sample, step):
    whole, file = sample.read_bytes(), tmp_path / "cut.mcap"
    frames, counts = list(cams.Recording(sample).messages([Frame])), set()
    for length in range(0, len(whole), step):
        file.write_bytes(whole[:length])
        try:
            read = list(cams.Recording(file).messages([Frame]))
        except cams.SocietyError as error:
            assert "is not a recording" in str(error)
            assert not counts
            continue
        assert read == frames[: len(read)]
        counts.add(len(read))
    assert counts == set(range(len(frames) + 1))


def test_a_file_holds_all_that_was_flushed_at_any_moment_and_in_the_end_its_index_leads_to_each_time(
    tmp_path,
):
    def times_in(path):
        return [each.log_time for each in read_records(path) if isinstance(each, Message)]

    path = tmp_path / "live.mcap"
    with path.open("wb") as file:
        writer = LiveWriter(file)
        for time in range(1, 41):
            if time in (1, 15):
                channel = writer.add_channel(f"from {time}", "msgpack", {}, "Anything", b"{}")
            writer.add_message(channel, time, time, time, bytes(100_000))
            file.flush()  # A kill here leaves the chunk's header behind its messages.
            assert times_in(path) == list(range(1, time + 1))
            writer.flush()
            assert times_in(path) == list(range(1, time + 1))
        writer.finish()
    assert times_in(path) == list(range(1, 41))
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        assert len(reader.get_summary().chunk_indexes) == 5
        sought = [it.log_time for _, _, it in reader.iter_messages(["from 1"], reverse=True)]
    assert sought == list(range(14, 0, -1))


def test_a_newer_recording_is_refused(tmp_path):
    file = tmp_path / "newer.mcap"
    file.write_bytes(SAMPLE.read_bytes().replace(b"version\1\0\0\0001", b"version\1\0\0\0009"))
    with pytest.raises(cams.SocietyError, match="newer cams"):
        cams.Recording(file)


@pytest.mark.parametrize(
    ("sound", "damaged", "message"),
    [
        (b"action/Action", b"action/\xffction", "is damaged by byte"),
        (b"\xa5count", b"\xa5\xffount", "a recorded Proposal is damaged"),
        (b"knocks", b"knacks", "Counter did not start from the recording: KeyError"),
        (b'["Frame"]', b"[       ]", "is damaged in its header"),
        (b'"counter":{"inputs"', b'"cuonter":{"inputs"', "does not describe counter"),
    ],
    ids=range(5),
)
def test_damage_is_named_and_never_taken_for_the_end(tmp_path, sound, damaged, message):
    file = tmp_path / "damaged.mcap"
    file.write_bytes(SAMPLE.read_bytes().replace(sound, damaged))
    with pytest.raises(cams.CamsError, match=message):
        cams.replay(cams.Recording(file), "counter")


def test_a_recording_that_another_tool_has_compressed_is_not_taken_for_an_empty_one(tmp_path):
    file = tmp_path / "compressed.mcap"
    with SAMPLE.open("rb") as source, file.open("wb") as copy:
        writer = Writer(copy)
        writer.start()
        writer.add_metadata("cams", next(NonSeekingReader(source).iter_metadata()).metadata)
        writer.add_message(writer.register_channel("world/Frame", "msgpack", 0), 0, b"", 0)
        writer.finish()
    with pytest.raises(cams.SocietyError, match="is compressed"):
        list(cams.Recording(file))
