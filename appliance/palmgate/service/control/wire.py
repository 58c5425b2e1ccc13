"""Typed values as JSON. Not pickle, which would let the daemon run code in a root command."""

import inspect
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any, BinaryIO, get_args, get_type_hints

from pydantic import ConfigDict, TypeAdapter

from palmgate.access.roles import ForbiddenError
from palmgate.courtesy import Bulky, encoded_in_steps
from palmgate.errors import NotFoundError, PalmgateError, StaleError, UnconfirmedError
from palmgate.phrases import packed, text_of, unpacked

Function = Callable[..., Any]

# The errors that keep their class on the way to a command, which treats them differently.
_ERRORS: dict[str, type[PalmgateError]] = {
    each.__name__: each for each in (UnconfirmedError, NotFoundError, StaleError, ForbiddenError)
}

hints = cache(get_type_hints)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(
        kind,
        config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
        if kind is bytes
        else None,
    )


def to_wire(kind: Any, value: Any) -> Any:
    if _is_of_hands(kind):
        from palmgate.store.placement_format import dump_placements

        return b64encode(dump_placements(value if get_args(kind) else [value])).decode()
    return _adapter(kind).dump_python(value, mode="json", exclude_unset=True)


def result_as_json(function: Function, *args: Any, **kwargs: Any) -> bytes:
    """Call the function, and encode what it returns without holding up the door."""
    kind = hints(function)["return"]
    encode = partial(_adapter(kind).dump_json, exclude_unset=True)
    if isinstance(kind, type) and issubclass(kind, Bulky):
        return encoded_in_steps(partial(function, *args, **kwargs), encode)
    return encode(function(*args, **kwargs))


def from_wire(kind: Any, value: Any) -> Any:
    if _is_of_hands(kind):
        from palmgate.store.placement_format import StoredPlacements

        hands = list(StoredPlacements(b64decode(value)))
        return hands if get_args(kind) else hands[0]
    return _adapter(kind).validate_python(value)


def _is_of_hands(kind: Any) -> bool:
    """Whether the type is `Hand` or a sequence of them. It goes by name, to spare OpenCV."""
    return getattr((*get_args(kind), kind)[0], "__module__", None) == "palmgate.vision.hand"


def call_to_wire(
    function: Function, args: Sequence[Any], kwargs: Mapping[str, Any], files: list[BinaryIO]
) -> dict[str, Any]:
    """All arguments but the site, by name. An open file goes by its place in `files`."""
    types, arguments = hints(function), {}
    _, *given = inspect.signature(function).bind(None, *args, **kwargs).arguments.items()
    for name, value in given:
        arguments[name] = len(files) if types[name] is BinaryIO else to_wire(types[name], value)
        files += [value] * (types[name] is BinaryIO)
    return arguments


def call_from_wire(
    function: Function, arguments: Mapping[str, Any], files: Sequence[BinaryIO] = ()
) -> dict[str, Any]:
    types = hints(function)
    return {
        name: files[value] if types[name] is BinaryIO else from_wire(types[name], value)
        for name, value in arguments.items()
    }


def error_to_wire(error: Exception) -> dict[str, Any]:
    kind = next((name for name, each in _ERRORS.items() if isinstance(error, each)), None)
    return {"error": packed(text_of(error)), "kind": kind, "field": getattr(error, "field", None)}


def error_from_wire(answer: Mapping[str, Any]) -> PalmgateError:
    kind = _ERRORS.get(answer["kind"], PalmgateError)
    return kind(unpacked(answer["error"]), field=answer["field"])
