"""Making again the calls that a node told the recorder of, in their order and with their messages."""

import logging
import zlib
from collections import defaultdict, deque
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import msgspec

from cams._agent import triggers
from cams._errors import MALFORMED, explained
from cams._ids import id_of
from cams._messages import Answer, Message, Retained
from cams._node.scripted import ScriptedCore
from cams._node.solo import Solo
from cams._recording import Recorded, Recording, current_name, everything_in
from cams._society.interface import input_types
from cams._state import SavedState
from cams._wire.notes import NOTES, Call, Copy, Mark, Pointer, Steps
from cams._wire.packets import REPEATED, Decoders, Item, to_item

REORDERING = 64
"""How many ticks apart the messages of one tick may lie in a recording."""
_LONGEST_LAG = 30.0
"""Seconds by which the recorder may have got a message later than the note of its handling."""
_NOTE_DECODERS = {id_of(each): msgspec.msgpack.Decoder(each).decode for each in NOTES}
_log = logging.getLogger("cams")


class Outputs(NamedTuple):
    """What a node sent in one tick, and what the agent sends now. Of tick 0 only what is retained counts."""

    tick: int
    recorded: list[Item]
    replayed: list[Item]


class Script:
    """What a first reading tells about one node's notes."""

    def __init__(self, recording: Recording, node: str, state: SavedState | None) -> None:
        self.recording, self.node = recording, node
        self.start: int | None = None
        """The packet from which the agent has that state. None if the node left no notes."""
        self.pointed_at: set[tuple[str, str]] = set()
        self.retained: dict[tuple[str, str], Recorded] = {}
        """From before the recording."""
        incarnations: dict[str, int] = {}
        saved = zlib.crc32(state.data) if state else None
        for entry in everything_in(recording):
            is_first = incarnations.setdefault(entry.node, entry.position[0]) == entry.position[0]
            if entry.flags & REPEATED and is_first:
                self.retained.setdefault((entry.node, entry.type), entry)
            match self.note_in(entry):
                case Mark() as mark if self.start is None and mark.saved == saved:
                    self.start = entry.packet
                case Call(message=Pointer() as pointer):
                    self.pointed_at.add((pointer.node, current_name(recording, pointer.type)))

    def note_in(self, entry: Recorded) -> Message | None:
        if entry.node != self.node or entry.type not in _NOTE_DECODERS:
            return None
        with explained(f"{self.recording.path} is damaged at packet {entry.packet}", *MALFORMED):
            return _NOTE_DECODERS[entry.type](entry.data)


class _Sent:
    """What the other nodes sent, read as far ahead as it is needed."""

    def __init__(self, script: Script, senders: dict[str, frozenset[str]]) -> None:
        self.extras: deque[Recorded] = deque()
        """Of types that the agent takes and the recorded one did not, so that no note names them."""
        self._script, self._senders = script, senders
        inputs = script.recording.interfaces[script.node].inputs
        self._handled = {current_name(script.recording, port.name) for port in inputs if not port.gathered}
        self._entries = iter(script.recording)
        self._time = 0.0
        self._kept: defaultdict[tuple[str, str, int], deque[Recorded]] = defaultdict(deque)

    def is_linked(self, entry: Recorded) -> bool:
        return not self._senders.get(entry.node, frozenset()).isdisjoint(entry.type.split("/"))

    def read_to(self, time: float) -> None:
        while self._time < time and self._read():
            pass

    def find(self, pointer: Pointer, name: str, time: float) -> msgspec.Raw | None:
        """Messages of one sender and type are handled in their order, so the older ones are let go."""
        kept = self._kept[pointer.node, name, pointer.position[0]]
        while not (kept and kept[-1].position >= pointer.position):
            if self._time > time + _LONGEST_LAG or not self._read():
                break
        while kept and kept[0].position < pointer.position:
            kept.popleft()
        while kept and len(kept) <= pointer.index and kept[-1].position == pointer.position and self._read():
            pass
        is_there = 0 <= pointer.index < len(kept) and kept[pointer.index].position == pointer.position
        return kept[pointer.index].data if is_there else None

    def _read(self) -> bool:
        if (entry := next(self._entries, None)) is None:
            return False
        self._time = entry.time
        if entry.flags & REPEATED:
            return True
        if (entry.node, entry.type) in self._script.pointed_at:
            self._kept[entry.node, entry.type, entry.position[0]].append(entry)
        elif self.is_linked(entry) and self._handled.isdisjoint(entry.type.split("/")):
            self.extras.append(entry)
        return True


class Reenactment:
    def __init__(self, script: Script, alone: Solo, senders: dict[str, frozenset[str]]) -> None:
        assert isinstance(alone.core, ScriptedCore)
        self._script, self._alone, self._core = script, alone, alone.core
        self._sent = _Sent(script, senders)
        agent = alone.core.agent
        self._taken = {id_of(each) for each in input_types(type(agent))}
        self._decoders = Decoders(input_types(type(agent)))
        marked = [(name, getattr(agent, name), it) for name, it in triggers(type(agent)).items()]
        self._timers = {name: method for name, method, trigger in marked if not trigger.types}
        self._gather = next((method for _, method, trigger in marked if trigger.gathers), None)
        self._gathered = {id_of(each) for *_, trigger in marked if trigger.gathers for each in trigger.types}
        self._has_started = False
        self._tick = 0
        """Of the last call in a tick. What happens outside ticks goes with it."""
        self._outputs: dict[int, Outputs] = {}
        self._incomplete: set[int] = set()

    def __iter__(self) -> Iterator[Outputs]:
        """Without the last tick, which the recording's end may have cut short."""
        script = self._script
        for entry in filter(self._sent.is_linked, script.retained.values()):
            self._feed(entry)
        waiting: tuple[Call, Recorded] | None = None
        """A call is made only at the next note, which may tell how far its generator came."""
        for entry in (each for each in everything_in(script.recording) if each.node == script.node):
            if (note := script.note_in(entry)) is None:
                self._outputs_of(entry.tick).recorded.append((entry.type, entry.data))
                continue
            if waiting:
                self._make(*waiting, note if isinstance(note, Steps) else None)
            waiting = (note, entry) if isinstance(note, Call) else None
            if isinstance(note, Mark) and (entry.packet == script.start or note.saved is None):
                self._has_started |= entry.packet == script.start
                self._draw_from(note)
            if len(self._outputs) > REORDERING:
                yield self._finish(min(self._outputs))
            if isinstance(note, Call) and note.tick and self._has_started:
                self._tick = note.tick
        yield from map(self._finish, sorted(self._outputs)[: -1 if self._tick else None])
        if lacking := len(self._incomplete - {self._tick, *self._outputs}):
            _log.warning("ticks left out, since the recording lacks one of their messages: %d", lacking)

    def _draw_from(self, mark: Mark) -> None:
        if mark.random and type(generator := self._core.agent.random) is Random:
            with explained(f"{self._script.recording.path} is damaged", ValueError, OverflowError):
                generator.setstate(mark.random)

    def _finish(self, tick: int) -> Outputs:
        outputs = self._outputs.pop(tick)
        return outputs._replace(tick=0) if tick in self._incomplete else outputs

    def _outputs_of(self, tick: int | None) -> Outputs:
        tick = (tick or self._tick) if self._has_started else 0
        return self._outputs.get(tick) or self._outputs.setdefault(tick, Outputs(tick, [], []))

    def _make(self, call: Call, entry: Recorded, steps: Steps | None) -> None:
        core, extras, at = self._core, self._sent.extras, entry.sent_at
        self._sent.read_to(entry.time)
        while extras and (extras[0].tick or 0) <= (call.tick or self._tick):
            self._feed(extras.popleft())
        if given := call.message:
            message = self._message(given, entry.time)
            is_due = self._has_started or isinstance(message, Retained)
            if message is not None and is_due and (handler := core.handler_of(message)):
                core.perform(call, steps, at, given.node, handler, message)
        elif call.answers is not None and self._gather and self._has_started:
            answers = [
                Answer(each.node, each.priority, message)
                for each in call.answers
                if self._gathered.intersection(self._name(each).split("/"))
                and (message := self._message(each, entry.time)) is not None
            ]
            core.perform(call, steps, at, "", self._gather, answers)
        elif call.timer in self._timers and self._has_started:
            core.perform(call, steps, at, "", self._timers[call.timer])
        self._collect(call.tick)

    def _feed(self, entry: Recorded) -> None:
        """Handle a message that no note names, as if it had come at once."""
        message = self._decoded(entry.node, entry.type, entry.data)
        if (self._has_started or isinstance(message, Retained)) and (
            handler := self._core.handler_of(message)
        ):
            wiring, tick = self._core.wiring, None if isinstance(message, Retained) else entry.tick
            call = Call(tick, entry.remaining - (wiring.budget - wiring.deadline), sent_at=entry.sent_at)
            self._core.perform(call, None, entry.sent_at, entry.node, handler, message)
            self._collect(tick)

    def _collect(self, tick: int | None) -> None:
        self._outputs_of(tick).replayed.extend(map(to_item, self._alone.end_tick()))

    def _name(self, given: Pointer | Copy) -> str:
        return current_name(self._script.recording, given.type)

    def _message(self, given: Pointer | Copy, time: float) -> Message | None:
        name = self._name(given)
        data = given.data if isinstance(given, Copy) else self._sent.find(given, name, time)
        if self._taken.isdisjoint(name.split("/")):
            return None
        if data is None:
            self._incomplete |= {self._tick} - {0}
            return None
        return self._decoded(given.node, name, data)

    def _decoded(self, sender: str, name: str, data: msgspec.Raw) -> Message:
        with explained(f"what {sender} sent does not fit the agent's types", *MALFORMED):
            return self._decoders[name](data)
