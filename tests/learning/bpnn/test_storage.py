import re
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from dca_nodes.errors import BadInput
from dca_nodes.learning.bpnn import PaperNetwork, RingNetwork, ring, storage

SAMPLES = Path(__file__).parents[2] / "samples"
RING, PAPER = SAMPLES / "bpnn-v1.safetensors", SAMPLES / "bpnn-paper-v1.safetensors"


def test_version_1_opens_and_is_written_again_byte_for_byte(tmp_path):
    for kind, sample in (RingNetwork, RING), (PaperNetwork, PAPER):
        kind.load(sample).save(tmp_path / "copy")
        assert (tmp_path / "copy").read_bytes() == sample.read_bytes()


def test_no_damage_is_misread(tmp_path):
    data, path = PAPER.read_bytes(), tmp_path / "damaged"
    flipped = [data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] for at in range(len(data))]
    for variant in (*flipped, *(data[:length] for length in range(0, len(data), 7)), data + b"\0"):
        path.write_bytes(variant)
        with pytest.raises(BadInput, match=re.escape(str(path))):
            PaperNetwork.load(path)


def test_a_newer_version_is_refused(tmp_path, monkeypatch):
    network = RingNetwork.load(RING)
    with monkeypatch.context() as later:
        later.setattr(storage, "VERSION", 2)
        network.save(tmp_path / "new")
    with pytest.raises(BadInput, match=r"version 2.*upgrade"):
        RingNetwork.load(tmp_path / "new")


def test_other_files_are_named_for_what_they_are(tmp_path):
    with pytest.raises(BadInput, match="is a bpnn-paper model; give a bpnn model"):
        RingNetwork.load(PAPER)
    safetensors.numpy.save_file({"x": np.zeros(2)}, tmp_path / "other")
    with pytest.raises(BadInput, match="some other program wrote it"):
        RingNetwork.load(tmp_path / "other")


@pytest.mark.parametrize(
    ("bias", "cause"),
    [(np.array([np.nan], np.float32), "not finite"), (np.zeros(2, np.float32), "do not fit")],
)
def test_weights_that_cannot_run_are_refused(tmp_path, bias, cause):
    network = RingNetwork.load(RING)
    storage.write_arrays(tmp_path / "bad", ring.KIND, network.weights | {"score.bias": bias}, network.shape)
    with pytest.raises(BadInput, match=cause):
        RingNetwork.load(tmp_path / "bad")
