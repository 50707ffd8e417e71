"""numpy arrays as fields of messages, and the fields that a message cannot have."""

import gc
import json
import subprocess
import sys
import tracemalloc
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgpack
import msgspec
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.extra import numpy as arrays
from numpy.typing import NDArray

import cams
from cams._arrays import decoder, encode
from cams._errors import MALFORMED
from tests.cams.agents import Chooser, Frame, Proposal, World
from tests.cams.support import collect, node


@dataclass
class Part:
    mask: NDArray[np.bool_]


class Picture(cams.Message):
    number: int
    pixels: NDArray[np.uint8]
    depth: NDArray[np.floating[Any]] | None = None
    parts: tuple[Part, ...] = ()
    anything: Any = None


class Lens(cams.Agent):
    """Sends a view of a canvas that it goes on painting."""

    def __init__(self):
        self.canvas = np.zeros((200, 300, 3), np.uint8)

    @cams.on(Frame)
    def look(self, frame: Frame) -> Picture:
        self.canvas[5, 7] += 1
        return Picture(frame.number, self.canvas[:, ::-1], np.full(2, 0.5), (Part(np.eye(2, dtype=bool)),))

    def save(self):
        return {"canvas": self.canvas}

    def restore(self, state, version):
        self.canvas = state["canvas"]


class Smudged(Lens):
    def look(self, frame) -> Picture:
        self.canvas[9, 299, 2] = 8
        return super().look(frame)


class Critic(cams.Agent):
    @cams.on(Picture)
    def judge(self, picture: Picture) -> Proposal:
        return Proposal(np.int64(picture.number), str(picture.pixels[5, -8, 0]))


class Anything(cams.Message):
    value: np.ndarray


@settings(max_examples=150)
@given(
    arrays.arrays(
        arrays.scalar_dtypes() | arrays.unicode_string_dtypes() | arrays.array_dtypes(allow_subarrays=True),
        arrays.array_shapes(min_dims=0, min_side=0, max_side=3),
    ),
    st.booleans(),
)
def test_an_array_of_any_plain_dtype_and_layout_arrives_the_same(array, is_turned):
    sent = array.T[::-1] if is_turned and array.ndim else array
    got = decoder(Anything)(encode(Anything(sent))).value
    gc.collect(0)
    assert (got.dtype, got.shape, got.tobytes()) == (sent.dtype, sent.shape, sent.tobytes())
    assert got.flags.aligned and not got.flags.writeable


def test_the_encoding_is_the_documented_one():
    (extension,) = msgpack.unpackb(encode([np.array([[1, 2]], "<u2")]))
    header = msgpack.packb(["<u2", [1, 2]])
    assert extension == msgpack.ExtType(1, len(header).to_bytes(2) + header + b"\1\0\2\0")


def test_a_picture_is_copied_only_to_join_its_pieces_and_never_to_be_read():
    sent, read = Picture(1, np.ones((480, 640, 3), np.uint8), anything=[np.arange(3)]), decoder(Picture)
    tracemalloc.start()
    got = read(encode(sent))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.1 * sent.pixels.nbytes
    assert got.pixels.all() and got.anything[0].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("header", "size"),
    [
        (["|O", [1]], 8),
        ([[["a", "|O"]], [1]], 8),
        (["T", [1]], 16),
        (["|u1", [9]], 8),
        (["|u1", [-1]], 8),
        (["|u1", [0, 2**63]], 0),
        (["<U0", [2**40]], 0),
        (["nonsense", [1]], 8),
        (["(,", [1]], 8),
        ([[1], [1]], 8),
        ("text", 8),
    ],
)
def test_an_array_that_is_not_sound_is_refused_as_malformed(header, size):
    packed = msgpack.packb(header)
    data = msgpack.packb({"value": msgpack.ExtType(1, len(packed).to_bytes(2) + packed + bytes(size))})
    with pytest.raises(MALFORMED):
        decoder(Anything)(data)


def test_an_array_must_have_the_dtype_that_its_field_declares():
    with pytest.raises(msgspec.ValidationError, match=r"array of `uint8`, got `float64` - at `\$.pixels`"):
        decoder(Picture)(encode(Picture(1, np.zeros(1))))
    with pytest.raises(msgspec.ValidationError, match="ndarray"):
        decoder(Picture)(encode(Picture(1, [1])))


@pytest.mark.parametrize("array", [np.array([None]), np.array(["a"], "T"), np.ma.array([1], mask=[True])])
def test_an_array_that_would_need_pickle_or_lose_its_mask_is_not_sent(array):
    with pytest.raises(TypeError, match=r"; (use|send) "):
        encode(Anything(array))


@pytest.mark.parametrize(
    ("annotation", "fix"),
    [
        (Path, "Odd.field is a Path; declare it as str"),
        (dict[str, list[complex | None]], "Odd.field is a complex; use numbers"),
        (msgspec.defstruct("Inner", [("queue", deque[int])]), "Odd.field.queue is a deque"),
        (np.float32, "declare it as int, float or bool"),
        (np.ma.MaskedArray, "declare it as np.ndarray"),
        (list[NDArray[np.object_]], "Odd.field is an array of objects"),
        (np.ndarray | int, "use a field for each type"),
        (Frame | Proposal, "tag=True"),
        ("Missing", "import that name"),
    ],
)
def test_a_field_that_cannot_cross_a_link_fails_the_check_with_the_fix(annotation, fix, monkeypatch):
    odd = msgspec.defstruct("Odd", [("field", annotation)], bases=(cams.Message,), module=__name__)
    monkeypatch.setattr(Critic, "outputs", (odd,))
    with pytest.raises(cams.SocietyError, match=f"Odd cannot travel.*{fix}"):
        cams.check_agent(Critic, start=False)


class Found(Proposal):
    where: Path | None = None


class Finder(Critic):
    def judge(self, picture) -> Found:
        return Found(1, where=Path("here"))


def test_such_a_field_fails_cams_check_and_a_runner_warns_and_hands_it_over(tmp_path, call, caplog):
    (file := tmp_path / "odd.toml").write_text(f'[nodes.finder]\nagent = "{__name__}:Finder"')
    assert "Found.where is a Path" in call("check", file, code=2)
    with cams.Runner(cams.load_society(file)) as live:
        tap = live.tap({"finder": [Found]})
        live.inject("finder", Lens.create().look(Frame(1)))
        assert tap.receive()[0].message.where == Path("here")
    assert "Found.where is a Path" in caplog.text


def test_arrays_reach_nodes_taps_echo_recordings_replays_and_a_successor(tmp_path, call):
    nodes = {
        "world": node(World, lockstep=True, period=0.02),
        "lens": Lens,
        "critic": Critic,
        "action": Chooser,
    }
    society = cams.Society.of(nodes, ["world -> lens -> critic -> action -> world"], budget=30)
    file = tmp_path / "play.mcap"
    with cams.launch(society, paused=True) as live:
        tap = live.tap({"lens": [Picture], "critic": [Proposal]})
        with cams.Recorder(live.client, file) as recorder:
            live.resume()
            while recorder.count < 60:
                recorder.record(0.05)
        echoed = json.loads(call("echo", "lens", "-n", 1))["message"]
        with pytest.raises(cams.CamsError, match=r"Found\.where is a Path"):
            live.client.swap("critic", f"{__name__}:Finder")
        live.client.swap("lens", f"{__name__}:Lens")
        last = live.client.state("lens").state["canvas"][5, 7, 0]
        seen = collect(tap, lambda seen: sum(each.node == "critic" for each in seen) > last + 2)
    assert all(each.message.text == str(each.message.number % 256) for each in seen if each.node == "critic")
    assert next(each for each in seen if each.node == "lens").message.parts[0].mask.trace() == 2
    assert echoed["pixels"] == {"dtype": "uint8", "shape": [200, 300, 3]}
    assert echoed["depth"]["values"] == [0.5, 0.5]
    recording = cams.Recording(file)
    pictures = list(recording.messages([Picture]))
    assert [each.pixels.max() for each in pictures[:3]] == [1, 2, 3]
    assert cams.replay(recording, "lens").differences == cams.replay(recording, "critic").differences == []
    first = cams.replay(recording, "lens", Smudged).differences[0]
    assert (first.where, first.recorded, first.replayed) == ("Picture.pixels[9, 0, 2]", 0, 8)
    assert cams.check_agent(Critic, pictures)[0].text == "1"
    assert len(cams.check_agent(Lens, recording.messages([Frame]))) > 2


class Said(cams.Event):
    values: NDArray[np.int16]


class Speaker(cams.Bridge):
    outputs = (Said,)

    @cams.on(Frame)
    def tell(self, frame):
        self.say(Said(np.array([frame.number, -1], np.int16)))


def test_arrays_cross_a_bridge():
    society = cams.Society.of({"speaker": Speaker}, [])
    with cams.Runner(society) as one, cams.Runner(society) as other:
        tap = other.tap({"speaker": [Said]})
        one.inject("speaker", Frame(7))
        cams.exchange([one, other])
        assert [each.message.values.tolist() for each in tap.receive()] == [[7, -1]]


def test_without_numpy_a_stored_array_is_not_called_damaged(monkeypatch):
    saved = cams.SavedState("Lens", 1, encode(np.zeros(1)))
    monkeypatch.setitem(sys.modules, "numpy", None)
    with pytest.raises(cams.SocietyError, match=r"^cannot read the saved state.*pip install numpy$"):
        _ = saved.state


def test_numpy_is_not_imported_until_an_array_is_met():
    code = f"""
import sys, cams._cli, cams._node.process, cams._replay, cams._conformance, cams._arrays
from tests.cams.agents import Counter, Frame
cams.check_agent(Counter, [Frame(1)])
assert "numpy" not in sys.modules
assert cams._arrays.decoder()({encode(np.arange(3))!r}).sum() == 3
"""
    subprocess.run([sys.executable, "-c", code], check=True)
