"""Feeds each parser damaged copies of sound input: `python -m tests.fuzz --seconds 60 [TARGET ...]`.

A target reads what it is given or refuses it with the product's own error. Anything else is a fault: another
exception, a warning, a crash, or passing the cap on memory or on time. A case is made from its number alone,
so `--case N TARGET` repeats it.
"""

import argparse
import contextlib
import copy
import faulthandler
import io
import itertools
import math
import multiprocessing
import resource
import signal
import struct
import sys
import tempfile
import time
import tomllib
import traceback
import warnings
from functools import cache
from pathlib import Path
from random import Random

import msgspec
import psutil
import tomli_w
from mcap import records as mcap
from mcap.data_stream import RecordBuilder
from mcap.stream_reader import StreamReader

import cams
from cams import _state
from cams._errors import MALFORMED
from cams._wire import channel, control, packets, zmtp
from dca_nodes.errors import BadInput, Failure
from dca_nodes.games.openarena import (
    checkup as oa_checkup,
    drawing as oa_drawing,
    maps as oa_maps,
    physique as oa_physique,
    protocol as oa_protocol,
    recording as oa_recording,
)
from dca_nodes.games.openarena.maps import mechanisms as oa_mechanisms
from dca_nodes.games.openarena.protocol import (
    channel as oa_channel,
    connector as oa_connector,
    decoder as oa_decoder,
    reader as oa_reader,
)
from dca_nodes.games.openarena.protocol.writer import Writer
from dca_nodes.games.quake2 import messages as q2, percept as q2_percept, protocol
from dca_nodes.games.quake2.levels import Box, Heading, Level
from dca_nodes.games.quake2.maps import load_map, read_bsp
from dca_nodes.games.quake2.maps.mechanisms import site_of
from dca_nodes.games.quake2.protocol.connector import CONNECTIONLESS, Connector
from dca_nodes.games.quake2.surveyor import Surveyor
from dca_nodes.games.transcript import Transcript
from dca_nodes.games.ut2004 import messages as ut, percept as ut_percept
from dca_nodes.games.ut2004.inventory import Inventory
from dca_nodes.games.ut2004.protocol import happenings as ut_happenings, state as ut_state
from dca_nodes.games.ut2004.surveyor import graph_of
from dca_nodes.learning.falcon import Vocabulary
from dca_nodes.navigation.derivation import survey
from dca_nodes.navigation.router import Router
from tests import openarena_map_support as oa_plans
from tests.cams.agents import Counter, Frame
from tests.map_support import extended, lumps_of, zip_of
from tests.quake2_support import hall, pak_of
from tests.ut2004_support import a_match

MEMORY_BYTES = 256 << 20  # on top of what the imports take
CPU_SECONDS = 5  # for one case
SAMPLES = Path(__file__).parent / "samples"
REFUSALS = (BadInput, Failure, cams.CamsError)

NUMBERS = (0, 1, -1, 2, 127, 255, 1023, 1024, 2**15 - 1, 2**16 - 1, 2**31 - 1, -(2**31), 2**32 - 1, 2**63 - 1)
FLOATS = (0.0, 1.0, -1.0, 0.5, 1e-40, 300.0, -300.0, 1e30, float("inf"), float("nan"))
WORDS = (
    *("", " ", "\0", "\n", "\r\n", "\x1c1", "\xff", "{", "}", '"', ",", ".", "/", "*1", "*0", "-", "->"),
    *("None", "nan", "1e-320", "1e308", "-1", "0", "9" * 30, "9" * 5000, "x" * 300, "./\0", "~x.py:X"),
)  # fmt: skip
# In MessagePack: a map as a key, a vast array, a date beyond the calendar, and deep nesting.
TRAPS = (b"\x81\x80\0", b"\xdd\x7f\xff\xff\xff", b"\xc7\x0c\xff" + bytes(4) + b"\x7f" * 8, b"\x91" * 3000)


# Mutations: of bytes, of a sequence of parts, and of a tree of values.


def mangled(chance, data):
    at, span = chance.randint(0, len(data)), chance.choice((1, 1, 2, 4, 4, 8))
    number = (chance.choice(NUMBERS) % 256**span).to_bytes(span, "little")
    word = chance.choice(WORDS).encode("latin-1") if chance.random() < 0.8 else chance.choice(TRAPS)
    elsewhere = chance.randint(0, len(data))
    overwritten = data[:at] + chance.choice((number, chance.randbytes(span))) + data[at + span :]
    inserted = data[:at] + chance.choice((word, data[elsewhere : elsewhere + 40])) + data[at + span // 2 :]
    return chance.choice((overwritten,) * 4 + (inserted, inserted, data[:at] + data[at + span :], data[:at]))


def reworded(chance, line):
    """Another value in place of one word, with the brace or quote after it left standing."""
    words = line.split(b" ")
    at = chance.randrange(len(words))
    end = words[at][len(words[at].rstrip(b'}"')) :]
    words[at] = chance.choice(WORDS).encode("latin-1") + end
    return b" ".join(words)


def shuffled(chance, parts, change=mangled):
    """Some parts are changed, lost, repeated or out of place."""
    parts = list(parts)
    for _ in range(chance.choice((1, 1, 2, 5, len(parts) // 8 + 1))):
        at = chance.randrange(len(parts))
        changed, repeated = [change(chance, parts[at])], [parts[at]] * chance.choice((2, 30))
        parts[at : at + 1] = chance.choice((changed, changed, changed, repeated, [chance.choice(parts)], []))
        parts = parts or changed
    return parts


def twisted(chance, value):
    """One value somewhere in the tree is replaced or lost."""
    if isinstance(value, dict | list) and value and chance.random() < 0.9:
        value = copy.copy(value)
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = twisted(chance, value[key])
        if chance.random() < 0.1:
            del value[key]
        return value
    alike = {int: NUMBERS, float: FLOATS, str: WORDS}.get(type(value))
    return chance.choice(alike if alike and chance.random() < 0.8 else (*NUMBERS, *WORDS, [], {}, [[]], True))


def repacked(chance, data):
    """MessagePack, changed in its values or in its bytes."""
    if chance.random() < 0.6:
        with contextlib.suppress(Exception):  # an earlier change may have broken it
            return packets.encode(twisted(chance, msgspec.msgpack.decode(data)))
    return mangled(chance, data)


# Sound input.


@cache
def level_with_everything():
    level = Level("everything")
    level.room(Box(0, 0, 0, 320, 256, 256))
    level.block(Box(192, 0, 0, 320, 256, 96))
    level.lift(Box(128, 0, 0, 192, 64, 96))
    level.ladder(Box(184, 192, 0, 192, 256, 96), Heading.EAST)
    level.pool(Box(0, 192, -64, 64, 256, 0))
    level.ramp(Box(64, 192, 0, 128, 256, 32), Heading.EAST)
    level.door(Box(96, 0, 0, 104, 64, 128), level.button((0, 96, 0), Heading.WEST))
    level.door(Box(256, 0, 96, 264, 64, 224), level.item("red_key", (96, 128, 0)))
    level.teleporter((288, 128, 96), (64, 128, 0))
    level.start((32, 32, 0))
    return level.bsp()


@cache
def quake2_payloads():
    """What the real server sent from `new` onwards, and then a demo's frames, which hold a fight."""
    entries = Transcript.load(SAMPLES / "transcript-quake2-v1.jsonl").entries
    sent = [it.data for it in entries if it.direction == "received"]
    payloads = [data[8:] for data in sent if not data.startswith(CONNECTIONLESS)]
    demo = io.BytesIO((SAMPLES / "demo-v1.dm2").read_bytes())
    blocks = iter(lambda: demo.read(int.from_bytes(demo.read(4), "little", signed=True)), b"")
    return payloads + list(blocks)[-20:]


@cache
def openarena_messages():
    """What the real server sent from its gamestate onwards."""
    return [message for _, message in oa_recording.messages_in((SAMPLES / "demo-v1.dm_71").read_bytes())]


class Maps:
    def __init__(self, bsp):
        self.bsp = bsp

    def find(self, path, checksum):
        return self.bsp

    def keep(self, bsp):
        assert bsp == hall()


# Targets. Each takes the source of chance, and a file that it may write.


def datagrams(chance, file):
    play_quake2(chance, shuffled(chance, quake2_payloads()), Maps(hall()))


def download(chance, file):
    bsp = hall()
    pieces = [bsp[at : at + 1024] for at in range(0, len(bsp), 1024)]
    payloads = [
        struct.pack("<BiiB", 12, 34, 1, 0) + b"\0\0\0hall\0",
        b"\x0d\x21\0maps/hall.bsp\0\x0d\x1f\0%d\0" % protocol.map_checksum(bsp),
        b"\x0bprecache 1\n\0",
        *(
            struct.pack("<BhB", 16, len(piece), 100 * number // len(pieces)) + piece
            for number, piece in enumerate(pieces, 1)
        ),
        struct.pack("<BiiBBBHiBH", 20, 1, -1, 0, 0, 17, 0, 0, 18, 0),
    ]
    play_quake2(chance, shuffled(chance, payloads), Maps(None))


def play_quake2(chance, payloads, maps):
    arriving = [CONNECTIONLESS + b"challenge 7", CONNECTIONLESS + b"client_connect"]
    arriving += [struct.pack("<II", number, 0) + payload for number, payload in enumerate(payloads, 1)]
    session = Connector("fuzz:1", "\\name\\x", 7, maps, now=0, timeout=10, patience=60)
    percept = started(q2_percept.Perception)
    for tenth, datagram in enumerate(shuffled(chance, arriving) if chance.random() < 0.3 else arriving):
        for it in session.receive(datagram, tenth / 10):
            if isinstance(it, protocol.LevelEntered):
                percept.enter(q2.Level(1, it))
            elif isinstance(it, protocol.Frame):
                percept.collect(q2.Effects(1, it.sounds, it.flashes, it.temp_entities))
                held = session.connection.inventory if session.connection else {}
                view = q2.View(1, tenth / 10, it, held, "", tuple(range(len(q2_percept.WEAPONS))))
                packets.encode(list(percept.perceive(view)))
        session.move(protocol.Move())
        session.advance(tenth / 10)


def openarena_datagrams(chance, file):
    """Messages are damaged before they are scrambled, or few would get past their first bytes."""
    messages = shuffled(chance, openarena_messages(), flipped)
    for number in range(1000, 1000 + chance.choice((0, 3, 20))):
        messages.insert(chance.randint(1, len(messages)), openarena_command(chance, number))
    texts = [b"challengeResponse 7 0 71", b"connectResponse 7", b"infoResponse\n", b"print\n(yours is 0)."]
    arriving = [
        CONNECTIONLESS + it for it in (shuffled(chance, texts, reworded) if chance.random() < 0.2 else texts)
    ]
    for number, message in enumerate(messages, 1):
        hidden = oa_reader.scrambled(message, 4, 7 ^ number, "")  # The sample confirms no command.
        arriving += [it[:4] + it[6:] for it in oa_channel.datagrams_of(number, 0, hidden)]
    team = chance.choice(("", "", "red"))
    session = oa_connector.Connector("fuzz:1", "", 7, now=0, timeout=10, patience=60, team=team)
    for step, datagram in enumerate(shuffled(chance, arriving) if chance.random() < 0.3 else arriving):
        for it in session.receive(datagram, step / 20):
            packets.encode(it)
            for entity in it.entities if isinstance(it, oa_protocol.Frame) else ():
                assert all(map(math.isfinite, entity.pos.at(it.time) + entity.apos.velocity_at(it.time)))
        session.move(oa_protocol.Move(forward=127, weapon=5))
        session.advance(step / 20)
        session.status(step / 20)
    session.leave()


def flipped(chance, data):
    """One bit is changed, which often leaves the fields after it in their places."""
    if not data or chance.random() < 0.3:
        return mangled(chance, data)
    return (int.from_bytes(data) ^ 1 << chance.randrange(8 * len(data))).to_bytes(len(data))


def openarena_command(chance, number):
    lines = (
        *(b'cs 1 "\\sv_serverid\\ 5"', b'cs 0 "\\mapname\\ x"', b'bcs0 9 "a"', b'bcs1 9 "b"', b'bcs2 9 "c"'),
        *(b'print "^1 hello"', b"map_restart", b'disconnect "Server quit"'),
    )
    line, writer = chance.choice(lines), Writer()
    for value, width in (0, 32), (oa_decoder.Operation.COMMAND, 8), (number, 32):
        writer.number(value, width)
    for byte in (*chance.choice((line, reworded(chance, line))), 0, oa_decoder.Operation.END):
        writer.number(byte, 8)
    return writer.message()


def openarena_demo(chance, file):
    demo, decoder = (SAMPLES / "demo-v1.dm_71").read_bytes(), oa_decoder.Decoder()
    try:
        for message in oa_recording.messages_in(flipped(chance, demo)):
            decoder.read(*message)
    except oa_reader.Malformed as error:
        raise Failure(error) from None


def openarena_transcript(chance, file):
    transcript = Transcript.load(SAMPLES / "transcript-openarena-v1.jsonl")

    def changed(chance, entry):
        return msgspec.structs.replace(entry, text=flipped(chance, entry.data).decode("latin-1"))

    transcript.entries = shuffled(chance, transcript.entries, changed)
    oa_checkup.replay(transcript)


def bsp(chance, file):
    data = chance.choice((bytes, extended))(level_with_everything())
    lumps = lumps_of(data)
    for _ in range(chance.choice((1, 2, 6))):
        index = chance.choice((0, 0, 0, 1, 1, 4, 8, 10, 13, 13, 14, 15))  # those that bear on getting around
        lump = lumps[index]
        if index == 0:
            lumps[0] = b"\n".join(shuffled(chance, lump.split(b"\n"), another_field))
        else:
            lumps[index] = with_another_number(chance, lump, 2 if index in (8, 10, 15) else 4)
    starts = itertools.accumulate(map(len, lumps), initial=160)
    header = data[:8] + b"".join(map(struct.Struct("<2i").pack, starts, map(len, lumps)))
    world = read_bsp((mangled(chance, header) if chance.random() < 0.1 else header) + b"".join(lumps))
    assert 0 <= world.geometry().trace((32, 32, 24), (2000, 9, 24)).fraction <= 1
    Router(survey(world.solids(), site_of(world)))


def openarena_bsp(chance, file):
    lumps = oa_plans.with_everything().lumps()
    for _ in range(chance.choice((1, 2, 6))):
        index = chance.choice((0, 0, 0, 0, 1, 2, 7, 8, 9, 10, 11, 13))  # those that are read
        if index == 0:
            lumps[0] = b"\n".join(shuffled(chance, lumps[0].split(b"\n"), another_field))
        else:
            lumps[index] = with_another_number(chance, lumps[index], 4)
    data = oa_plans.map_of(lumps)
    data = mangled(chance, data[:144]) + data[144:] if chance.random() < 0.1 else data
    world = oa_maps.read_bsp(data)
    _ = oa_maps.features_of(world), oa_drawing.mesh_of(data), list(oa_drawing.floors_of(data))
    Router(survey(world.solids(), oa_mechanisms.site_of(world), oa_physique.PHYSIQUE))


def pk3(chance, file):
    data = zip_of({"maps/isle.bsp": oa_plans.island().bsp(), "pics/a.tga": b"?", "MAPS\\B.BSP": b"IBSP"})
    cut = chance.choice((0, len(data) - 200, len(data) - 200))  # anywhere, or in the directory
    file.with_suffix(".pk3").write_bytes(data[:cut] + mangled(chance, data[cut:]))
    source = f"{file.with_suffix('.pk3')}:{chance.choice(('isle', 'isle', 'b', ''))}"
    assert oa_maps.load_map(source).name.isprintable()


def with_another_number(chance, lump, width):
    at = chance.randrange(0, len(lump), width)
    small, large = chance.randrange(-9, 99), chance.choice(NUMBERS[:-2])
    field = struct.pack("<fii", chance.choice(FLOATS), small, large)[4 * chance.randrange(3) :][:4]
    return (lump[:at] + field + lump[at + 4 :])[: len(lump)]


def another_field(chance, line):
    keys = ("target", "targetname", "team", "model", "origin", "angles", "speed", "height", "lip", "health")
    kinds = ("func_door_rotating", "func_explosive", "func_plat", "trigger_hurt", "misc_teleporter")
    field = f'"{chance.choice(keys)}" "{chance.choice(WORDS)}"', f'"classname" "{chance.choice(kinds)}"'
    added = line + b"\n" + chance.choice(field).encode("latin-1")
    return added if line != b"}" and chance.random() < 0.8 else reworded(chance, line)


def pak(chance, file):
    pack = chance.choice((pak_of, zip_of))
    data = pack({"maps/hall.bsp": hall(), "pics/a.pcx": b"?", "MAPS\\B.BSP": hall()})
    parts = [data[:12], data[12:-192], data[-192:]]  # the header, the members and the directory
    at = chance.choice((0, 2, 2))
    parts[at] = mangled(chance, parts[at])
    file.with_suffix(".pak").write_bytes(b"".join(parts))
    assert load_map(f"{file.with_suffix('.pak')}:{chance.choice(('hall', 'b', ''))}")[0].isprintable()


def gamebots(chance, file):
    lines = shuffled(chance, a_match().split(b"\r\n"), chance.choice((mangled, reworded, reworded)))
    session = ut_state.ConnectionState("fuzz:1", ut_state.BOT_PORT, "", now=0, timeout=10, patience=60)
    session.connected(0)
    percept, inventory = started(ut_percept.Perception), Inventory()
    for it in session.receive(b"\r\n".join(lines), 0):
        inventory.follow(it)
        assert min(inventory.shots) >= -1
        if isinstance(it, ut_happenings.Welcome):
            assert len(Router(graph_of(it)).spots) >= len(it.places)
            percept.enter(ut.MatchInfo(1, "me", it))
        elif isinstance(it, ut.EventRecord):
            percept.collect(ut.Events(1, (it,)))
        elif isinstance(it, ut_happenings.Batch):
            seen = ut.Observation(1, it.time, 0.1, it, True, inventory.in_hand, inventory.shots, 0)
            packets.encode(list(percept.perceive(seen)))


def rules(chance, file):
    words = Vocabulary(["health", "hurt"], ["hide", "run"], ["hurt"], ["hurt"], ["north"])
    rule = b"IF health is 0.2 to 0.6 and not hurt and north THEN anything but hide or run WITH reward 0.5"
    numbers = [word for word in rule.split() if word.startswith(b"0")]
    rule = rule.replace(chance.choice(numbers), str(chance.choice(FLOATS)).encode())
    parts = shuffled(chance, rule.split(), reworded) if chance.random() < 0.5 else [rule]
    weights = words.parse(b" ".join(parts).decode("latin-1"))
    assert 0 <= weights.min() <= weights.max() <= 1


def society(chance, file):
    text = (SAMPLES / "society-v1.toml").read_text()
    table = twisted(chance, tomllib.loads(text))
    if isinstance(table, dict) and chance.random() < 0.6:
        file.write_text(tomli_w.dumps(table))
    else:
        file.write_bytes(b"\n".join(shuffled(chance, text.encode().split(b"\n"))))
    cams.load_society(file)


def envelopes(chance, file):
    item, node = packets.to_item(Frame(1)), cams.Node("reflex", {"seed": [1, {"a": 2.0}]})
    report = control.Report("running", welcomes={"a": (1, 2)}, config=node.config)
    handover = control.Handover(cams.SavedState("A", 1, b"\1"), unhandled=[("a", item)], retained=[item])
    message = chance.choice(
        [
            packets.Packet(1, 2, 3, 4, 0.05, 0, [item, item]),
            packets.Request("a/1", "b", ("Frame",)),
            control.Orders(1, "run", "society", "session", [control.Assignment("id", "a", 1, node)]),
            control.HostReport(1, "session", {"id": control.Process("a", report)}, output=[("a", "text")]),
            control.Envelope("run", "id", handover),
            control.FileRequest(["0" * 64]),
            channel.Offer(1, "a", chunks=((b"digest", 9),)),
        ]
    )
    try:
        read = msgspec.msgpack.decode(repacked(chance, packets.encode(message)), type=type(message))
        for name, data in getattr(read, "items", ()):
            packets.Decoders([Frame])[name](data)
    except MALFORMED as error:
        raise cams.CamsError(error) from None


def stream(chance, file):
    whole = zmtp.opening(b"SUB") + zmtp.framed(b"topic" * 60) + b"\0\2hi" + zmtp.framed(b"")
    data, unframer = mangled(chance, whole), zmtp.Unframer(1000)
    try:
        while data:
            cut = chance.randrange(1, 100)
            assert all(len(message) <= 1000 for message in unframer.take(data[:cut]))
            data = data[cut:]
    except zmtp.NotZmtp as error:
        raise cams.CamsError(error) from None


def state(chance, file):
    saved = cams.SavedState("Counter", 1, repacked(chance, packets.encode({"a": [1, 2.0, {"b": "c"}]})))
    file.unlink(missing_ok=True)
    _state.write_state(file, twisted(chance, msgspec.to_builtins(saved)) if chance.random() < 0.3 else saved)
    if chance.random() < 0.3:
        file.write_bytes(mangled(chance, file.read_bytes()))
    _ = _state.read_state(file).state


def recording(chance, file):
    data = (SAMPLES / f"recording-v{chance.choice((1, 2))}.mcap").read_bytes()
    builder = RecordBuilder()
    for record in shuffled(chance, StreamReader(io.BytesIO(data)).records, another_record):
        record.write(builder)
    data = data[:8] + builder.end() + data[-8:]
    file.write_bytes(mangled(chance, data) if chance.random() < 0.3 else data)
    read = cams.Recording(file)
    cams.replay(read, "counter", Counter)
    _ = [each.message for each in read], list(read.messages([Frame]))
    cams.export(read, file.with_name("exported.mcap"), overwrite=True)


def another_record(chance, record):
    record = copy.copy(record)
    if isinstance(record, mcap.Message | mcap.Attachment):
        record.data = repacked(chance, record.data)
    elif isinstance(record, mcap.Metadata):
        header = twisted(chance, msgspec.json.decode(record.metadata["header"]))
        record.metadata = record.metadata | {"header": msgspec.json.encode(header).decode()}
    elif isinstance(record, mcap.Channel):
        record.metadata = record.metadata | {chance.choice(("node", "type")): chance.choice(WORDS)}
    return record


def started(agent_class):
    agent = agent_class.create()
    agent.start()
    return agent


TARGETS = {
    target.__name__: target
    for target in (
        datagrams,
        download,
        openarena_datagrams,
        openarena_demo,
        openarena_transcript,
        bsp,
        pak,
        openarena_bsp,
        pk3,
        gamebots,
        rules,
        society,
        envelopes,
        stream,
        state,
        recording,
    )
}


def is_read(target, case, folder):
    """Whether the case was read, or else refused. A fault raises."""
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        try:
            TARGETS[target](Random(f"{target} {case}"), Path(folder, "input"))
        except REFUSALS:
            return False
    return True


def fuzz(target, seconds, case, folder):
    """Runs in a child process, which the kernel ends if a case takes too long, even in compiled code."""
    memory = psutil.Process().memory_info().vms + MEMORY_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    faulthandler.enable()
    faulthandler.register(signal.SIGPROF, chain=True)
    first, read, faults = case.value, 0, set()
    while case.value == first or time.process_time() < seconds:
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        try:
            read += is_read(target, case.value, folder)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            if (kind := (type(error), place.filename, place.lineno)) not in faults:
                faults.add(kind)
                print(f"{target}: case {case.value} is a fault\n{traceback.format_exc(-3)}", flush=True)
        case.value += 1
    print(f"{target}: {case.value - first:,} cases, {read:,} read, {len(faults)} kinds of fault", flush=True)
    sys.exit(bool(faults))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"of {', '.join(TARGETS)}; default: all")
    parser.add_argument("--seconds", type=float, default=0, help="of processor time, shared by the targets")
    parser.add_argument("--case", type=int, default=0, help="the number of the first case")
    options = parser.parse_args()
    targets, failed = options.targets or list(TARGETS), False
    if unknown := set(targets) - set(TARGETS):
        parser.error(f"there is no target {min(unknown)}; choose from {', '.join(TARGETS)}")
    Surveyor.prepare()  # so that compiling counts against no case
    q2_percept.Perception.prepare()
    oa_protocol.prepare()
    forking = multiprocessing.get_context("fork")
    for target in targets:
        case = forking.Value("q", options.case, lock=False)
        with tempfile.TemporaryDirectory() as folder:
            child = forking.Process(target=fuzz, args=(target, options.seconds / len(targets), case, folder))
            child.start()
            child.join()
        if child.exitcode < 0:
            cause = signal.Signals(-child.exitcode)
            print(f"{target}: case {case.value} {'took too long' if cause is signal.SIGPROF else cause.name}")
        failed |= child.exitcode != 0
    sys.exit(failed)


if __name__ == "__main__":
    main()
