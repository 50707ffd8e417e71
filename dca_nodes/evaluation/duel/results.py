"""What a duel leaves in its folder."""

from contextlib import AbstractContextManager
from pathlib import Path

import msgspec

from dca_nodes.errors import Failure
from dca_nodes.evaluation.duel.play import DuelResults
from dca_nodes.evaluation.duel.scores import VERSION, Scores
from dca_nodes.evaluation.duel.series import SUMMARY
from dca_nodes.evaluation.folders import fresh_folder
from dca_nodes.files import Claim, read_json, write_atomically
from dca_nodes.learning.falcon import save
from dca_nodes.nodes.falcon import network_in

SCORES, SERVER_LOG = "scores.json", "server.log"
MAX_BYTES = 64 * 2**20


def results_folder(folder: Path) -> AbstractContextManager[Claim]:
    return fresh_folder(folder, "duel", (SCORES, SUMMARY))


def write_results(results: DuelResults, folder: Path, *, curves: bool = True) -> None:
    """PLAYER-NODE.safetensors for each network, scores.json, the log, the traces, and the slow curves.png."""
    try:
        try:
            _write_networks(results, folder)
        finally:  # The scores are small, and may fit where a network does not.
            write_atomically(folder / SCORES, msgspec.json.encode(results.scores))
        if results.log:
            write_atomically(folder / SERVER_LOG, results.log.encode())
        for player, traces in results.traces.items():
            for number, trace in enumerate(traces, 1):
                name = player if number == 1 else f"{player}-{number}"
                write_atomically(folder / "traces" / f"{name}.jsonl", trace.encode())
        if curves:
            from dca_nodes.evaluation.duel.plot import learning_curves  # Only here, since it loads slowly.

            write_atomically(folder / "curves.png", learning_curves(results.scores))
    except OSError as error:
        raise Failure(
            f"cannot write the result {error.filename}: {error.strerror}; make room, or choose another --out"
        ) from None


def _write_networks(results: DuelResults, folder: Path) -> None:
    for player, states in zip(results.scores.players, results.states, strict=False):
        for node, saved in states.items():
            if network := network_in(saved):  # a control's network is empty, and so false
                save(network, folder / f"{player.name}-{node}.safetensors")


def read_scores(folder: Path) -> Scores:
    return read_json(folder / SCORES, Scores, VERSION, MAX_BYTES, "scores file", "remove it and play again")
