"""People, groups, holidays and tokens, one at a time, within a transaction.

What is done to the objects that it returns is stored when the transaction commits.
"""

import json
from collections.abc import Iterable
from datetime import date, datetime
from uuid import uuid4

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session, selectinload

from palmgate.access.people import UnknownPersonError, clean_id
from palmgate.access.roles import Role
from palmgate.courtesy import giving_way
from palmgate.store.schema import (
    LIST_FORMATS,
    CardHolder,
    EnrolledHand,
    Group,
    Holiday,
    Person,
    Token,
)


def _among(values: Iterable[str]) -> Select[str]:
    """As one parameter, however many they are."""
    return select(func.json_each(json.dumps([*values])).table_valued("value").c.value)


class Records:
    def __init__(self, session: Session) -> None:
        self.session = session

    def add(self, record: Group | Token) -> None:
        self.session.add(record)
        self.session.flush()

    def delete(self, record: Person | Group | Holiday | Token) -> None:
        self.session.delete(record)

    def lookup_person(self, person_id: str) -> Person | None:
        return self.session.scalar(select(Person).filter_by(id=clean_id(person_id)))

    def find_person(self, person_id: str) -> Person:
        if person := self.lookup_person(person_id):
            return person
        raise UnknownPersonError(person_id)

    def find_people(self, person_ids: Iterable[str]) -> list[Person]:
        wanted = list(dict.fromkeys(map(clean_id, person_ids)))
        found = self.session.scalars(select(Person).where(Person.id.in_(_among(wanted))))
        by_id = {person.id: person for person in giving_way(found)}
        return [by_id.get(each) or self.find_person(each) for each in wanted]

    def people_with_hands(self, uuids: Iterable[str]) -> list[Person]:
        """Those of them who exist."""
        wanted = select(Person).where(Person.uuid.in_(_among(uuids)))
        return list(self.session.scalars(wanted.options(selectinload(Person.hands))))

    def person_by_uuid(self, uuid: str) -> Person | None:
        return self.session.get(Person, uuid)

    def new_person(self, person_id: str, at: datetime) -> Person:
        """In no group, and so without access."""
        person_id = clean_id(person_id)
        person = Person(
            uuid=str(uuid4()),
            id=person_id,
            name=person_id,
            created_at=at,
            extra_unlock_s=0,
            used=0,
            **dict.fromkeys(LIST_FORMATS, ()),
        )
        self.session.add(person)
        return person

    def card_holder(self, card: str) -> str | None:
        return self.session.scalar(select(Person.id).join(CardHolder).filter_by(card=card))

    def admins(self) -> list[Person]:
        with self.session.no_autoflush:  # so that a full disk does not stop the question
            stored = self.session.scalars(select(Person).filter_by(role=Role.ADMIN))
            return [person for person in stored if person.role == Role.ADMIN]

    def hand(self, key: str) -> EnrolledHand:
        return self.session.scalars(select(EnrolledHand).filter_by(uuid=key)).one()

    def new_hand(
        self, person: Person, side: str, consent_text: str, at: datetime, steady: datetime
    ) -> EnrolledHand:
        """Add a hand, in place of any on the same side."""
        person.hands = [hand for hand in person.hands if hand.side != side]
        self.session.flush()
        hand = EnrolledHand(
            uuid=str(uuid4()),
            side=side,
            enrolled_at=at,
            consent_text=consent_text,
            last_used_at=steady,
            model_version=0,
        )
        person.hands.append(hand)
        self.session.flush()
        return hand

    def groups(self) -> list[Group]:
        return list(self.session.scalars(select(Group).order_by(Group.name)))

    def visitors(self) -> list[Person]:
        return list(self.session.scalars(select(Person).where(Person.visitor_since.is_not(None))))

    def holidays(self) -> list[Holiday]:
        return list(self.session.scalars(select(Holiday).order_by(Holiday.day)))

    def holiday(self, day: date) -> Holiday | None:
        return self.session.get(Holiday, day)

    def set_holiday(self, day: date, name: str) -> None:
        self.session.merge(Holiday(day=day, name=name))

    def token(self, digest: str) -> Token | None:
        return self.session.get(Token, digest)

    def tokens(self) -> list[tuple[Token, str]]:
        """Every token with its owner's ID, oldest first."""
        owned = select(Token, Person.id).join(Person).order_by(Token.created_at)
        return [(token, owner) for token, owner in self.session.execute(owned)]

    def drop_tokens(self, person: Person) -> None:
        for token in self.session.scalars(select(Token).filter_by(person_uuid=person.uuid)).all():
            self.session.delete(token)
