"""Which fields a message may have, since they must cross a link."""

import sys
from collections.abc import Iterator
from functools import cache
from typing import Any, get_args

import msgspec
import msgspec.inspect

from cams._arrays import declared_elements

_ALLOWED = "numbers, text, bytes, numpy arrays, enums, or lists, dicts, dataclasses and Structs of those"


@cache
def obstacle_to(message_type: type) -> str:
    """Why a message of this type could not be sent or read, with the fix. Empty if it can."""
    name = message_type.__name__
    try:
        msgspec.msgpack.Decoder(message_type)
        problem = next(_problems(msgspec.inspect.type_info(message_type), name, set()), "")
    except NameError as error:
        problem = f"{error}; import that name in its module, and not only for type checkers"
    except TypeError as error:
        problem = f"{error}; use a field for each type, or Structs with `tag=True`"
    return problem and f"{name} cannot travel between processes: {problem}"


def _problems(info: Any, where: str, seen: set[int]) -> Iterator[str]:
    if id(info) in seen:
        return
    seen.add(id(info))
    if isinstance(info, msgspec.inspect.CustomType) and (fix := _fix_for(info.cls)):
        yield f"{where} is a {getattr(info.cls, '__name__', info.cls)}; {fix}"
    if isinstance(info, msgspec.inspect.StructType):
        for field in msgspec.structs.fields(info.cls):
            if _holds_objects(field.type):
                yield f"{where}.{field.name} is an array of objects; use a dtype of numbers, or a list"
    for field in getattr(info, "fields", ()):
        yield from _problems(field.type, f"{where}.{field.name}", seen)
    parts = [getattr(info, name, None) for name in ("type", "item_type", "key_type", "value_type")]
    for part in (*parts, *getattr(info, "types", ()), *getattr(info, "item_types", ())):
        if part is not None:
            yield from _problems(part, where, seen)


def _fix_for(foreign: Any) -> str:
    numpy = sys.modules.get("numpy")
    if foreign is object or (numpy and foreign is numpy.ndarray):
        return ""
    if numpy and isinstance(foreign, type) and issubclass(foreign, numpy.generic):
        return "declare it as int, float or bool, which numpy's numbers arrive as"
    if hasattr(foreign, "__array__"):
        return "declare it as np.ndarray, and send np.asarray of it"
    return "declare it as str, and send str of it" if hasattr(foreign, "__fspath__") else f"use {_ALLOWED}"


def _holds_objects(annotation: Any) -> bool:
    if not ((numpy := sys.modules.get("numpy")) and get_args(annotation)):
        return False
    return numpy.object_ in declared_elements(annotation) or any(map(_holds_objects, get_args(annotation)))
