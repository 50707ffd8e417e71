import gzip
import struct
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

import cams
from dca_nodes.angles import wrap
from dca_nodes.errors import BadInput, Failure
from dca_nodes.evaluation.demos import import_demo
from dca_nodes.evaluation.traces import read_trace
from dca_nodes.evaluation.trials import Job, run_job
from dca_nodes.games.quake2.demo import Demo
from dca_nodes.games.quake2.demos import importing
from dca_nodes.games.quake2.protocol import ConfigIndex, Frame, LevelEntered, Move, map_checksum
from dca_nodes.games.quake2.recording import DemoRecorder
from dca_nodes.games.quake2.server import Server
from dca_nodes.games.registry import find_game
from dca_nodes.games.traces import Author
from dca_nodes.match.observers import Demos
from dca_nodes.messages import STAND, Action, Look, Move as Legs
from tests.dca_support import run, run_json
from tests.puppet import room, staged
from tests.quake2_support import drive_until, hall, joined, of_type, play

SAMPLE = Path(__file__).parents[1] / "samples" / "demo-v1.dm2"
"""The reflex society on level 1 of seed 1."""


def blocks_of(data):
    at = 0
    while (length := struct.unpack_from("<i", data, at)[0]) > 0:
        yield data[at : (at := at + 4 + length)]


def test_a_bots_demo_gives_the_trace_of_its_trial(tmp_path):
    done = run_job(Job(Demos(find_game(), tmp_path / "demos").prepare(cams.load_society("reflex")), 5))
    (tmp_path / "trace").write_bytes(done.trace)
    known = read_trace(tmp_path / "trace")
    (imported,) = import_demo(tmp_path / "demos" / "ladder005_s1-reflex.dm2")
    assert (imported.header.player, imported.header.level) == (Author("society", "reflex"), 5)
    assert imported.header.inferred and not known.header.inferred
    assert (imported.touches, imported.end) == (known.touches, known.end)
    for ours, theirs in zip(imported.frames, known.frames, strict=True):
        assert (ours.time, ours.objects, ours.movers) == (theirs.time, theirs.objects, theirs.movers)
        assert ours.player.position == theirs.player.position


def test_known_commands_are_inferred(tmp_path):
    ahead = Look(0)
    script = [
        *[Action(Legs(0), Look(20, 10))] * 3,
        *[Action(Legs(90, 0.5), ahead)] * 3,
        *[Action(STAND, ahead)] * 3,
        *[Action(Legs(-90, rise=-1), ahead)] * 3,
        *[Action(Legs(0), ahead, trigger=True)] * 6,
        Action(Legs(0, rise=1), ahead),
        *[Action(Legs(0), ahead)] * 8,
    ]
    with staged(room(), demos=str(tmp_path / "demos")) as stage:
        for action in script:
            stage.do(action)
    (trace,) = import_demo(*(tmp_path / "demos").iterdir())
    for known, frame in zip(script, trace.frames[-len(script) - 1 : -1], strict=True):
        guessed = frame.action
        assert (guessed.move.rise, guessed.trigger) == (known.move.rise, known.trigger), frame.time
        assert guessed.move.speed == pytest.approx(known.move.speed, abs=0.05)
        assert abs(wrap(guessed.move.yaw - known.move.yaw)) < 1
        assert (guessed.look.yaw, guessed.look.pitch) == pytest.approx(
            (known.look.yaw, known.look.pitch), abs=0.1
        )


@pytest.mark.parametrize(("item", "verdict"), [("cd", "died"), ("health", "ended")])
def test_only_a_map_with_a_cd_has_a_verdict_and_it_has_no_time_limit(tmp_path, item, verdict):
    level = room()
    level.item(item, (200, 0, 0))
    (tmp_path / "room.bsp").write_bytes(bsp := level.bsp())
    blocks = [b"\x0c" + struct.pack("<iiB", 34, 1, 1) + b"\0" * 4 + b"\r\x1f\0%d\0" % map_checksum(bsp)]
    # A frame every 100 s, each with only the kind of motion and the health.
    for number, motion, health in [*((1000 * it + 1, 0, 100) for it in range(5)), (4002, 2, 0)]:
        blocks.append(struct.pack("<BiiBBBHBihBH", 20, number, -1, 0, 0, 17, 1, motion, 2, health, 18, 0))
    (tmp_path / "demo").write_bytes(b"".join(struct.pack("<i", len(it)) + it for it in blocks))
    (trace,) = import_demo(tmp_path / "demo", maps=[str(tmp_path / "room.bsp")])
    assert trace.header.features
    assert (trace.end.verdict, trace.end.frames) == (verdict, 4001)


def test_each_level_gets_a_demo_that_holds_what_the_client_saw(tmp_path):
    recorder, seen = DemoRecorder(tmp_path / "demos", "../me"), []
    with Server() as server:
        server.load("hall", hall("shotgun", monster="guard"))
        with joined(server, listener=recorder.take) as client:
            for _ in range(2):
                seen.append([client.frame, *of_type(Frame, play(server, client, Move(forward=300), 8))])
                server.load("hall", hall("shotgun", monster="guard"))
                drive_until(server, client, lambda happenings: of_type(LevelEntered, happenings))
    recorder.close()
    for name, frames in zip(("hall-___me.dm2", "hall-___me-2.dm2"), seen, strict=True):
        demo = Demo(tmp_path / "demos" / name)
        assert of_type(Frame, demo)[: len(frames)] == frames
        assert not demo.cut_short
        assert max(map(len, blocks_of(demo.path.read_bytes()))) <= 4 + 1390


def test_a_folder_that_cannot_be_written_is_named(monkeypatch, tmp_path):
    level = of_type(LevelEntered, Demo(SAMPLE))[0]
    with pytest.raises(Failure, match="cannot record a demo"):
        DemoRecorder(SAMPLE, "me").take(b"", [level], {})
    recorder, full_disk = DemoRecorder(tmp_path, "me"), Path("/dev/full").open("wb", buffering=0)  # noqa: SIM115
    monkeypatch.setattr(Path, "open", lambda *_, **__: full_disk)
    with pytest.raises(Failure, match="No space left"), closing(recorder):
        recorder.take(b"", [level], {})


def test_a_bots_demo_is_never_human(tmp_path):
    (trace,) = import_demo(SAMPLE, player=Author("human", "me"))
    assert (trace.header.player, trace.end.verdict) == (Author("society", "reflex"), "found")
    refusal = run("dca", "import", SAMPLE, "--out", tmp_path / "trace", "--human", "me", status=2)
    assert "recorded by the society reflex" in refusal.stderr
    assert not (tmp_path / "trace").exists()


def test_a_trace_is_never_written_over_an_archive(tmp_path):
    (archive := tmp_path / "Maps.PKZ").write_bytes(b"PK")
    assert "name a trace" in run("dca", "import", SAMPLE, "--out", archive, status=2).stderr
    assert archive.read_bytes() == b"PK"


def test_a_gzipped_demo_of_two_levels_that_is_cut_short(tmp_path):
    whole = SAMPLE.read_bytes()
    (tmp_path / "demo.gz").write_bytes(gzip.compress(whole[:-4] + whole[:-10]))
    said = run_json("dca", "import", tmp_path / "demo.gz", "--out", tmp_path / "trace.jsonl")
    first, second = (read_trace(tmp_path / name) for name in ("trace.jsonl", "trace-2.jsonl"))
    assert (said["map"], said["frames"]) == ("ladder001_s1", len(first.frames))
    assert tuple(said["last_origin"]) == first.frames[-1].player.position
    assert (len(second.frames), second.end) == (len(first.frames) - 1, None)
    assert [level["cut_short"] for level in said["levels"]] == [False, True]


def test_damage_gives_a_clear_error_or_a_trace_that_can_be_read(tmp_path):
    # Under another name, the level need not be generated for each try.
    whole, chance, refused = SAMPLE.read_bytes().replace(b"maps/ladder", b"maps/rudder"), Random(1), 0
    for _ in range(150):
        data = bytearray(whole)
        for _ in range(3):
            data[-chance.randrange(1, 1200)] = chance.randrange(256)
        (tmp_path / "demo").write_bytes(data)
        try:
            traces = list(import_demo(tmp_path / "demo"))
        except BadInput:
            refused += 1
            continue
        (tmp_path / "trace").write_bytes(traces[0].encode())
        assert read_trace(tmp_path / "trace") == traces[0]
    assert 0 < refused < 150


@pytest.mark.parametrize("limit", ["MAX_LEVELS", "MAX_FRAMES", "MAX_ENTITIES"])
def test_a_demo_past_a_limit_is_refused(monkeypatch, limit):
    monkeypatch.setattr(importing, limit, 0)
    with pytest.raises(BadInput, match="split it"):
        list(import_demo(SAMPLE))


def test_the_human_duel(public_data):
    path = public_data / "quake2/demos/testduel.dm2"
    (trace,) = import_demo(path)
    assert (trace.header.player, trace.header.map) == (Author("human", "claire"), "q2rdm2")
    assert len(trace.frames) == 3199
    assert trace.frames[0].player.position == (293.375, 1103.625, 84.75)
    assert trace.frames[-1].player.position == (-352, 784, -263.875)

    # The grunt of a jump is evidence that the inference does not use.
    demo = Demo(path)
    grunts = {
        at - 1
        for at, frame in enumerate(of_type(Frame, demo))
        for sound in frame.sounds
        if sound.entity == 3 and "*jump" in demo.decoder.configstrings[ConfigIndex.SOUNDS + sound.index]
    }
    jumps = {at for at, frame in enumerate(trace.frames) if frame.action and frame.action.move.rise > 0}
    assert len(jumps & grunts) > 0.9 * max(len(jumps), len(grunts)) > 80


def test_a_given_map_brings_feature_points_only_if_it_is_the_one_played(public_data):
    demo = public_data / "quake2/demos/AQtion-doors-guide.dm2"
    (trace,) = import_demo(
        demo, maps=[str(public_data / "quake2/maps" / it) for it in ("sample.bsp", "city.bsp")]
    )
    assert any(touch.feature.startswith("door-") for touch in trace.touches)
    (trace,) = import_demo(demo, maps=["courtyard"], player=Author("society", "other"))
    assert (trace.header.features, trace.header.player) == ((), Author("society", "other"))
