"""A door's copy of its hub's people and rules, within a transaction."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING

from sqlalchemy import delete, func, or_, select, text
from sqlalchemy.dialects.sqlite import insert

from palmgate.access.policy import Grants
from palmgate.access.rights import Kind, values_of
from palmgate.store.records import Records
from palmgate.store.schema import AwaitedHand, CardHolder, Group, Keepsake, Person

if TYPE_CHECKING:
    from palmgate.store.sharing.copies import PersonCopy


class Mirror:
    def __init__(self, records: Records) -> None:
        self._records, self._session = records, records.session

    def set_rules(self, groups: Mapping[str, Grants], holidays: Mapping[date, str]) -> None:
        for group in self._records.groups():
            if group.name not in groups:
                self._records.delete(group)
        for name, grants in groups.items():
            doors = {door: list(hours) for door, hours in grants.doors.items()}
            self._session.merge(Group(name=name, doors=doors, offline=grants.offline))
        for holiday in self._records.holidays():
            if holiday.day not in holidays:
                self._records.delete(holiday)
        for day, name in holidays.items():
            self._records.set_holiday(day, name)

    def remove(self, uuids: Collection[str]) -> None:
        for person in self._load(uuids).values():
            self._records.delete(person)
        self._session.flush()

    def put(self, copies: Sequence[PersonCopy]) -> None:
        self._make_room(copies)
        uuids = [copy.uuid for copy in copies]
        people = self._load(uuids)
        self._session.execute(delete(AwaitedHand).where(AwaitedHand.person_uuid.in_(uuids)))
        awaited = []
        for copy in copies:
            if (person := people.get(copy.uuid)) is None:
                self._session.add(person := Person(hands=[]))
            elif person.password_hash and not (copy.password_hash or "").endswith(
                person.password_hash
            ):
                self._records.drop_tokens(person)
            copy.used = max(copy.used, person.used or 0)  # the hub may not have our log yet
            copy.write_to(person)
            person.hands = [hand for hand in person.hands if hand.uuid in copy.hands.values()]
            missing = set(copy.hands.values()) - {hand.uuid for hand in person.hands}
            awaited += [AwaitedHand(uuid=key, person_uuid=copy.uuid) for key in missing]
        self._session.flush()
        self._session.add_all(awaited)

    def awaited_hands(self, count: int) -> list[str]:
        """The newest first, so that a hand just enrolled does not queue behind thousands."""
        newest_first = select(AwaitedHand.uuid).order_by(text("rowid DESC")).limit(count)
        return list(self._session.scalars(newest_first))

    def count_awaited_hands(self) -> int:
        return self._session.scalar(select(func.count()).select_from(AwaitedHand)) or 0

    def stop_awaiting(self, keys: Collection[str]) -> None:
        self._session.execute(delete(AwaitedHand).where(AwaitedHand.uuid.in_(keys)))

    def keep(self, keepsakes: Iterable[tuple[str, int, bytes]]) -> None:
        if rows := [
            dict(zip(("subject", "number", "sealed"), each, strict=True)) for each in keepsakes
        ]:
            self._session.execute(insert(Keepsake).prefix_with("OR REPLACE"), rows)

    def drop_keepsakes(self, subjects: Collection[str] | None = None) -> None:
        """Of those subjects, or all."""
        chosen = [] if subjects is None else [Keepsake.subject.in_(subjects)]
        self._session.execute(delete(Keepsake).where(*chosen))

    def keepsake(self, subject: str) -> tuple[str, int, bytes] | None:
        kept = self._session.get(Keepsake, subject)
        return (subject, kept.number, kept.sealed) if kept else None

    def keepsakes(self, after_subject: str, count: int) -> list[tuple[str, int, bytes]]:
        page = select(Keepsake).where(Keepsake.subject > after_subject).order_by(Keepsake.subject)
        return [
            (each.subject, each.number, each.sealed)
            for each in self._session.scalars(page.limit(count))
        ]

    def _load(self, uuids: Collection[str]) -> dict[str, Person]:
        return {person.uuid: person for person in self._records.people_with_hands(uuids)}

    def _make_room(self, copies: Sequence[PersonCopy]) -> None:
        """An ID or card may have passed on from someone whose own change is still to come."""
        ids = {copy.id: copy.uuid for copy in copies}
        cards = {
            card: copy.uuid for copy in copies for card in values_of(copy.credentials, Kind.CARD)
        }
        with_card = select(CardHolder.person_uuid).where(CardHolder.card.in_(cards))
        holders = select(Person).where(or_(Person.id.in_(ids), Person.uuid.in_(with_card)))
        for person in self._session.scalars(holders).all():
            if ids.get(person.id, person.uuid) != person.uuid:
                person.id = person.uuid
            person.credentials = tuple(
                each
                for each in person.credentials
                if cards.get(each.value, person.uuid) == person.uuid
            )
        self._session.flush()
