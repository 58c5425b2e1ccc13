"""Find, add and change people."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from palmgate.access.details import Details
from palmgate.access.people import PersonError, clean_id
from palmgate.access.pins import check_pin, hash_secret, secret_matches
from palmgate.access.roles import Role
from palmgate.service.editing import Editor
from palmgate.service.site import Site
from palmgate.store.audit import Event
from palmgate.store.tables import Person

LAST_ADMIN = "that is the last admin: make another one first"


@dataclass(frozen=True)
class PersonRecord:
    id: str
    name: str
    uuid: str
    hands: list[str]
    group: str | None
    card: str | None
    valid_from: date | None
    valid_until: date | None
    suspended: bool
    extra_unlock_s: float
    no_hand_until: date | None
    has_pin: bool
    has_duress_pin: bool
    role: str | None
    created_at: datetime

    @classmethod
    def of(cls, person: Person) -> "PersonRecord":
        return cls(
            person.id,
            person.name,
            person.uuid,
            [hand.side for hand in person.hands],
            person.group,
            person.card,
            person.valid_from,
            person.valid_until,
            person.suspended_by is not None,
            person.extra_unlock_s,
            person.no_hand_until,
            person.pin_hash is not None,
            person.duress_hash is not None,
            person.role,
            person.created_at,
        )


@dataclass(frozen=True)
class Found:
    total: int
    people: list[PersonRecord]


def lookup_person(session: Session, person_id: str) -> Person | None:
    return session.scalar(select(Person).where(Person.id == clean_id(person_id)))


def find_person(session: Session, person_id: str) -> Person:
    if person := lookup_person(session, person_id):
        return person
    raise PersonError(f"nobody has the ID {person_id!r}")


def new_person(session: Session, person_id: str, at: datetime) -> Person:
    person_id = clean_id(person_id)
    person = Person(
        uuid=str(uuid4()), id=person_id, name=person_id, created_at=at, extra_unlock_s=0
    )
    session.add(person)
    return person


def list_people(site: Site) -> list[PersonRecord]:
    everyone = select(Person).options(selectinload(Person.hands)).order_by(Person.id)
    with site.state.database.session() as session:
        return [PersonRecord.of(person) for person in session.scalars(everyone)]


def search_people(site: Site, text: str, offset: int, count: int) -> Found:
    """By any words of the name, ID or card, whatever their case and accents."""
    words = _folded(text).split()
    with site.state.database.session() as session:
        rows = session.execute(select(Person.uuid, Person.name, Person.id, Person.card)).all()
        keyed = [
            (_folded(f"{name} {person_id} {card or ''}"), person_id, uuid)
            for uuid, name, person_id, card in rows
        ]
        matches = sorted(
            (person_id != text.strip(), key, uuid)
            for key, person_id, uuid in keyed
            if all(word in key for word in words)
        )
        page = [session.get_one(Person, uuid) for *_, uuid in matches[offset : offset + count]]
        return Found(len(matches), [PersonRecord.of(person) for person in page])


def active_admins(session: Session) -> list[Person]:
    is_active = (Person.role == Role.ADMIN) & Person.suspended_by.is_(None)
    return list(session.scalars(select(Person).where(is_active)))


@contextmanager
def keeping_an_admin(session: Session) -> Iterator[None]:
    had_one = active_admins(session)
    yield
    if had_one and not active_admins(session):
        raise PersonError(LAST_ADMIN)


def get_person(site: Site, person_id: str) -> PersonRecord:
    with site.state.database.session() as session:
        return PersonRecord.of(find_person(session, person_id))


def add_person(site: Site, person_id: str, details: Details, actor: str) -> PersonRecord:
    """Someone without a hand, for now or for good."""
    with site.turn, site.change() as change:
        if lookup_person(change.session, person_id):
            raise PersonError(f"the ID {person_id!r} is taken")
        person = new_person(change.session, person_id, site.clock.now().wall)
        reason = "; ".join(["added", *Editor(change.session).apply(person, details)])
        change.happenings.append(site.happening(Event.CHANGED, actor, person.id, reason))
        return PersonRecord.of(person)


def edit_person(site: Site, person_id: str, details: Details, actor: str) -> PersonRecord:
    with site.turn, site.change() as change, keeping_an_admin(change.session):
        person = find_person(change.session, person_id)
        if changed := Editor(change.session).apply(person, details):
            change.happenings.append(
                site.happening(Event.CHANGED, actor, person.id, "; ".join(changed))
            )
        return PersonRecord.of(person)


def card_holder(session: Session, card: str) -> Person | None:
    return session.scalar(select(Person).where(Person.card == card))


def set_pin(site: Site, person_id: str, pin: str | None, duress: bool, actor: str) -> None:
    """`None` removes it. Removing the PIN removes the duress PIN too."""
    pepper = pin_pepper(site)
    hashed = None if pin is None else hash_secret(check_pin(pin), pepper)
    reason = f"{'duress PIN' if duress else 'PIN'} {'removed' if pin is None else 'set'}"
    with (
        site.turn,
        site.change(site.happening(Event.CHANGED, actor, clean_id(person_id), reason)) as change,
    ):
        person = find_person(change.session, person_id)
        if pin and duress and not person.pin_hash:
            raise PersonError("set an ordinary PIN before a duress PIN")
        if pin and secret_matches(person.pin_hash if duress else person.duress_hash, pin, pepper):
            raise PersonError("the PIN and the duress PIN must differ")
        if duress or pin is None:
            person.duress_hash = hashed
        if not duress:
            person.pin_hash = hashed


def pin_pepper(site: Site) -> bytes:
    return site.state.keyring.derive("PINs")


def _folded(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).casefold()
