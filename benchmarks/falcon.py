"""FALCON beside artlib's, and beside a plain read of the weights, at three sizes of network.

Both sides hold the same nodes, with the minefield's 18 state units and 5 actions, and get the same inputs.
Selecting is action enumeration, the only way artlib has. Learning is one lesson that an existing node takes
up. Rounds are interleaved, and each figure is the best round's.
"""

import time
from collections.abc import Callable

import artlib
import numpy as np

from dca_nodes.learning.falcon import TDFalcon, TDSettings, Vocabulary, complement_code

SIZES = (100, 1_000, 10_000)
ROUNDS = 5
RHO = (0.2, 0.2, 0.5)
INPUTS, ACTIONS = 9, 5
VOCABULARY = Vocabulary([f"input {i}" for i in range(INPUTS)], [f"action {i}" for i in range(ACTIONS)])


def seconds_a_call(call: Callable[[], object]) -> float:
    calls, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < 0.01:
        call()
        calls += 1
    return elapsed / calls


def artlib_falcon(states: np.ndarray, actions: np.ndarray, rewards: np.ndarray) -> artlib.FALCON:
    """artlib's FALCON with one node for each row. It complement-codes the action field too."""
    fields = [complement_code(field) for field in (states, actions, rewards)]
    modules = [artlib.FuzzyART(rho=rho, alpha=0.1, beta=1.0) for rho in RHO]
    falcon = artlib.FALCON(*modules, [0.5, 0.5, 0.0], [field.shape[1] for field in fields])
    falcon.partial_fit(*(field[:1] for field in fields))
    for module, field in zip(modules, fields, strict=True):
        module.W = list(field)
        module.weight_sample_counter_ = [1] * len(field)
        module.d_min_, module.d_max_ = np.zeros(field.shape[1] // 2), np.ones(field.shape[1] // 2)
    return falcon


def measure(nodes: int) -> dict[str, float]:
    random = np.random.default_rng(nodes)
    states, rewards = random.random((nodes, INPUTS)), random.random((nodes, 1))
    choices = np.eye(ACTIONS)
    actions = choices[random.integers(ACTIONS, size=nodes)]
    ours = TDFalcon(VOCABULARY, TDSettings(rho=RHO, max_nodes=2 * nodes), seed=0)
    ours.extend(np.hstack([complement_code(states), actions, complement_code(rewards)]).astype(np.float32))
    theirs = artlib_falcon(states, actions, rewards)
    weights = np.array(ours.art.weights)

    state, action, reward = states[7], int(actions[7].argmax()), float(rewards[7, 0])
    coded = [complement_code(field[7:8]) for field in (states, actions, rewards)]
    calls: dict[str, Callable[[], object]] = {
        "select": lambda: ours.select(state, explore=False),
        "learn": lambda: ours.teach(state, action, reward),
        "artlib select": lambda: theirs.get_action(coded[0][0], choices),
        "artlib learn": lambda: theirs.partial_fit(*coded),
        "read": weights.max,
    }
    rounds = [{name: seconds_a_call(call) for name, call in calls.items()} for _ in range(ROUNDS)]
    assert len(ours) == theirs.fusion_art.n_clusters == nodes
    return {name: min(times[name] for times in rounds) for name in calls}


def main() -> None:
    print(f"{'nodes':>6}  {'':15}{'ours, µs':>9}{'artlib, µs':>12}{'times faster':>14}{'plain reads':>13}")
    for nodes in SIZES:
        times = measure(nodes)
        for label, parts in (("select", ["select"]), ("learn", ["learn"]), ("both", ["select", "learn"])):
            ours, theirs = (sum(times[side + part] for part in parts) for side in ("", "artlib "))
            print(
                f"{nodes:>6}  {label:15}{ours * 1e6:>9.1f}{theirs * 1e6:>12.0f}"
                f"{theirs / ours:>14.0f}{ours / times['read']:>13.1f}"
            )


if __name__ == "__main__":
    main()
