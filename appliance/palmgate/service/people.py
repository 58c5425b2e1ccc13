"""Find, add and change people."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date, datetime
from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from palmgate.access.details import Details
from palmgate.access.people import PersonError, clean_id
from palmgate.access.pins import check_pin, hash_secret, secret_matches
from palmgate.service.admins import keeping_an_admin, refuse_last_admin
from palmgate.service.editing import Editor
from palmgate.service.site import Site
from palmgate.service.withdrawing import hold
from palmgate.store.audit import Event
from palmgate.store.database import DatabaseError
from palmgate.store.holds import Held
from palmgate.store.tables import Person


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
    def of(cls, site: Site, person: Person) -> "PersonRecord":
        return cls(
            person.id,
            person.name,
            person.uuid,
            [hand.side for hand in person.hands],
            person.group,
            person.card,
            person.valid_from,
            person.valid_until,
            person.suspended_by is not None or site.state.holds.bars(person.uuid),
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
        return [PersonRecord.of(site, person) for person in session.scalars(everyone)]


def search_people(site: Site, text: str, offset: int, count: int) -> Found:
    """By any words of the name, ID or card, whatever their case and accents."""
    words = folded(text).split()
    with site.state.database.session() as session:
        rows = session.execute(select(Person.uuid, Person.name, Person.id, Person.card)).all()
        keyed = [
            (folded(f"{name} {person_id} {card or ''}"), person_id, uuid)
            for uuid, name, person_id, card in rows
        ]
        matches = sorted(
            (person_id != text.strip(), key, uuid)
            for key, person_id, uuid in keyed
            if all(word in key for word in words)
        )
        page = [session.get_one(Person, uuid) for *_, uuid in matches[offset : offset + count]]
        return Found(len(matches), [PersonRecord.of(site, person) for person in page])


def get_person(site: Site, person_id: str) -> PersonRecord:
    with site.state.database.session() as session:
        return PersonRecord.of(site, find_person(session, person_id))


def add_person(site: Site, person_id: str, details: Details, actor: str) -> PersonRecord:
    """Someone without a hand, for now or for good."""
    with site.turn, site.change() as change:
        if lookup_person(change.session, person_id):
            raise PersonError(f"the ID {person_id!r} is taken")
        person = new_person(change.session, person_id, site.clock.now().wall)
        reason = "; ".join(["added", *Editor(change.session).apply(person, details)])
        change.happenings.append(site.happening(Event.CHANGED, actor, person.id, reason))
        return PersonRecord.of(site, person)


def edit_person(site: Site, person_id: str, details: Details, actor: str) -> PersonRecord:
    with site.turn:
        try:
            with site.change() as change, keeping_an_admin(site, change.session):
                person = find_person(change.session, person_id)
                if changed := Editor(change.session).apply(person, details):
                    reason = "; ".join(changed)
                    change.happenings.append(
                        site.happening(Event.CHANGED, actor, person.id, reason)
                    )
        except DatabaseError as error:
            if not details.suspended:
                raise DatabaseError(f"{error}; only suspending or removing works now") from error
            _hold_suspension(site, person_id, actor)
            if details.model_fields_set != {"suspended"}:
                raise DatabaseError(f"suspended, but the rest was not saved: {error}") from error
        return get_person(site, person_id)


def _hold_suspension(site: Site, person_id: str, actor: str) -> None:
    with site.state.database.session() as session:
        person = find_person(session, person_id)
        refuse_last_admin(site, session, person)
    entry = site.happening(Event.CHANGED, actor, person.id, "suspended")
    hold(site, Held.SUSPENSION, person.uuid, entry)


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


def folded(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).casefold()
