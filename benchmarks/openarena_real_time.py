"""`full`, with human aim, joins OpenArena servers that do not wait for it. Each has one bot of skill 5.

The games run at once, for five minutes. Other work on the machine must have a lower priority.
"""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from dca_nodes.evaluation.duel.batch import play_all
from dca_nodes.games.openarena.server import Server

MAPS = ("ce1m7", "kaos", "oa_dm4", "oasago1")
MINUTES, SKILL = 5, 5


def main() -> None:
    with ExitStack() as stack:
        top, duels = Path(stack.enter_context(tempfile.TemporaryDirectory())), {}
        for seed, name in enumerate(MAPS, 1):
            server = stack.enter_context(Server(lockstep=False, seed=seed))
            server.load(name)
            server.add_bot(SKILL)
            duels[top / name] = ["full", "--game=openarena", f"--server={server.address}"]
            duels[top / name] += ["--aim=human", f"--minutes={MINUTES}"]
        for name, scores in zip(MAPS, play_all(duels, len(duels)), strict=True):
            ours = scores.players[0]
            print(f"{name}: {ours.kills} kills, {ours.deaths} deaths")


if __name__ == "__main__":
    main()
