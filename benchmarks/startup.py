"""How long each program takes to print its help, beside an interpreter that only imports their parser."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

ROUNDS = 15
SCRIPTS = Path(sys.executable).parent
COMMANDS = {
    "import typer": [sys.executable, "-c", "import typer"],
    "cams --help": [str(SCRIPTS / "cams"), "--help"],
    "dca --help": [str(SCRIPTS / "dca"), "--help"],
}


def seconds_for(command: list[str]) -> float:
    began = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def main() -> None:
    rounds = [[seconds_for(command) for command in COMMANDS.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    print(f"From start to exit, {ROUNDS} interleaved rounds")
    print(f"{'':16}{'median ms':>10}{'x import':>10}")
    for name, median in zip(COMMANDS, medians, strict=True):
        print(f"{name:16}{1000 * median:10.0f}{median / medians[0]:10.2f}")


if __name__ == "__main__":
    main()
