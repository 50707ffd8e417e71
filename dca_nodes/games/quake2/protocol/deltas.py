"""Player and entity states, which arrive as differences from earlier ones.

This is the hot path of a batch trial, so each field is read in line, in the order of the wire.
"""

import struct
from collections.abc import Mapping

from msgspec.structs import replace

from dca_nodes.games.quake2.protocol.happenings import EntityState, PlayerState, Vector
from dca_nodes.games.quake2.protocol.reader import Malformed, Reader

MAX_ENTITIES = 1024

_BLANK = EntityState()
_SMALL_VECTOR, _BLEND = struct.Struct("<3b"), struct.Struct("<4B")
_SHORT_ANGLE = 360 / 65536
_BYTE_ANGLES = tuple((byte - 256 if byte > 127 else byte) * 360 / 256 for byte in range(256))

_X, _Y, _YAW, _ROLL, _FRAME8, _EVENT, _REMOVE = (1 << bit for bit in range(7))
_NUMBER16, _Z, _PITCH, _MODEL, _RENDER8 = (1 << bit for bit in range(8, 13))
_EFFECTS8 = 1 << 14
_SKIN8, _FRAME16, _RENDER16, _EFFECTS16, _MODEL2, _MODEL3, _MODEL4 = (1 << bit for bit in range(16, 23))
_OLD_ORIGIN, _SKIN16, _SOUND, _SOLID = (1 << bit for bit in range(24, 28))
_MODELS = _MODEL | _MODEL2 | _MODEL3 | _MODEL4
_LOOKS = _SKIN8 | _SKIN16 | _EFFECTS8 | _EFFECTS16 | _RENDER8 | _RENDER16


def read_player(reader: Reader, old: PlayerState) -> PlayerState:
    bits = reader.short()
    motion = reader.byte() if bits & 1 else old.motion
    origin = reader.position() if bits & 2 else old.origin
    velocity = reader.position() if bits & 4 else old.velocity
    timer = reader.byte() if bits & 8 else old.timer
    flags = reader.byte() if bits & 16 else old.flags
    gravity = reader.short() if bits & 32 else old.gravity
    delta_angles = reader.position(_SHORT_ANGLE) if bits & 64 else old.delta_angles
    view_offset = _small_vector(reader) if bits & 128 else old.view_offset
    view_angles = reader.position(_SHORT_ANGLE) if bits & 256 else old.view_angles
    kick_angles = _small_vector(reader) if bits & 512 else old.kick_angles
    gun_model = reader.byte() if bits & 4096 else old.gun_model
    gun_frame = reader.take(7)[0] if bits & 8192 else old.gun_frame  # the rest sways the drawn gun
    blend = old.blend
    if bits & 1024:
        red, green, blue, alpha = reader.unpack(_BLEND)
        blend = red, green, blue, alpha
    fov = reader.byte() if bits & 2048 else old.fov
    render_flags = reader.byte() if bits & 16384 else old.render_flags
    stats = old.stats
    if changed := reader.long():
        stats = _read_stats(reader, changed & 0xFFFFFFFF, stats)
    return PlayerState(
        motion, origin, velocity, flags, gravity, delta_angles, view_offset, view_angles, kick_angles,
        gun_model, gun_frame, blend, fov, render_flags, stats, timer,
    )  # fmt: skip


def _read_stats(reader: Reader, changed: int, old: tuple[int, ...]) -> tuple[int, ...]:
    stats = list(old)
    while changed:
        lowest = changed & -changed
        stats[lowest.bit_length() - 1] = reader.short()
        changed ^= lowest
    return tuple(stats)


def read_baseline(reader: Reader) -> EntityState:
    bits, number = _read_header(reader)
    return _read_entity(reader, bits, number, _BLANK)


def read_entities(
    reader: Reader, old: Mapping[int, EntityState], baselines: Mapping[int, EntityState]
) -> dict[int, EntityState]:
    """A frame's entities by rising number. Those that the frame does not list carry over from `old`."""
    entities = dict(old)
    for state in old.values():
        if state.event:
            entities[state.number] = replace(state, event=0)
    in_order = True
    while True:
        bits, number = _read_header(reader)
        if number == 0:
            return entities if in_order else dict(sorted(entities.items()))
        if bits & _REMOVE:
            entities.pop(number, None)
            continue
        before = entities.get(number)
        if before is None:
            before, in_order = baselines.get(number, _BLANK), False
        entities[number] = _read_entity(reader, bits, number, before)


def _read_header(reader: Reader) -> tuple[int, int]:
    bits = reader.byte()
    if bits & 0x80:
        bits |= reader.byte() << 8
        if bits & 0x8000:
            bits |= reader.byte() << 16
            if bits & 0x800000:
                bits |= reader.byte() << 24
    number = reader.short() if bits & _NUMBER16 else reader.byte()
    if not 0 <= number < MAX_ENTITIES:
        raise Malformed(f"entity number {number} is out of range")
    return bits, number


def _read_entity(reader: Reader, bits: int, number: int, old: EntityState) -> EntityState:
    model, model2, model3, model4 = old.model, old.model2, old.model3, old.model4
    if bits & _MODELS:
        model = reader.byte() if bits & _MODEL else model
        model2 = reader.byte() if bits & _MODEL2 else model2
        model3 = reader.byte() if bits & _MODEL3 else model3
        model4 = reader.byte() if bits & _MODEL4 else model4
    frame = reader.byte() if bits & _FRAME8 else old.frame
    if bits & _FRAME16:
        frame = reader.short()
    skin, effects, render_flags = old.skin, old.effects, old.render_flags
    if bits & _LOOKS:
        skin = _sized(reader, bits & _SKIN8, bits & _SKIN16, skin)
        effects = _sized(reader, bits & _EFFECTS8, bits & _EFFECTS16, effects)
        render_flags = _sized(reader, bits & _RENDER8, bits & _RENDER16, render_flags)
    origin, angles = old.origin, old.angles
    if bits & (_X | _Y | _Z):
        origin = (
            reader.short() / 8 if bits & _X else origin[0],
            reader.short() / 8 if bits & _Y else origin[1],
            reader.short() / 8 if bits & _Z else origin[2],
        )
    if bits & (_PITCH | _YAW | _ROLL):
        angles = (
            _BYTE_ANGLES[reader.byte()] if bits & _PITCH else angles[0],
            _BYTE_ANGLES[reader.byte()] if bits & _YAW else angles[1],
            _BYTE_ANGLES[reader.byte()] if bits & _ROLL else angles[2],
        )
    old_origin = reader.position() if bits & _OLD_ORIGIN else old.old_origin
    sound = reader.byte() if bits & _SOUND else old.sound
    event = reader.byte() if bits & _EVENT else 0
    solid = reader.short() & 0xFFFF if bits & _SOLID else old.solid
    return EntityState(
        number, model, model2, model3, model4, frame, skin, effects, render_flags,
        origin, angles, old_origin, sound, event, solid,
    )  # fmt: skip


def _sized(reader: Reader, as_byte: int, as_short: int, old: int) -> int:
    if as_byte and as_short:
        return reader.long() & 0xFFFFFFFF
    if as_short:
        return reader.short() & 0xFFFF
    return reader.byte() if as_byte else old


def _small_vector(reader: Reader) -> Vector:
    x, y, z = reader.unpack(_SMALL_VECTOR)
    return x / 4, y / 4, z / 4
