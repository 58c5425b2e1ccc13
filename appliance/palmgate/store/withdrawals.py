"""A record, outside the database, of access that was taken away.

An older database knows nothing of what was withdrawn after it was copied. `impose` takes all of
that away from it again, so that a restore or a recovery gives nothing back. The record holds no
name, and cards, PINs and passwords only as keyed hashes.
"""

import hmac
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from sqlalchemy import event, inspect, select
from sqlalchemy.orm import Session

from palmgate.store.files import write_private
from palmgate.store.keys import Keyring
from palmgate.store.roster import LISTED, PersonRow
from palmgate.store.schema import Group, Holiday, Person, Token

WITHDRAWALS_FILE = "withdrawals.json"
CREDENTIALS = {
    "card": "card",
    "pin_hash": "PIN",
    "duress_hash": "duress PIN",
    "password_hash": "password",
}
_ROLES = (None, "enroller", "admin")
# For each of a person's limits: whether the first value allows less than the second.
_IS_STRICTER: dict[str, Callable[[Any, Any], bool]] = {
    "suspended_by": lambda new, old: new is not None and old is None,
    "valid_from": lambda new, old: (new or date.min) > (old or date.min),
    "valid_until": lambda new, old: (new or date.max) < (old or date.max),
    "no_hand_until": lambda new, old: (new or date.min) < (old or date.min),
    "role": lambda new, old: _ROLES.index(new) < _ROLES.index(old),
    "group": lambda new, old: new not in (None, old),  # two groups' hours have no order
}
_LISTED = [name for name in LISTED if name in _IS_STRICTER or name in CREDENTIALS]

Step = Callable[[], object]


class _Limits(BaseModel):
    """The present value of each limit that was ever tightened. The others are unset."""

    suspended_by: str | None = None
    valid_from: date | None = None
    valid_until: date | None = None
    no_hand_until: date | None = None
    role: str | None = None
    group: str | None = None


class _Record(BaseModel):
    site: str
    limits: dict[str, _Limits]  # by the person's UUID
    retired: dict[str, set[str]]  # likewise: hashes of credentials, and keys of discarded hands
    hours: dict[str, list[str]]  # of each group
    holidays: dict[date, str]
    tokens: set[str]  # the digests of those that are alive


def _empty(site: str) -> _Record:
    return _Record(site=site, limits={}, retired={}, hours={}, holidays={}, tokens=set())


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
        """For a state without a record: any limit in it may be newer than some backup."""
        for person in session.scalars(select(Person)):
            if limits := {name: each for name in _IS_STRICTER if (each := getattr(person, name))}:
                self._record.limits[person.uuid] = _Limits(**limits)
        self._record.hours = {group.name: group.hours for group in session.scalars(select(Group))}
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
        """As `follow`, for a change that is written in plain SQL."""
        for name in _LISTED:
            if (before := getattr(old, name)) != (after := getattr(new, name)):
                yield partial(self._note, new.uuid, name, before, after)

    def commit(self, steps: list[Step]) -> None:
        for step in steps:
            step()
        self._is_unsaved |= bool(steps)
        self.save()

    def retire_hand(self, person_uuid: str, key: str) -> None:
        """Of a hand that was discarded, and not merely photographed anew."""
        self.commit([lambda: self._record.retired.setdefault(person_uuid, set()).add(key)])

    def save(self) -> None:
        if self._is_unsaved:
            with suppress(OSError):  # the change stands either way, and the next one tries again
                self.save_as(self._file)
                self._is_unsaved = False

    def save_as(self, file: Path) -> None:
        write_private(file, self._record.model_dump_json(exclude_unset=True).encode())

    def impose(self, session: Session, *, keep_tokens: bool) -> list[str]:
        """Returns a line for each thing that it took away from this database."""
        record, taken = self._record, []
        for name, hours in record.hours.items():
            group = session.get(Group, name)
            is_needed = any(limits.group == name for limits in record.limits.values())
            if group and hours and group.hours != hours:
                group.hours = hours
                taken.append(f"group {name}: its present hours")
            elif is_needed and not group:
                session.add(Group(name=name, hours=hours))
        for day, name in record.holidays.items():
            session.merge(Holiday(day=day, name=name))
        session.flush()
        for person in session.scalars(select(Person).order_by(Person.id)).all():
            if withdrawn := list(self._impose_on(person)):
                taken.append(f"{person.id}: {', '.join(withdrawn)}")
        for token in session.scalars(select(Token)).all():
            if keep_tokens:
                record.tokens.add(token.digest)
            elif token.digest not in record.tokens:
                session.delete(token)
                taken.append(f"the API token {token.name!r}: revoked")
        return taken

    def _impose_on(self, person: Person) -> Iterator[str]:
        limits = self._record.limits.get(person.uuid)
        for name, value in limits.model_dump(exclude_unset=True).items() if limits else ():
            if _IS_STRICTER[name](value, getattr(person, name)):
                setattr(person, name, value)
                yield "suspended" if name == "suspended_by" else f"{name} = {value or 'none'}"
        if retired := self._record.retired.get(person.uuid):
            for name, called in CREDENTIALS.items():
                if (value := getattr(person, name)) and self._hashed(value) in retired:
                    setattr(person, name, None)
                    yield f"old {called} cleared"
            for hand in [hand for hand in person.hands if hand.uuid in retired]:
                person.hands.remove(hand)
                yield f"discarded {hand.side} hand erased"

    def _steps(self, session: Session) -> Iterator[Step]:
        record = self._record
        for row in (*session.new, *session.dirty):
            if isinstance(row, Person) and row not in session.new:
                yield from self._person_steps(row)
            elif isinstance(row, Group):
                yield partial(record.hours.__setitem__, row.name, row.hours)
            elif isinstance(row, Holiday):
                yield partial(record.holidays.__setitem__, row.day, row.name)
            elif isinstance(row, Token):
                yield partial(record.tokens.add, row.digest)
        for row in session.deleted:
            if isinstance(row, Person):
                yield partial(record.limits.pop, row.uuid, None)
                yield partial(record.retired.pop, row.uuid, None)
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
            setattr(record.limits.setdefault(uuid, _Limits()), name, new)

    def _hashed(self, credential: str) -> str:
        return hmac.digest(self._key, credential.encode(), "sha256")[:12].hex()
