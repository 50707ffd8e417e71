"""Youngblood and Holder's experiment: which societies play, and whom they are compared with."""

import re

import cams

SOCIETIES = ("reflex", "reflex-random", "bpnn-paper", "bpnn", "planner", "falcon", "falcon-random")
SEED = 101
"""A ladder that no society was developed or trained on."""
RANDOM_PERCENTS = (3, 10, 20)


def reference_players() -> list[cams.Society]:
    """Reference players for levels that no person has played: planners of three degrees of clumsiness."""
    return [noisy_planner(percent) for percent in RANDOM_PERCENTS]


def noisy_planner(percent: int) -> cams.Society:
    """The planner with a random actor in place of its reflexes, which takes this share of the ticks."""
    return (
        cams.load_society("planner")
        .with_agent("reflex", "random")
        .configure("reflex", seed=percent)
        .configure("action", intermix=percent / 100, seed=percent)
        .with_name(f"planner-random-{percent:02}")
    )


def load_player(name: str) -> cams.Society:
    """A shipped society, a TOML file, or `planner-random-NN` for any percentage."""
    noisy = re.fullmatch(r"planner-random-([0-9]{1,2})", name, re.IGNORECASE)
    return noisy_planner(int(noisy[1])) if noisy else cams.load_society(name)
