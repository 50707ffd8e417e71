"""Small agents for the runtime's tests, some of which misbehave on request."""

import os
import random
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import msgspec

import cams


class Frame(cams.Message):
    number: int


class Knock(cams.Event):
    number: int


class Terrain(cams.Retained):
    name: str


class Proposal(cams.Message):
    number: int
    text: str = ""


class Action(cams.Message):
    number: int
    by: tuple[str, ...] = ()
    text: str = ""


class Acted(cams.Event):
    action: Action


class World(cams.Agent):
    """Opens a tick each period, with one event in it. In lockstep it also waits for the last action."""

    class Config(cams.Config):
        period: Annotated[float, msgspec.Meta(gt=0)] = 1e-9
        lockstep: bool = False
        frames: int = 0
        child: bool = False

    outputs = (Frame, Knock, Terrain, Acted)
    opens_ticks = True

    def start(self):
        self.number = 0
        self.is_answered = True
        self.opened_at = 0.0
        self.emit(Terrain("meadow"))
        if self.config.child:
            subprocess.Popen([sys.executable, "-c", "import signal; signal.pause()"])

    @cams.every(0.005)
    def beat(self) -> None:
        is_due = time.monotonic() - self.opened_at >= self.config.period
        if is_due and (self.is_answered or not self.config.lockstep):
            self.advance()

    @cams.on(Action)
    def act(self, action: Action) -> None:
        self.emit(Acted(action))
        self.is_answered = True
        if self.config.frames and action.number >= self.config.frames:
            self.is_answered = False
            self.finish()
        elif self.config.lockstep:
            self.beat()

    def advance(self):
        self.number += 1
        self.is_answered = False
        self.opened_at = time.monotonic()
        self.open_tick(Frame(self.number))
        self.emit(Knock(self.number))


class Relay(cams.Agent):
    @cams.on(Frame, Knock, Terrain)
    def relay(self, message) -> Frame | Knock | Terrain:
        return message


class Counter(cams.Agent):
    """Proposes on each frame, and remembers every knock."""

    class Config(cams.Config):
        text: str = "count"
        ballast: int = 0

    def __init__(self):
        self.knocks = []
        self.terrain = ""

    @cams.on(Knock)
    def hear(self, knock: Knock) -> None:
        self.knocks.append(knock.number)

    @cams.on(Terrain)
    def survey(self, terrain: Terrain) -> None:
        self.terrain = self.status = terrain.name

    @cams.on(Frame)
    def decide(self, frame: Frame) -> Proposal:
        return Proposal(frame.number, self.config.text)

    def save(self):
        return {"knocks": self.knocks, "ballast": bytes(self.config.ballast)}

    def restore(self, state, version):
        self.knocks = state["knocks"]


class Abstainer(cams.Agent):
    @cams.on(Frame)
    def decide(self, frame: Frame) -> Proposal | None:
        return None


class Endless(cams.Agent):
    @cams.on(Frame)
    def decide(self, frame: Frame) -> Iterator[Proposal]:
        depth = 0
        while True:
            depth += 1
            sum(range(5000))
            yield Proposal(frame.number, str(depth))


class Chooser(cams.Agent):
    @cams.gather(Proposal)
    def choose(self, answers: list[cams.Answer[Proposal]]) -> Action:
        best = answers[0].message if answers else Proposal(0)
        return Action(best.number, tuple(answer.node for answer in answers), best.text)


class Faulty(cams.Agent):
    """Commits `fault` at the stage `when`, but only while the file `trigger` exists, if one is named."""

    class Config(cams.Config):
        when: str = "decide"
        fault: str = "raise"
        trigger: str = ""

    def start(self):
        self.misbehave("start")

    def stop(self):
        self.misbehave("stop")

    @cams.on(Frame)
    def decide(self, frame: Frame) -> Proposal:
        self.misbehave("decide")
        return Proposal(frame.number, "faulty")

    def misbehave(self, stage):
        config = self.config
        if stage != config.when or (config.trigger and not Path(config.trigger).exists()):
            return
        if config.fault == "hang":
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            signal.pause()
        if config.fault == "fatal":
            raise cams.Fatal("the server is full")
        if config.fault == "exit":
            os._exit(3)
        raise ZeroDivisionError(f"fault in {stage}")


class Learner(Counter):
    """Its state has `ballast` bytes of noise, all new after each knock unless its `text` is "steady"."""

    def save(self):
        seed = 0 if self.config.text == "steady" else len(self.knocks)
        return {"knocks": self.knocks, "ballast": random.Random(seed).randbytes(self.config.ballast)}


class Burden(cams.Event):
    number: int
    load: bytes


class Flood(cams.Agent):
    """Sends `count` events as fast as it is called."""

    class Config(cams.Config):
        count: int
        size: int = 0

    sent = 0

    @cams.every(0.005)
    def pour(self) -> Iterator[Burden]:
        for _ in range(min(100, self.config.count - self.sent)):
            self.sent += 1
            yield Burden(self.sent, bytes(self.config.size))


class Bearer(cams.Agent):
    """Takes `seconds` over each event, and notes in `tally` how many it has handled."""

    class Config(cams.Config):
        seconds: float = 0.0
        tally: str = ""

    def __init__(self):
        self.numbers = []

    @cams.on(Burden)
    def bear(self, burden: Burden) -> None:
        if self.config.seconds:
            time.sleep(self.config.seconds)
        self.numbers.append(burden.number)
        if self.config.tally:
            Path(self.config.tally).write_text(str(len(self.numbers)))

    def save(self):
        return self.numbers

    def restore(self, state, version):
        self.numbers = state


class Word(cams.Event):
    name: str
    number: int


class Radio(cams.Bridge):
    class Config(cams.Bridge.Config):
        name: str = ""

    outputs = (Word,)

    @cams.on(Knock)
    def tell(self, knock):
        self.say(Word(self.config.name, knock.number))


class Ear(cams.Agent):
    """Proposes the name in the last word."""

    last = ""

    @cams.on(Word)
    def listen(self, word):
        self.last = word.name

    @cams.on(Frame)
    def decide(self, frame) -> Proposal:
        return Proposal(frame.number, self.last)
