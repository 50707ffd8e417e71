"""From a table that a user wrote to a checked struct, with errors that say where the mistake is."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

import msgspec
from msgspec import inspect

from cams._errors import SocietyError, explained, unknown


@contextmanager
def located(prefix: str) -> Iterator[None]:
    """Put the place of a mistake before its description."""
    try:
        yield
    except SocietyError as error:
        raise type(error)(f"{prefix}{error}") from None


@cache
def fields_of(struct: type) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(struct)}


def convert(table: Mapping[str, Any], struct: type, noun: str = "key") -> Any:
    """Fill a struct. Errors begin with the key."""
    fields = fields_of(struct)
    for key, value in table.items():
        if key not in fields:
            raise SocietyError(f"{key}: {unknown(noun, key, fields)}")
        if validation_error := _error_in(value, fields[key]):
            raise SocietyError(f"{key}: {value!r:.80} will not do: {validation_error}")
    for key, field in fields.items():
        if field.required and key not in table:
            raise SocietyError(f"{key}: this {noun} is missing")
    with explained("/".join(table), msgspec.ValidationError):  # From the struct's own `__post_init__`.
        return msgspec.convert(table, struct)


def fitting(table: Mapping[str, Any], struct: type) -> dict[str, Any]:
    """The part of a table that a struct would take."""
    fields = fields_of(struct)
    return {key: value for key, value in table.items() if key in fields and not _error_in(value, fields[key])}


def texts_in(value: Any) -> Iterator[str]:
    """The strings among the values of some settings, however they are nested."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from texts_in(each)


def _error_in(value: object, field: msgspec.structs.FieldInfo) -> str:
    try:
        msgspec.convert(value, field.type)
    except msgspec.ValidationError as error:
        return _numbers_wanted(inspect.type_info(field.type)) or str(error)
    return ""


def _numbers_wanted(kind: inspect.Type, unit: str = "") -> str:
    """Such as "give a number of seconds that is above 0". Empty for any type but a number with bounds."""
    match kind:
        case inspect.UnionType(types=(only, inspect.NoneType())):
            return _numbers_wanted(only)
        case inspect.Metadata(extra=extra):
            return _numbers_wanted(kind.type, (extra or {}).get("unit", ""))
        case inspect.IntType(multiple_of=None) | inspect.FloatType(multiple_of=None):
            limits = {"above": kind.gt, "at least": kind.ge, "below": kind.lt, "at most": kind.le}
            bounds = " and ".join(f"{words} {it}" for words, it in limits.items() if it is not None)
            noun = "whole number" if isinstance(kind, inspect.IntType) else "number"
            return bounds and f"give a {noun}{unit and f' of {unit}'} that is {bounds}"
    return ""
