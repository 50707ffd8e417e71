"""When two names are one person's."""

import re
import unicodedata

from dca_nodes.games.traces import Author

_SCRIPTED = re.compile(r"scripted browser \((.*)\)")


def person_key(name: str) -> str:
    """The same in any letter case and Unicode form. Names that are only alike may be two people's."""
    return " ".join(unicodedata.normalize("NFC", name.lower()).split())


def are_alike(one: str, other: str) -> bool:
    """Whether they may be one person's, as are P01 and P 01, or Groß and GROSS."""

    def outline(name: str) -> str:
        folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", name).casefold())
        return re.sub(r"(?<=\D) (?=\d)|(?<=\d) (?=\D)", "", " ".join(folded.split()))

    return outline(one) == outline(other)


def author_of(name: str, scripted: bool) -> Author:
    """What a program played in a person's place is never marked human."""
    return Author("society", f"scripted browser ({name})") if scripted else Author("human", name)


def person_of(author: Author) -> str | None:
    """The name that `author_of` was given, or None for a bot."""
    if author.kind == "human":
        return author.name
    return scripted[1] if (scripted := _SCRIPTED.fullmatch(author.name)) else None


class Spellings(dict[str, str]):
    """Gives each person the first spelling that it was asked about."""

    def of(self, name: str) -> str:
        return self.setdefault(person_key(name), name)

    def of_author(self, author: Author) -> Author:
        name = person_of(author)
        return author if name is None else author_of(self.of(name), author.kind != "human")
