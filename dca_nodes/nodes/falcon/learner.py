"""What the two FALCON nodes share: a network that starts as configured and outlives the process."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import msgspec

import cams
from dca_nodes.errors import BadInput
from dca_nodes.learning.falcon import (
    ReactiveFalcon,
    Settings,
    TDFalcon,
    Vocabulary,
    from_bytes,
    load,
    to_bytes,
)
from dca_nodes.messages import Action
from dca_nodes.nodes.falcon.obedience import Obedience
from dca_nodes.nodes.fatal import fatal_if_unusable

NetworkT = TypeVar("NetworkT", TDFalcon, ReactiveFalcon)
SettingsT = TypeVar("SettingsT", bound=Settings)

SHIPPED = Path(__file__).with_name("networks")
Pretrained = Literal["", "falcon-behaviour", "falcon-weapon", "full-role", "full-tactics", "full-weapon"]


class LearnerConfig(cams.Config):
    choice: Literal["network", "random", "script"] = "network"
    """What chooses. The last two are controls: all else stays the same, and nothing is learned."""
    frozen: bool = False
    """Follow the network without exploring or learning."""
    network: str = ""
    """A saved network to start from."""
    rules: tuple[str, ...] = ()
    """Rules to insert before learning, as `dca rules` prints them."""
    tuning: dict[str, Any] = msgspec.field(default_factory=dict)
    """Settings of the network that differ from this node's own."""
    seed: int = 0
    pretrained: Pretrained = ""
    """A shipped network to start from, if there is no kept state, no `network` and no `rules`."""


class Rewards(NamedTuple):
    kill: float = 1.0
    hit: float = 0.3
    pickup: float = 0.2


class _State(msgspec.Struct):
    falcon: bytes
    origin: int
    """A checksum of the configured network that this one grew from."""
    rules: tuple[str, ...]
    set_aside: bytes = b""
    """A kept network of the other design, which the node's rules did not fit."""


def network_in(saved: cams.SavedState | None) -> TDFalcon | ReactiveFalcon | None:
    """The network in a node's saved state, if it is a FALCON node's."""
    state = saved.state if saved else None
    return from_bytes(state["falcon"]) if isinstance(state, dict) and "falcon" in state else None


def shipped_network(name: str) -> TDFalcon | ReactiveFalcon:
    return load(SHIPPED / f"{name}.safetensors")


def tuned(settings: SettingsT, tuning: dict[str, Any]) -> SettingsT:
    try:
        return msgspec.convert(msgspec.to_builtins(settings) | tuning, type(settings))
    except msgspec.ValidationError as error:
        raise BadInput(f"tuning: {error}; the settings are {', '.join(settings.__struct_fields__)}") from None


class Learner(cams.Agent, Generic[NetworkT]):
    config: LearnerConfig
    network: NetworkT
    patience = 30.0

    def empty_network(self, like: Vocabulary | None = None) -> NetworkT:
        """With this node's settings, and the vocabulary of a saved network if it can work with that."""
        raise NotImplementedError

    def is_obeyed(self, action: Action) -> bool | None:
        """Whether the action carries out the present choice; None if there is none."""
        raise NotImplementedError

    @cams.on(Action)
    def note_action(self, action: Action) -> None:
        if (is_obeyed := self.is_obeyed(action)) is not None:
            self.obedience.note(action, is_obeyed)

    @classmethod
    def prepare(cls) -> None:
        """Load the compiled search, which takes longer than a frame."""
        network = cls.create().empty_network()
        state = [0.0] * len(network.vocabulary.inputs)
        network.learn(state, 0, 1.0)
        network.values(state)

    @property
    def learning(self) -> bool:
        return self.config.choice == "network" and not self.config.frozen

    def start(self) -> None:
        self.rng = Random(f"{type(self).__name__} {self.config.seed}")
        self.network = self.empty_network()
        self._origin, self._set_aside, self.obedience = 0, b"", Obedience()
        path = Path(self.config.network).expanduser()
        # The file may lie on the host that the node has just left, and then `restore` brings the network.
        self._lacks_file = bool(self.config.network) and not path.exists()
        with fatal_if_unusable(f"{self.name}: "):
            if self.config.network and not self._lacks_file:
                given = load(path)
                self.network, self._origin = self._grown_from(given), zlib.crc32(to_bytes(given))
            elif self.config.pretrained and self.config.choice == "network" and not self.config.rules:
                self.network = self._grown_from(shipped_network(self.config.pretrained))
            self.network.insert("\n".join(self.config.rules))

    def save(self) -> _State | None:
        if self._lacks_file:
            return None
        return _State(to_bytes(self.network), self._origin, self.config.rules, self._set_aside)

    def restore(self, state: object, version: int) -> None:
        if state is None:
            return
        saved = msgspec.convert(state, _State)
        if self.config.network and not self._lacks_file and saved.origin != self._origin:
            self.log.info("starting from %s instead of the state that was kept", self.config.network)
            return
        network, self._set_aside = self._grown_from(from_bytes(saved.falcon)), saved.set_aside
        if network.vocabulary != self.network.vocabulary and saved.set_aside:
            network, self._set_aside = self._grown_from(from_bytes(saved.set_aside)), saved.falcon
        elif network.vocabulary != self.network.vocabulary and self.config.rules and not self._lacks_file:
            self.log.warning("the kept network has other inputs than the rules, so it is set aside")
            self._set_aside = saved.falcon
            return
        network.insert("\n".join(rule for rule in self.config.rules if rule not in saved.rules))
        self.network, self._origin, self._lacks_file = network, saved.origin, False

    def _grown_from(self, saved: TDFalcon | ReactiveFalcon) -> NetworkT:
        network = self.empty_network(saved.vocabulary)
        network.adopt(saved)
        return network

    def choose(self, state: Sequence[float], allowed: Sequence[int], scripted: int) -> tuple[int, str]:
        """One of the allowed actions, and the reason for it."""
        if self._lacks_file:
            raise cams.Fatal(f"{self.name}: there is no network at {self.config.network}; check the path")
        if self.config.choice == "script":
            return scripted, "by script"
        if self.config.choice == "random":
            return self.rng.choice(allowed), "at random"
        network = self.network
        action = network.select(state, allowed, explore=self.learning)
        self.status = f"{len(network)} rules{self.obedience.remark}"
        if network.winner is None:
            return action, "exploring" if self.learning else "no rule applies"
        return action, network.rule(network.winner).text
