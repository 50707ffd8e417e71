"""The rules of FALCON nodes. The topic `networks` says only what there is, and a page asks for its part."""

import math
import zlib
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated

import msgspec

import cams
from dca_nodes.errors import BadInput
from dca_nodes.learning.falcon import ReactiveFalcon, TDFalcon
from dca_nodes.nodes.falcon import network_in

RULES_ON_A_PAGE = 100


class Summary(msgspec.Struct, frozen=True):
    """A node's item in the topic `networks`."""

    size: int
    checksum: int
    """It changes whenever the network learns."""


class Question(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    source: str
    node: str
    words: str = ""
    """A rule's number, or phrases with commas between them, all of which a rule must hold."""
    page: Annotated[int, msgspec.Meta(ge=0)] = 0


class ShownRule(msgspec.Struct, frozen=True):
    number: int
    """From 1, for the oldest."""
    text: str
    reward: float
    updates: int


class RulePage(msgspec.Struct, frozen=True):
    size: int
    found: int
    page: int
    pages: int
    rules: list[ShownRule]
    """The newest first."""


class Network:
    """One node's network at one moment. Its rules are put into words only when a page asks for them."""

    def __init__(self, falcon: TDFalcon | ReactiveFalcon, earlier: "Network | None" = None) -> None:
        self._falcon = falcon
        checksum = zlib.crc32(falcon.art.weights.tobytes() + falcon.updates.tobytes())
        self.summary = Summary(len(falcon), checksum)
        is_alike = earlier is not None and earlier._falcon.vocabulary == falcon.vocabulary
        self._known: dict[bytes, str] = earlier._known if earlier and is_alike else {}
        """The sentences of the latest search, by their weights. Few change from one moment to the next."""

    def page(self, words: str, page: int) -> RulePage:
        found = self._found(words)
        pages = max(1, math.ceil(len(found) / RULES_ON_A_PAGE))
        page = min(page, pages - 1)
        rules = {node: self._falcon.rule(node) for node in found[page * RULES_ON_A_PAGE :][:RULES_ON_A_PAGE]}
        shown = [ShownRule(node + 1, rule.text, rule.reward, rule.updates) for node, rule in rules.items()]
        return RulePage(self.summary.size, len(found), page, pages, shown)

    def _found(self, words: str) -> list[int]:
        nodes, words = range(self.summary.size)[::-1], " ".join(words.casefold().split())
        if (number := words.removeprefix("#")).isdecimal():
            return [node for node in nodes if str(node + 1) == number]
        phrases = [phrase.strip() for phrase in words.split(",") if phrase.strip()]
        return [node for node in nodes if all(phrase in self._sentences[node] for phrase in phrases)]

    @cached_property
    def _sentences(self) -> list[str]:
        rows = [row.tobytes() for row in self._falcon.art.weights]
        texts = [self._known.get(row) or self._falcon.rule(at).text.casefold() for at, row in enumerate(rows)]
        self._known = dict(zip(rows, texts, strict=True))
        return texts


def network_of(saved: cams.SavedState | None, earlier: Network | None = None) -> Network | None:
    """None if the state is not a FALCON node's."""
    return None if (falcon := network_in(saved)) is None else Network(falcon, earlier)


def summaries(networks: Mapping[str, Network]) -> dict[str, Summary]:
    return {node: network.summary for node, network in networks.items()}


def answer(question: Question, networks: Mapping[str, Network]) -> object:
    if question.node not in networks:
        raise BadInput(f"{question.node} has no rules here; choose a society or a recording in which it has")
    return msgspec.to_builtins(networks[question.node].page(question.words, question.page))
