"""How well `dca import` infers actions, on recordings of players whose commands are known."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from random import Random

import cams
from dca_nodes.angles import wrap
from dca_nodes.evaluation.demos import import_demo
from dca_nodes.evaluation.traces import read_trace
from dca_nodes.evaluation.trials import Job, run_job
from dca_nodes.games.quake2 import protocol
from dca_nodes.games.quake2.client import Client
from dca_nodes.games.quake2.demos.importing import STOCK_MOVES_PER_FRAME
from dca_nodes.games.quake2.demos.inference import infer_actions
from dca_nodes.games.quake2.levels import arena
from dca_nodes.games.quake2.recording import Recorder
from dca_nodes.games.quake2.server import Server
from dca_nodes.games.registry import find_game
from dca_nodes.match.observers import Demos
from dca_nodes.messages import Action, Look, Move

Pairs = Sequence[tuple[Action, Action]]
"""What was done, and what was inferred."""

LEVELS = (10, 29, 31, 35, 38, 62, 80, 96)
SECONDS = 40.0
KEYBOARD_FRAMES = 2000
STILL = 0.05
KEYS = {
    0: (1, 0),
    45: (1, -1),
    90: (0, -1),
    135: (-1, -1),
    180: (-1, 0),
    -135: (-1, 1),
    -90: (0, 1),
    -45: (1, 1),
}


def played(society: str, folder: Path) -> Iterator[tuple[Action, Action]]:
    for level in LEVELS:
        demos = folder / f"{society}-{level}"
        done = run_job(
            Job(Demos(find_game(), demos).prepare(cams.load_society(society)), level, time_limit=SECONDS)
        )
        assert not done.result.error, done.result.error
        (folder / "trace").write_bytes(done.trace)
        (inferred,) = import_demo(*demos.iterdir())
        for known, guessed in zip(read_trace(folder / "trace").frames, inferred.frames, strict=False):
            if known.action and guessed.action:
                yield known.action, guessed.action


def typed(folder: Path) -> Iterator[tuple[Action, Action]]:
    """A script that holds random keys and moves as often as the game's own client, so with its physics."""
    chance, known, recorder = Random(1), [], Recorder(folder / "keys", "script")
    yaw, bearing, turn = 0.0, None, 0.0
    with Server(deathmatch=True) as server:
        server.load("courtyard", arena("courtyard").bsp())
        with Client(server.address, listener=recorder.take) as client:
            server.join(client)
            for _ in range(KEYBOARD_FRAMES):
                if chance.random() < 0.2:
                    bearing, turn = chance.choice([None, 0, 0, *KEYS]), chance.gauss(0, 8)
                forward, side = (0, 0) if bearing is None else KEYS[bearing]
                rise = int(chance.random() < 0.04)
                for part in protocol.Move().split(STOCK_MOVES_PER_FRAME):
                    yaw = wrap(yaw + turn / STOCK_MOVES_PER_FRAME)
                    client.move(protocol.Move(yaw, 0, 400 * forward, 400 * side, 200 * rise, msec=part.msec))
                known.append(Action(Move(yaw + (bearing or 0), float(bearing is not None), rise), Look(yaw)))
                server.step()
                while not any(isinstance(it, protocol.Frame) for it in client.poll(1)):
                    server.check()
    recorder.close()
    (trace,) = import_demo(*(folder / "keys").iterdir())
    for action, guessed in zip(known, infer_actions(trace.frames, {}, STOCK_MOVES_PER_FRAME), strict=False):
        if guessed:
            yield action, guessed


def same_way(known: Move, guessed: Move) -> bool:
    """Both stand, or both move within half a keyboard's step of each other."""
    if min(known.speed, guessed.speed) < STILL:
        return max(known.speed, guessed.speed) < STILL
    return abs(wrap(known.yaw - guessed.yaw)) <= 22.5


def precision_and_recall(pairs: Pairs, does: Callable[[Action], bool]) -> str:
    known, guessed = (sum(does(pair[side]) for pair in pairs) for side in (0, 1))
    both = sum(does(one) and does(other) for one, other in pairs)
    return f"{both / max(guessed, 1):.0%} / {both / known:.0%}" if known else "-"


def row(name: str, pairs: Pairs) -> str:
    moves = [same_way(known.move, guessed.move) for known, guessed in pairs]
    forward = [same_way(known.move, Move(guessed.look.yaw)) for known, guessed in pairs if guessed.look]
    looks = [
        max(abs(wrap(known.look.yaw - guessed.look.yaw)), abs(known.look.pitch - guessed.look.pitch)) < 1
        for known, guessed in pairs
        if known.look and guessed.look
    ]
    shares = (f"{sum(hits) / len(hits):>11.0%}" for hits in (moves, forward, looks))
    presses = (
        f"{precision_and_recall(pairs, does):>14}"
        for does in (lambda it: it.move.rise > 0, lambda it: it.move.rise < 0, lambda it: it.trigger)
    )
    return f"{name:<16}{len(pairs):>7}{''.join(shares)}{''.join(presses)}"


def main() -> None:
    print("Share of frames right; for presses, precision / recall. The baseline always says 'forward'.")
    print(f"{'player':<16}{'frames':>7}{'direction':>11}{'baseline':>11}{'view':>11}", end="")
    print(f"{'jump':>14}{'crouch':>14}{'trigger':>14}")
    with tempfile.TemporaryDirectory() as folder:
        for society in ("planner", "reflex-random"):
            print(row(society, list(played(society, Path(folder)))), flush=True)
        print(row("keyboard script", list(typed(Path(folder)))))


if __name__ == "__main__":
    main()
