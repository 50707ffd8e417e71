import contextlib
import random
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from dca_nodes.errors import BadInput
from dca_nodes.learning.falcon import ReactiveFalcon, TDFalcon, Vocabulary, from_bytes, load, save, to_bytes
from dca_nodes.learning.tensor_files import Format

SAMPLE = Path(__file__).parents[1] / "samples" / "falcon-v1.safetensors"
WORDS = Vocabulary(inputs=["health", "seen"], actions=["engage", "escape"], flags=["seen"])


def train(network, seed, lessons=60):
    rng = random.Random(seed)
    for _ in range(lessons):
        network.learn([rng.random(), rng.random() < 0.5], rng.randrange(2), rng.random())
        network.end_trial()
    return network


@pytest.mark.parametrize("kind", [TDFalcon, ReactiveFalcon])
@pytest.mark.parametrize("lessons", [0, 60])
def test_a_loaded_network_learns_on_as_if_never_saved(kind, lessons, tmp_path):
    original = train(kind(WORDS), 0, lessons)
    save(original, tmp_path / "network.safetensors")
    loaded = load(tmp_path / "network.safetensors")
    assert (type(loaded), loaded.epsilon, loaded.rules()) == (kind, original.epsilon, original.rules())
    assert to_bytes(train(loaded, 1)) == to_bytes(train(original, 1))


def test_the_stored_sample_opens():
    assert str(load(SAMPLE).rule(0)) == "IF health is 0.4 and seen THEN engage WITH reward 0.718"


def test_a_newer_version_is_refused():
    newer = SAMPLE.read_bytes().replace(rb"version\":1", rb"version\":2")
    with pytest.raises(BadInput, match=r"version 2.*upgrade"):
        from_bytes(newer)


def test_other_files_are_refused_by_name(tmp_path):
    path = tmp_path / "other.safetensors"
    with pytest.raises(BadInput, match="cannot read the network"):
        load(path)
    for data in (b"", b"text" * 10, SAMPLE.read_bytes()[:-3], safetensors.numpy.save({"x": np.ones(2)})):
        path.write_bytes(data)
        with pytest.raises(BadInput, match=r"other\.safetensors: not a FALCON network"):
            load(path)


def test_the_sample_is_written_again_byte_for_byte():
    assert to_bytes(load(SAMPLE)) == SAMPLE.read_bytes()


def test_a_header_nested_too_deep_is_refused():
    header = '{"version": 1, "other": ' + "[" * 100_000
    with pytest.raises(BadInput, match="damaged"):
        from_bytes(safetensors.numpy.save({}, {"falcon": header}))


def test_weights_that_are_not_numbers_are_refused():
    layout = Format("falcon", 1, "FALCON network")
    arrays, details = layout.unpack(SAMPLE.read_bytes(), dict, "the sample")
    with pytest.raises(BadInput, match="nan"):
        from_bytes(layout.pack(arrays | {"weights": arrays["weights"] * np.float32("nan")}, details))


def test_any_damaged_byte_gives_a_clear_error_or_the_same_network():
    rng, whole = random.Random(0), SAMPLE.read_bytes()
    for _ in range(800):
        data = bytearray(whole)
        data[rng.randrange(len(data))] = rng.randrange(256)
        with contextlib.suppress(BadInput):
            assert to_bytes(from_bytes(bytes(data))) == whole
