"""A node as a sentence in the user's own names, and a sentence as a node.

    IF health is 0.4 and being damaged and distance is 0 to 0.3 THEN engage WITH reward 0.718

A node's state weights are a box: `w` is each input's lowest value, and one minus its complement's weight
is the highest. An input that may be anything is left out of the sentence.
"""

import difflib
import functools
import re
from collections.abc import Sequence

import msgspec
import numpy as np

from dca_nodes.errors import BadInput
from dca_nodes.learning.falcon.kernels import Floats

MAX_NAMES = 1024
MAX_RULE_LENGTH = 10_000

_KEYWORDS = frozenset({"if", "then", "with", "and", "or", "is", "not", "anything", "nothing"})
_SENTENCE = re.compile(
    r"if (?P<state>.+?) then (?P<actions>.+?)(?: with reward (?:of )?(?P<reward>\S+?))?\.?"
)
_RANGE = re.compile(r"(?P<name>.+) is (?P<low>\S+)(?: to (?P<high>\S+))?")


class Rule(msgspec.Struct, frozen=True):
    """What one node knows. `str(rule)` is the sentence."""

    text: str
    conditions: dict[str, tuple[float, float]]  # input: (lowest, highest)
    actions: tuple[str, ...]  # several after negative feedback: any of these
    reward: float
    confidence: float
    updates: int  # how many times the node has learned

    def __str__(self) -> str:
        return self.text


class Vocabulary(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The names of a network's inputs and actions.

    `flags` are the inputs that read as yes or no. Of the `exclusive` flags one holds at a time, so a rule
    that names it leaves the rest unsaid. `one_hot` names further inputs, which end the state and get no
    complements.
    """

    inputs: Sequence[str]
    actions: Sequence[str]
    flags: Sequence[str] = ()
    exclusive: Sequence[str] = ()
    one_hot: Sequence[str] = ()

    def __post_init__(self) -> None:
        for kind in ("inputs", "actions"):
            _check_names(kind, getattr(self, kind))
        _check_names("inputs", [*self.inputs, *self.one_hot])
        for some, kind in ((self.flags, "inputs"), (self.exclusive, "flags")):
            if strays := [name for name in some if name not in getattr(self, kind)]:
                raise BadInput(f"{strays[0]!r} is not among the {kind}; add it there")
        for kind in self.__struct_fields__:
            msgspec.structs.force_setattr(self, kind, tuple(getattr(self, kind)))

    @property
    def state_units(self) -> int:
        """The length of the state field, complements included."""
        return 2 * len(self.inputs) + len(self.one_hot)

    def describe(self, weights: Floats, confidence: float, updates: int) -> Rule:
        """The rule that a node with these weights stands for."""
        names, values = (*self.inputs, *self.one_hot), weights.tolist()
        complements = values[len(names) : self.state_units] + [0.0] * len(self.one_hot)
        boxes = {
            name: (round(low, 3), round(max(low, 1 - complement), 3))
            for name, low, complement in zip(names, values, complements, strict=False)
        }
        conditions = {name: box for name, box in boxes.items() if box != (0, 1)}
        if (1, 1) in (boxes[flag] for flag in self.exclusive):
            conditions = {n: box for n, box in conditions.items() if n not in self.exclusive or box != (0, 0)}
        strengths = values[self.state_units : -2]
        strongest = max(strengths)
        actions = tuple(a for a, w in zip(self.actions, strengths, strict=True) if 0 < w == strongest)
        reward = read_reward(*values[-2:])
        state = " and ".join(self._phrase(name, *box) for name, box in conditions.items()) or "anything"
        text = f"IF {state} THEN {self._advice(actions)} WITH reward {reward:.3f}"
        return Rule(text, conditions, actions, reward, confidence, updates)

    def parse(self, sentence: str) -> Floats:
        """The weights of the node that a sentence stands for. The reward is 1 unless it says otherwise."""
        if len(sentence) > MAX_RULE_LENGTH:
            raise BadInput(f"a rule may be {MAX_RULE_LENGTH:,} characters long; split this one")
        parts = _SENTENCE.fullmatch(_plain(sentence))
        if parts is None:
            raise BadInput(
                f"cannot read {sentence.strip()!r:.80}; write a rule like "
                f"'IF {self._phrase(self.inputs[0], 1, 1)} THEN {self.actions[0]} WITH reward 0.8'"
            )
        if parts["state"] == "anything":
            raise BadInput("a rule without a condition can never win the choice; give it at least one")
        names = (*self.inputs, *self.one_hot)
        low, high = np.zeros(len(names)), np.ones(len(names))
        for phrase in parts["state"].split(" and "):
            index, lowest, highest = self._condition(phrase, names)
            low[index], high[index] = max(low[index], lowest), min(high[index], highest)
            if low[index] > high[index]:
                raise BadInput(f"no value of {names[index]!r} fits this rule; check its range")
            if highest < 1 and names[index] in self.one_hot:
                raise BadInput(f"{names[index]!r} is one-hot, so a rule can only ask for it; name another")
        group = [names.index(flag) for flag in self.exclusive]
        if 1 in low[group]:
            high[group] = low[group]
        named = parts["actions"].removeprefix("anything but ")
        actions = np.zeros(len(self.actions))
        actions[[_find("action", name, self.actions) for name in named.split(" or ")]] = 1
        if named != parts["actions"]:
            actions = 1 - actions
        reward = _number(parts["reward"] or "1")
        complements = 1 - high[: len(self.inputs)]
        return np.concatenate([low, complements, actions, [reward, 1 - reward]]).astype(np.float32)

    def _phrase(self, name: str, low: float, high: float) -> str:
        if low == high and low in (0, 1) and (name in self.flags or name in self.one_hot):
            return name if low else f"not {name}"
        return f"{name} is {low:g}" if low == high else f"{name} is {low:g} to {high:g}"

    def _advice(self, actions: tuple[str, ...]) -> str:
        others = [action for action in self.actions if action not in actions]
        if 0 < len(others) < len(actions):
            return "anything but " + " or ".join(others)
        return " or ".join(actions) or "nothing"

    def _condition(self, phrase: str, names: Sequence[str]) -> tuple[int, float, float]:
        if box := _RANGE.fullmatch(phrase):
            index = _find("input", box["name"], names)
            return index, _number(box["low"]), _number(box["high"] or box["low"])
        index = _find("input", phrase.removeprefix("not "), names)
        if names[index] not in (*self.flags, *self.one_hot):
            raise BadInput(f"{phrase!r} needs a value, as in '{names[index]} is 0.2 to 0.6'")
        value = float(not phrase.startswith("not "))
        return index, value, value


def read_reward(weight: float, complement: float) -> float:
    """The value that a node's two reward weights stand for."""
    return weight / (weight + complement) if weight + complement > 0 else 0.5


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _check_names(kind: str, names: Sequence[str]) -> None:
    if isinstance(names, str) or not 1 <= len(names) <= MAX_NAMES:
        raise BadInput(f"{kind} must be a list of 1 to {MAX_NAMES} names")
    for name in names:
        if not (isinstance(name, str) and name.strip() and name.isprintable()) or "#" in name:
            raise BadInput(f"{name!r} cannot name one of the {kind}; use printable text without '#'")
        if reserved := _KEYWORDS.intersection(name.casefold().split()):
            raise BadInput(f"the name {name!r} holds {min(reserved)!r}, which rules use; reword it")
    if len({_plain(name) for name in names}) < len(names):
        raise BadInput(f"two {kind} have the same name; give each its own")


def _find(kind: str, name: str, names: Sequence[str]) -> int:
    known = _indices(tuple(names))
    if name not in known:
        nearest = difflib.get_close_matches(name, known, 1)
        hint = f"did you mean {nearest[0]!r}?" if nearest else f"use one of: {', '.join(names)}"
        raise BadInput(f"there is no {kind} {name!r:.80}; {hint}")
    return known[name]


@functools.lru_cache(maxsize=16)
def _indices(names: tuple[str, ...]) -> dict[str, int]:
    return {_plain(name): index for index, name in enumerate(names)}


def _number(text: str) -> float:
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise BadInput(f"{text!r:.40} is not a number between 0 and 1; rules use scaled values")
    return value
