"""An import's changes as people read them: by name, old and new, and what widens access first."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Literal

from palmgate.access.changes import membership_text
from palmgate.access.comparing import more_memberships
from palmgate.access.rights import BY_IMPORT
from palmgate.access.validity import ends_at, limit_text, starts_at
from palmgate.courtesy import giving_way
from palmgate.store.roster import PersonRow

Value = str | bool | list[str] | None
Kind = Literal["add", "update", "suspend", "adopt"]
_KINDS = ("add", "update", "suspend", "adopt")


@dataclass(slots=True)
class FieldChange:
    field: str
    old: Value
    new: Value
    widens: bool


@dataclass(slots=True)
class PersonChange:
    id: str
    name: str
    kind: Kind
    widens: bool
    fields: list[FieldChange]


def preview(
    added: Iterable[PersonRow], changes: Iterable[tuple[PersonRow, PersonRow]]
) -> list[PersonChange]:
    """Known people who gain access come before new people, whose access nobody overlooks."""
    shown = [_addition(person) for person in giving_way(added)]
    shown += [each for old, new in giving_way(changes) if (each := _change(old, new))]
    return sorted(
        shown, key=lambda each: (each.kind == "add" or not each.widens, _KINDS.index(each.kind))
    )


def _addition(person: PersonRow) -> PersonChange:
    values: dict[str, Value] = {
        "groups": person.groups,
        "card": _cards(person),
        "valid_from": _limit(person.valid_from),
        "valid_until": _limit(person.valid_until),
        "suspended": bool(person.suspensions),
    }
    fields = [FieldChange(name, None, value, False) for name, value in values.items() if value]
    return PersonChange(
        person.id, person.name, "add", bool(person.memberships) and not person.suspensions, fields
    )


def _change(old: PersonRow, new: PersonRow) -> PersonChange | None:
    fields = []
    if (was := bool(old.suspensions)) != bool(new.suspensions):
        fields.append(FieldChange("suspended", was, not was, was))
    if old.memberships != new.memberships and (before := _groups(old)) != (after := _groups(new)):
        widens = more_memberships(new.memberships, old.memberships)
        fields.append(FieldChange("groups", before, after, widens))
    if old.valid_from != new.valid_from:
        fields.append(_start_change(old.valid_from, new.valid_from))
    if old.valid_until != new.valid_until:
        fields.append(_end_change(old.valid_until, new.valid_until))
    if (had := old.cards) != (has := new.cards):
        fields.append(FieldChange("card", _cards(old), _cards(new), not {*has} <= {*had}))
    if old.name != new.name:
        fields.append(FieldChange("name", old.name, new.name, False))
    kind: Kind = "update" if fields else "adopt"
    if not was and any(each.startswith(BY_IMPORT) for each in new.suspensions):
        kind = "suspend"
    if old.source != new.source:
        fields.append(FieldChange("source", old.source, new.source, False))
    fields.sort(key=lambda each: not each.widens)
    return PersonChange(new.id, new.name, kind, fields[0].widens, fields) if fields else None


# Many people share each of these changes.
@lru_cache(maxsize=4096)
def _start_change(old: date | None, new: date | None) -> FieldChange:
    return FieldChange("valid_from", _limit(old), _limit(new), starts_at(new) < starts_at(old))


@lru_cache(maxsize=4096)
def _end_change(old: date | None, new: date | None) -> FieldChange:
    return FieldChange("valid_until", _limit(old), _limit(new), ends_at(new) > ends_at(old))


def _groups(person: PersonRow) -> list[str]:
    return list(dict.fromkeys(map(membership_text, person.memberships)))


def _cards(person: PersonRow) -> str | None:
    return "; ".join(person.cards) or None


def _limit(limit: date | None) -> str | None:
    return limit_text(limit) if limit else None
