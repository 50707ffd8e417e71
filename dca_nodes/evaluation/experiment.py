"""Youngblood and Holder's experiment: which societies play, and whom they are compared with."""

import cams

SOCIETIES = ("reflex", "reflex-random", "bpnn-paper", "bpnn", "planner", "falcon", "falcon-random")
SEED = 101
"""A ladder that no society was developed or trained on."""
RANDOM_PERCENTS = (3, 10, 20)


def stand_ins() -> list[cams.Society]:
    """Reference players for levels that no person has played: planners of three degrees of clumsiness.

    Each is the planner with a random actor in place of its reflexes, which takes a share of the ticks.
    """
    planner = cams.load_society("planner").with_agent("reflex", "random")
    return [
        planner.configure("reflex", seed=percent)
        .configure("action", intermix=percent / 100, seed=percent)
        .with_name(f"planner-random-{percent:02}")
        for percent in RANDOM_PERCENTS
    ]
