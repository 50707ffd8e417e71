"""The memory node: every decider's view of the present, and of the past when it asks."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import msgspec

import cams
from dca_nodes.messages import Happening, Percept, Recall, Recollection, Situation, Told
from dca_nodes.nodes.fatal import fatal_if_unusable
from dca_nodes.nodes.memory.journal import Journal
from dca_nodes.nodes.memory.long_term import LongTerm
from dca_nodes.nodes.memory.short_term import ShortTerm

Seconds = Annotated[float, msgspec.Meta(gt=0, le=600)]


class _State(msgspec.Struct):
    short_term: ShortTerm
    long_term: list[bytes]


class Memory(cams.Agent):
    class Config(cams.Config):
        span: Seconds = 2.0
        """How long percepts and sounds stay in short-term memory."""
        sighting_span: Seconds = 10.0
        """How long something stays there after it has left the view."""
        file: cams.HostPath = ""
        """The SQLite file of long-term memory. By default it lies in the node's folder."""

    config: Config

    def start(self) -> None:
        self._short_term = ShortTerm()
        self._journal: Journal | None = None
        with fatal_if_unusable():
            self._long_term = LongTerm(Path(self.config.file or self.folder / "memory.sqlite").expanduser())

    def stop(self) -> None:
        with closing(self._long_term):
            self._commit()
        if error := self._long_term.write_error:
            raise cams.CamsError(f"{error}; what was met since then is not in it. Make room on its disk")

    @cams.on(Percept, needed=True)
    def perceive(self, now: Percept) -> Situation:
        if self._journal is None or self._journal.episode != now.episode:
            self._commit()
            self._journal = Journal(now.level, now.episode)
        self._journal.see(now)
        return self._short_term.situation(now, self.config.span, self.config.sighting_span)

    @cams.on(Happening)
    def pass_on(self, event: Happening) -> Happening:
        self._short_term.note(event)
        if self._journal:
            self._journal.note(event)
        return event

    @cams.on(Told)
    def listen(self, word: Told) -> None:
        self._short_term.hearsay.note(word)

    @cams.on(Recall)
    def recall(self, question: Recall) -> Recollection:
        self._commit()
        with fatal_if_unusable():
            return self._long_term.recall(question.level)

    @cams.every(0.5)
    def _commit(self) -> None:
        with fatal_if_unusable():
            if self._journal and (entries := self._journal.take_entries()):
                self._long_term.commit(entries)
            else:
                self._long_term.flush()
        write_error = self._long_term.write_error
        if write_error != self.status:  # A full disk is no reason to stop playing.
            self.status = write_error
            self.log.warning("%s", write_error or "long-term memory is written again, and nothing was lost")

    def save(self) -> _State:
        self._commit()
        with fatal_if_unusable():
            return _State(self._short_term, self._long_term.pack())

    def restore(self, state: object, version: int) -> None:
        saved = msgspec.convert(state, _State)
        self._short_term = saved.short_term
        with fatal_if_unusable():
            self._long_term.merge(saved.long_term)
