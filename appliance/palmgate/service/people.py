"""List and remove people."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from palmgate.access.people import PersonError, clean_id
from palmgate.service.site import Site
from palmgate.store.audit import Event, Happening
from palmgate.store.tables import Person


@dataclass(frozen=True)
class PersonRecord:
    id: str
    name: str
    uuid: str
    hands: list[str]
    created_at: datetime


def lookup_person(session: Session, person_id: str) -> Person | None:
    return session.scalar(select(Person).where(Person.id == clean_id(person_id)))


def find_person(session: Session, person_id: str) -> Person:
    if person := lookup_person(session, person_id):
        return person
    raise PersonError(f"nobody has the ID {person_id!r}")


def list_people(site: Site) -> list[PersonRecord]:
    with site.state.database.session() as session:
        people = session.scalars(
            select(Person).options(selectinload(Person.hands)).order_by(Person.id)
        )
        return [_record(person) for person in people]


def get_person(site: Site, person_id: str) -> PersonRecord:
    with site.state.database.session() as session:
        return _record(find_person(session, person_id))


def remove_person(site: Site, person_id: str, actor: str) -> None:
    with site.turn:
        with site.state.change(
            Happening(site.now(), Event.REMOVED, actor, clean_id(person_id))
        ) as session:
            person = find_person(session, person_id)
            keys = [hand.uuid for hand in person.hands]
            session.delete(person)
        site.hands.update({}, keys)
        site.state.keyring.destroy_person_key(person.uuid)


def _record(person: Person) -> PersonRecord:
    sides = [hand.side for hand in person.hands]
    return PersonRecord(person.id, person.name, person.uuid, sides, person.created_at)
