"""Typed values as JSON. Not pickle, which would let the daemon run code in a root command."""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from functools import cache
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from palmgate.store.placement_format import StoredPlacements, dump_placements
from palmgate.vision.hand import Hand


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(
        kind,
        config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
        if kind is bytes
        else None,
    )


def to_wire(kind: Any, value: Any) -> Any:
    if kind is Hand:
        return to_wire(Sequence[Hand], [value])
    if kind == Sequence[Hand]:
        return b64encode(dump_placements(value)).decode()
    return _adapter(kind).dump_python(value, mode="json", exclude_unset=True)


def from_wire(kind: Any, value: Any) -> Any:
    if kind is Hand:
        return from_wire(Sequence[Hand], value)[0]
    if kind == Sequence[Hand]:
        return list(StoredPlacements(b64decode(value)))
    return _adapter(kind).validate_python(value)
