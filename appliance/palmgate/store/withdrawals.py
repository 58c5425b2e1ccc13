"""A record, outside the database, of access that was taken away.

An older database knows nothing of what was withdrawn after it was copied. `impose` takes all of
that away from it again, so that a restore or a recovery gives nothing back. The record holds no
name, and cards, PINs and passwords only as keyed hashes.
"""

import hmac
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from copy import copy
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError, model_validator
from sqlalchemy import event, inspect, select
from sqlalchemy.orm import Session

from palmgate.access.changes import FIELD_NAMES, described
from palmgate.access.policy import EVERY_DOOR, Grants
from palmgate.access.validity import Limit, ends_at, starts_at
from palmgate.courtesy import STRIDE, give_way, giving_way
from palmgate.phrases import joined, say
from palmgate.store.files import write_private
from palmgate.store.keys import Keyring
from palmgate.store.roster import LISTED, PersonRow
from palmgate.store.schema import BY_IMPORT, BY_STATUS, EnrolledHand, Group, Holiday, Person, Token

WITHDRAWALS_FILE = "withdrawals.json"
CREDENTIALS = {
    "card": FIELD_NAMES["card"],
    "pin_hash": say("pin", "PIN"),
    "duress_hash": say("duress_pin", "duress PIN"),
    "password_hash": say("password", "password"),
    "pass_digest": say("pin", "PIN"),
}
_HAND_ERASED = {
    "left": say("discarded_left_hand", "discarded left hand erased"),
    "right": say("discarded_right_hand", "discarded right hand erased"),
}
_ROLES = (None, "enroller", "admin")
_LIFTED_BY_A_LIST = (None, BY_IMPORT, BY_STATUS)  # suspensions, the most easily lifted first
# For each of a person's limits: whether the first value allows less than the second.
_IS_STRICTER: dict[str, Callable[[Any, Any], bool]] = {
    "suspended_by": lambda new, old: _firmness(new) > _firmness(old),
    "valid_from": lambda new, old: starts_at(new) > starts_at(old),
    "valid_until": lambda new, old: ends_at(new) < ends_at(old),
    "no_hand_until": lambda new, old: (new or date.min) < (old or date.min),
    "role": lambda new, old: _ROLES.index(new) < _ROLES.index(old),
    # Being in no group allows any time, and two groups' grants have no order.
    "groups": lambda new, old: not set(new) >= set(old) if old else bool(new),
}
_LISTED = [name for name in LISTED if name in _IS_STRICTER or name in CREDENTIALS]

Step = Callable[[], object]


class _Limits(BaseModel):
    """The present value of each limit that was ever tightened. The others are unset."""

    suspended_by: str | None = None
    valid_from: Limit | None = None
    valid_until: Limit | None = None
    no_hand_until: date | None = None
    role: str | None = None
    groups: list[str] = Field(default_factory=list)

    @model_validator(mode="before")
    @classmethod
    def _from_one_group(cls, stored: Any) -> Any:
        """Read a record of schema 0003, in which a person had one group."""
        group = stored.get("group") if isinstance(stored, dict) else None
        return stored | {"groups": [group]} if group else stored


class _Record(BaseModel):
    site: str
    limits: dict[str, _Limits]  # by the person's UUID
    retired: dict[str, set[str]]  # likewise: hashes of credentials, and keys of discarded hands
    # Likewise, by side: when the discarded hand was enrolled. Earlier enrollments go with it.
    discarded: dict[str, dict[str, datetime]]
    grants: dict[str, Grants]  # of each group
    holidays: dict[date, str]
    tokens: set[str]  # the digests of those that are alive

    @model_validator(mode="before")
    @classmethod
    def _from_hours(cls, stored: Any) -> Any:
        """Read a record of schema 0003, which had hours in place of grants."""
        if not isinstance(stored, dict):
            return stored
        hours = stored.get("hours", {})
        grants = {name: {"doors": {EVERY_DOOR: each}} for name, each in hours.items()}
        return {"discarded": {}, "grants": grants} | stored


def _empty(site: str) -> _Record:
    return _Record(
        site=site, limits={}, retired={}, discarded={}, grants={}, holidays={}, tokens=set()
    )


class Withdrawals:
    def __init__(self, state: Path, keyring: Keyring) -> None:
        self._file = state / WITHDRAWALS_FILE
        self._key = keyring.derive("retired credentials")
        self._record = _empty(keyring.site_code)
        self.is_known = self._is_unsaved = False
        with suppress(FileNotFoundError, ValidationError):
            stored = _Record.model_validate_json(self._file.read_bytes())
            if stored.site == keyring.site_code:
                self._record, self.is_known = stored, True

    def start_from(self, session: Session) -> None:
        """Begin the record from a database, treating each limit in it as a withdrawal."""
        for person in session.scalars(select(Person)):
            if limits := {name: each for name in _IS_STRICTER if (each := getattr(person, name))}:
                self._record.limits[person.uuid] = _Limits(**limits)
        self._record.grants = {
            group.name: _grants(group) for group in session.scalars(select(Group))
        }
        self._record.tokens = set(session.scalars(select(Token.digest)))
        self.is_known = self._is_unsaved = True
        self.save()

    def forget(self) -> None:
        self._record = _empty(self._record.site)

    def follow(self, session: Session) -> list[Step]:
        """Gathers what the session changes, as steps to pass to `commit` once it has committed."""
        steps: list[Step] = []
        event.listen(session, "before_flush", lambda *_: steps.extend(self._steps(session)))
        return steps

    def between(self, old: PersonRow, new: PersonRow) -> Iterator[Step]:
        """The steps between a person's old and new rows, for a change written in plain SQL."""
        for name in _LISTED:
            if (before := getattr(old, name)) != (after := getattr(new, name)):
                yield partial(self._note, new.uuid, name, before, after)

    def commit(self, steps: list[Step]) -> None:
        for step in giving_way(steps):
            step()
        if len(steps) > STRIDE:
            give_way()  # a long record is encoded in one go
        self._is_unsaved |= bool(steps)
        self.save()

    def retire_hand(self, hand: EnrolledHand) -> None:
        """Keep a restore from bringing back this hand, or an earlier enrollment of its side."""
        record = self._record
        retired = record.retired.setdefault(hand.person_uuid, set())
        discarded = record.discarded.setdefault(hand.person_uuid, {})
        self.commit(
            [
                partial(retired.add, hand.uuid),
                partial(discarded.update, {hand.side: hand.enrolled_at}),
            ]
        )

    def part_of(self, person_uuid: str | None) -> str | None:
        """What it has on one person, or else on the rules, for `of_parts`. None if nothing."""
        record, part = self._record, _empty("")
        if person_uuid is None:
            part.grants, part.holidays = record.grants, record.holidays
        elif person_uuid in record.limits or record.retired.get(person_uuid):
            part.limits = {person_uuid: record.limits.get(person_uuid, _Limits())}
            part.retired = {person_uuid: record.retired.get(person_uuid, set())}
            part.discarded = {person_uuid: record.discarded.get(person_uuid, {})}
        else:
            return None
        return part.model_dump_json(exclude_unset=True)

    def of_parts(self, parts: Iterable[str]) -> "Withdrawals":
        """A record of just these parts, to impose on a database. It cannot be saved."""
        other = copy(self)
        other._record = _empty("")
        for part in map(_Record.model_validate_json, parts):
            for name in ("limits", "retired", "discarded", "grants", "holidays"):
                getattr(other._record, name).update(getattr(part, name))
        return other

    def take_in_retired(self, parts: Iterable[str]) -> None:
        """Remember the credentials and hands that these parts have retired, for later restores."""
        record = self._record
        for part in map(_Record.model_validate_json, parts):
            for uuid, hashes in part.retired.items():
                record.retired.setdefault(uuid, set()).update(hashes)
            for uuid, sides in part.discarded.items():
                own = record.discarded.setdefault(uuid, {})
                own |= {side: max(at, own.get(side, at)) for side, at in sides.items()}
            self._is_unsaved = True
        self.save()

    def save(self) -> None:
        if self._is_unsaved:
            with suppress(OSError):  # the change stands either way, and the next one tries again
                self.save_as(self._file)
                self._is_unsaved = False

    def save_as(self, file: Path) -> None:
        write_private(file, self._record.model_dump_json(exclude_unset=True).encode())

    def impose(self, session: Session, *, keep_tokens: bool) -> list[str]:
        """Take away again whatever was withdrawn. Returns a line for each such change."""
        record, taken = self._record, []
        needed = {name for limits in record.limits.values() for name in limits.groups}
        for name, grants in record.grants.items():
            doors, group = (
                {door: list(hours) for door, hours in grants.doors.items()},
                session.get(Group, name),
            )
            if group and _allows_less(grants, _grants(group)):
                group.doors, group.offline = doors, grants.offline
                taken.append(say("group_hours_kept", "group {name}: its present hours", name=name))
            elif name in needed and not group:
                session.add(Group(name=name, doors=doors, offline=grants.offline))
        for day, name in record.holidays.items():
            session.merge(Holiday(day=day, name=name))
        session.flush()
        affected = (session.get(Person, uuid) for uuid in {*record.limits, *record.retired})
        for person in sorted(filter(None, affected), key=lambda each: each.id):
            if withdrawn := list(self._impose_on(person)):
                taken.append(joined([person.id, joined(withdrawn, ", ")], ": "))
        for token in session.scalars(select(Token)).all():
            if keep_tokens:
                record.tokens.add(token.digest)
            elif token.digest not in record.tokens:
                session.delete(token)
                taken.append(
                    say("token_revoked_again", "the API token {name!r}: revoked", name=token.name)
                )
        return taken

    def _impose_on(self, person: Person) -> Iterator[str]:
        limits = self._record.limits.get(person.uuid)
        for name, value in limits.model_dump(exclude_unset=True).items() if limits else ():
            if _IS_STRICTER[name](value, getattr(person, name)):
                setattr(person, name, value)
                yield described(name, value)
        if retired := self._record.retired.get(person.uuid):
            for name, called in CREDENTIALS.items():
                if (value := getattr(person, name)) and self._hashed(value) in retired:
                    setattr(person, name, None)
                    yield say("old_credential_cleared", "old {what} cleared", what=called)
            discarded = self._record.discarded.get(person.uuid, {})
            for hand in list(person.hands):
                is_earlier = hand.enrolled_at < discarded.get(hand.side, hand.enrolled_at)
                if is_earlier or hand.uuid in retired:
                    person.hands.remove(hand)
                    yield _HAND_ERASED[hand.side]

    def _steps(self, session: Session) -> Iterator[Step]:
        record = self._record
        for row in (*session.new, *session.dirty):
            if isinstance(row, Person) and row not in session.new:
                yield from self._person_steps(row)
            elif isinstance(row, Group):
                yield partial(record.grants.__setitem__, row.name, _grants(row))
            elif isinstance(row, Holiday):
                yield partial(record.holidays.__setitem__, row.day, row.name)
            elif isinstance(row, Token):
                yield partial(record.tokens.add, row.digest)
        for row in session.deleted:
            if isinstance(row, Person):
                yield partial(record.limits.pop, row.uuid, None)
                yield partial(record.retired.pop, row.uuid, None)
                yield partial(record.discarded.pop, row.uuid, None)
            elif isinstance(row, Holiday):
                yield partial(record.holidays.pop, row.day, None)
            elif isinstance(row, Token):
                yield partial(record.tokens.discard, row.digest)

    def _person_steps(self, person: Person) -> Iterator[Step]:
        fields = inspect(person).attrs
        for name in (*_IS_STRICTER, *CREDENTIALS):
            if (history := fields[name].history).added:
                old = history.deleted[0] if history.deleted else None
                yield partial(self._note, person.uuid, name, old, history.added[0])

    def _note(self, uuid: str, name: str, old: Any, new: Any) -> None:
        record = self._record
        if name in CREDENTIALS:
            if old:
                record.retired.setdefault(uuid, set()).add(self._hashed(old))
            if new:  # a card that was lost, and has turned up again
                record.retired.get(uuid, set()).discard(self._hashed(new))
        elif _IS_STRICTER[name](new, old) or (
            uuid in record.limits and name in record.limits[uuid].model_fields_set
        ):
            value = list(new) if name == "groups" else new
            if uuid not in record.limits:
                record.limits[uuid] = _Limits()
            setattr(record.limits[uuid], name, value)

    def _hashed(self, credential: str) -> str:
        return hmac.digest(self._key, credential.encode(), "sha256")[:12].hex()


def _firmness(suspended_by: str | None) -> int:
    return (*_LIFTED_BY_A_LIST, suspended_by).index(suspended_by)


def _grants(group: Group) -> Grants:
    return Grants(group.doors, bool(group.offline))


def _allows_less(new: Grants, old: Grants) -> bool:
    """Whether the first may allow less. Different hours always may, having no order."""
    lost = any(new.doors.get(door) not in (hours, []) for door, hours in old.doors.items())
    narrowed = EVERY_DOOR in old.doors and any(
        new.doors[door] for door in new.doors.keys() - old.doors.keys()
    )
    return lost or narrowed or old.offline > new.offline
