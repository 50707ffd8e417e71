"""Game seconds for each second of processor, in our environments and in ViZDoom, under random actions.

Both sides are charged for their child processes and their resets, and neither for its first start.
"""

import argparse
import contextlib
import itertools
import os
import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import gymnasium as gym
import numpy as np
import psutil
import vizdoom

from benchmarks.intervals import ratio
from benchmarks.processor import own_seconds
from dca_nodes.games.quake2.waking import waking_library

SECONDS = 60.0
"""Of an episode. One that ends sooner is followed by others."""
SIZE = (160, 120)
DOOM_RATE, DECISIONS = 35, 10
LADDER, DEATHMATCH = "dca_nodes.envs:Ladder-v0", "dca_nodes.envs:Deathmatch-v0"

Play = Callable[[float], float]
"""Plays so many game seconds, and returns the game seconds for each second of processor."""


def children() -> set[int]:
    return {child.pid for child in psutil.Process().children(recursive=True)}


@contextlib.contextmanager
def doom(scenario: str, skip: int) -> Iterator[Play]:
    """With one byte a pixel, and with nothing drawn that can be left out."""
    game, before = vizdoom.DoomGame(), children()
    game.load_config(str(Path(vizdoom.scenarios_path) / f"{scenario}.cfg"))
    game.set_window_visible(False)
    game.set_sound_enabled(False)
    game.set_screen_resolution(getattr(vizdoom.ScreenResolution, "RES_{}X{}".format(*SIZE)))
    game.set_screen_format(vizdoom.ScreenFormat.DOOM_256_COLORS8)
    game.set_depth_buffer_enabled(True)
    game.set_labels_buffer_enabled(True)
    for part in ("hud", "crosshair", "weapon", "decals", "particles", "effects_sprites", "messages"):
        getattr(game, f"set_render_{part}")(False)
    game.set_episode_timeout(round(SECONDS * DOOM_RATE))
    game.set_seed(0)
    game.init()
    engine, random = children() - before, np.random.default_rng(0)

    def play(seconds: float) -> float:
        shape = round(seconds * DOOM_RATE / skip), game.get_available_buttons_size()
        actions = random.integers(2, size=shape).tolist()
        began = own_seconds(*engine)
        game.new_episode()
        for action in actions:
            if game.is_episode_finished():
                game.new_episode()
            state = game.get_state()
            assert state.depth_buffer.shape == state.labels_buffer.shape == SIZE[::-1]
            game.make_action(action, skip)
        return seconds / (own_seconds(*engine) - began)

    with contextlib.closing(game):
        yield play


@contextlib.contextmanager
def ours(name: str, **settings: object) -> Iterator[Play]:
    env, seeds, server = gym.make(name, **settings), itertools.count(), set[int]()
    env.action_space.seed(0)

    def tell_server(number: int) -> None:
        for pid in server:
            os.kill(pid, number)

    def play(seconds: float) -> float:
        nonlocal server
        actions = [env.action_space.sample() for _ in range(round(seconds * DECISIONS))]
        others, is_over = children() - server, True
        tell_server(signal.SIGCONT)
        began = own_seconds(*server)
        for action in actions:
            if is_over:
                env.reset(seed=next(seeds))
            is_over = any(env.step(action)[2:4])
        server = children() - others
        spent = own_seconds(*server) - began
        tell_server(signal.SIGSTOP)  # A held server keeps waking, which would slow the rest.
        return seconds / spent

    with contextlib.closing(env):
        try:
            yield play
        finally:
            server &= children()
            tell_server(signal.SIGCONT)


def our_players(stack: contextlib.ExitStack) -> dict[str, tuple[Play, str]]:
    """Each with the scenario that is most like it."""
    players = {"Ladder, vector": (stack.enter_context(ours(LADDER, limit=SECONDS)), "my_way_home")}
    for game, skip in ("quake2", 1), ("openarena", 2):
        for company, opponents, scenario in (
            ("alone", [], "my_way_home"),
            ("reflex", ["reflex"], "deathmatch"),
        ):
            for shown, observation in ("vector", "vector"), ("images", ["depth", "labels"]):
                settings = {"observation": observation, "size": SIZE, "frame_skip": skip, "seconds": SECONDS}
                play = stack.enter_context(ours(DEATHMATCH, game=game, opponents=opponents, **settings))
                players[f"{game}, {company}, {shown}"] = play, scenario
    return players


def compare(rounds: int) -> None:
    with contextlib.ExitStack() as stack:
        dooms = {
            (scenario, skip): stack.enter_context(doom(scenario, skip))
            for scenario in ("my_way_home", "deathmatch")
            for skip in (1, 4)
        }
        players = our_players(stack)
        plays = {**dooms, **{name: play for name, (play, _) in players.items()}}
        for play in plays.values():
            play(0.5)
        measured = np.array([[play(SECONDS) for play in plays.values()] for _ in range(rounds)])
    rates = dict(zip(plays, measured.T, strict=True))
    print(f"Game seconds for each second of processor: {rounds} interleaved rounds of {SECONDS:.0f} s")
    print(f"ViZDoom {vizdoom.__version__}, with depth and labels of {SIZE[0]}x{SIZE[1]}")
    for scenario, skip in dooms:
        print(f"  {f'{scenario}, frame skip {skip}':<30}{rates[scenario, skip].mean():5.0f}")
    print(f"{f'Ours, {DECISIONS} decisions a second':<39}{'beside':<13}{'x skip 1 (95%)':<22}x skip 4 (95%)")
    for name, (_, scenario) in players.items():
        at_1, at_4 = (ratio(rates[name], rates[scenario, skip]) for skip in (1, 4))
        print(f"  {name:<30}{rates[name].mean():5.0f}  {scenario:<13}{at_1:<22}{at_4}")
    if not waking_library():
        print("There is no C compiler, so the Quake II server slept in each step")


def scale(rounds: int) -> None:
    """By the wall clock, so on a machine with nothing else to do."""
    seconds = SECONDS / 2
    rates: dict[int, list[float]] = {1: [], 2: [], 4: []}
    with contextlib.ExitStack() as stack:
        envs = {count: gym.make_vec(DEATHMATCH, count, "async", seconds=seconds) for count in rates}
        for env in envs.values():
            stack.callback(env.close)
            env.reset(seed=0)
            env.action_space.seed(0)
        for _ in range(rounds):
            for count, env in envs.items():
                actions = [env.action_space.sample() for _ in range(round(seconds * DECISIONS))]
                began = time.perf_counter()
                env.reset()
                for action in actions:
                    env.step(action)
                rates[count].append(count * seconds / (time.perf_counter() - began))
    cores = len(os.sched_getaffinity(0))
    print(f"Game seconds a second in async vector environments (quake2, reflex, vector), on {cores} cores")
    for count, measured in rates.items():
        gain = f"  {ratio(np.array(measured), np.array(rates[1]))} x one" if count > 1 else ""
        print(f"  {count} at once{np.mean(measured):6.0f}{gain}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    if rounds < 2:
        parser.error("an interval needs two rounds or more")
    # ViZDoom writes into the working directory.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["CAMS_HOME"] = folder
        compare(rounds)
        scale(rounds)


if __name__ == "__main__":
    main()
