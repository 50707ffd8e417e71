"""The control of docs/bpnn.md: `bpnn` with random weights, new for each ladder, on levels 1 to 50."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import cams
from benchmarks.society_files import write_society
from dca_nodes.learning.bpnn import RingNetwork
from dca_nodes.nodes.bpnn.senses import SHAPE

SEEDS = (101, 102, 103)


def levels_finished(seed: int, folder: Path) -> int:
    RingNetwork.untrained(SHAPE, seed).save(model := folder / "model.safetensors")
    untrained = cams.load_society("bpnn").configure("bpnn", model=str(model))
    society = write_society(folder, "untrained", untrained)
    command = [Path(sys.executable).with_name("dca"), "trial", society, "--levels=1-50", f"--seed={seed}"]
    return json.loads(subprocess.check_output([*command, f"--out={folder}/trial", "--json"]))["completed"]


if __name__ == "__main__":
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            print(f"seed {seed}: {levels_finished(seed, Path(folder))} of 50 levels", flush=True)
