"""Sounds and temporary entities, whose layout depends on their first byte."""

from dca_nodes.games.quake2.protocol.happenings import Sound, TempEntity
from dca_nodes.games.quake2.protocol.reader import Malformed, Reader

_STEAM = 40
# One letter a field: p position, e entity, and b and s for a byte and a short that only drawing needs.
_KINDS_BY_LAYOUT = {
    "pb": (0, 1, 2, 4, 9, 12, 13, 14, 26, 30, 42, 43, 44, 46, 55),
    "p": (5, 6, 7, 8, 17, 18, 20, 21, 22, 28, 35, 45, 47, 48, 49, 51, 52, 53, 54),
    "pp": (3, 11, 23, 27, 34, 41),
    "bpbb": (10, 15, 25, 29),
    "epp": (16, 19, 38, 39),
    "eppp": (24,),
    "espp": (33,),
    "pe": (36,),
    "ppb": (37,),
    "sp": (50,),
    "ebpbbs": (_STEAM,),
}
_LAYOUTS = {kind: layout for layout, kinds in _KINDS_BY_LAYOUT.items() for kind in kinds}


def read_temp_entity(reader: Reader) -> TempEntity:
    kind = reader.byte()
    if kind not in _LAYOUTS:
        raise Malformed(f"unknown temporary entity {kind}")
    places, entity = [], 0
    for field in _LAYOUTS[kind]:
        if field == "p":
            places.append(reader.position())
        elif field == "e":
            entity = reader.short()
        else:
            reader.take(1 if field == "b" else 2)
    if kind == _STEAM:  # its first field names a jet, not an entity, and a named jet has a duration
        reader.take(0 if entity == -1 else 4)
        entity = 0
    return TempEntity(kind, places[0], places[1] if len(places) > 1 else None, entity)


def read_sound(reader: Reader) -> Sound:
    flags, index = reader.byte(), reader.byte()
    volume = reader.byte() / 255 if flags & 1 else 1.0
    attenuation = reader.byte() / 64 if flags & 2 else 1.0
    if flags & 16:
        reader.byte()  # a delay within the frame
    source = reader.short() if flags & 8 else 0
    origin = reader.position() if flags & 4 else None
    return Sound(index, source >> 3, source & 7, origin, volume, attenuation)
