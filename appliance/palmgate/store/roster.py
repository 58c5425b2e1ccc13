"""Everyone at once: to list, count and import. In plain SQL, since there may be 50,000."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime
from operator import attrgetter
from typing import Any

from palmgate.courtesy import give_way, giving_way
from palmgate.store.database import Database
from palmgate.store.schema import stored_time

PAGE_LENGTH = 500
LISTED = ("name", "group", "card", "valid_from", "valid_until", "suspended_by")
_PEOPLE = """
    SELECT uuid, id, name, created_at, "group", card, suspended_by, role, extra_unlock_s,
        pin_hash NOTNULL, duress_hash NOTNULL, valid_from, valid_until, no_hand_until,
        (SELECT group_concat(side) FROM hands WHERE person_uuid = people.uuid)
    FROM people WHERE {}
"""
_INSERT = """
    INSERT INTO people (name, "group", card, valid_from, valid_until, suspended_by, uuid, id,
        created_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
"""
_UPDATE = """
    UPDATE people SET name = ?, "group" = ?, card = ?, valid_from = ?, valid_until = ?,
        suspended_by = ? WHERE uuid = ?
"""
_ENROLLED = "FROM people WHERE uuid IN (SELECT person_uuid FROM hands)"


@dataclass(slots=True, eq=False)
class PersonRow:
    uuid: str
    id: str
    name: str
    created_at: datetime
    group: str | None = None
    card: str | None = None
    suspended_by: str | None = None
    role: str | None = None
    extra_unlock_s: float = 0
    has_pin: bool = False
    has_duress_pin: bool = False
    valid_from: date | None = None
    valid_until: date | None = None
    no_hand_until: date | None = None
    sides: Sequence[str] = ()

    def copy(self) -> "PersonRow":
        return PersonRow(*_values(self))


_values = attrgetter(*(field.name for field in fields(PersonRow)))


class Roster:
    def __init__(self, database: Database) -> None:
        self._database = database

    def page(self, after_id: str, count: int) -> list[PersonRow]:
        rows = self._database.execute(_PEOPLE.format("id > ? ORDER BY id LIMIT ?"), after_id, count)
        return [_person(row) for row in giving_way(rows)]

    def everyone(self) -> Iterator[PersonRow]:
        after_id = ""
        while page := self.page(after_id, PAGE_LENGTH):
            yield from page
            after_id = page[-1].id

    def by_id(self, person_id: str) -> PersonRow | None:
        return next(map(_person, self._database.execute(_PEOPLE.format("id = ?"), person_id)), None)

    def labels(self) -> list[tuple[str, str]]:
        """Everyone's ID, and their name, ID and card as one text."""
        give_way()
        return self._database.execute(
            "SELECT id, name || ' ' || id || ' ' || coalesce(card, '') FROM people"
        )

    def uuids(self) -> set[str]:
        return {uuid for (uuid,) in self._database.execute("SELECT uuid FROM people")}

    def count(self) -> int:
        return self._number("SELECT count(*) FROM people")

    def count_enrolled_without_pin(self) -> int:
        return self._number(f"SELECT count(*) {_ENROLLED} AND pin_hash ISNULL")

    def cards_of_enrolled(self) -> list[str | None]:
        return [card for (card,) in self._database.execute(f"SELECT card {_ENROLLED}")]

    def store(self, added: Sequence[PersonRow], changed: Sequence[PersonRow]) -> None:
        """Their `LISTED` fields, within the transaction that this thread has open."""
        write = self._database.execute_many
        # Cards are unique, and two people may be swapping theirs.
        write("UPDATE people SET card = NULL WHERE uuid = ?", ([each.uuid] for each in changed))
        write(_UPDATE, map(_listed, changed))
        write(_INSERT, ((*_listed(each), each.id, stored_time(each.created_at)) for each in added))

    def _number(self, query: str) -> int:
        return int(self._database.execute(query)[0][0])


def _person(row: Any) -> PersonRow:
    person = PersonRow(*row)  # with SQLite's own types, of which these differ from ours
    person.created_at = datetime.fromisoformat(row[3])
    person.has_pin, person.has_duress_pin = bool(row[9]), bool(row[10])
    person.valid_from, person.valid_until, person.no_hand_until = map(_day, row[11:14])
    person.sides = sorted(row[14].split(",")) if row[14] else ()
    return person


def _day(text: str | None) -> date | None:
    return date.fromisoformat(text) if text else None


def _listed(person: PersonRow) -> tuple[object, ...]:
    first, last = (day and day.isoformat() for day in (person.valid_from, person.valid_until))
    return person.name, person.group, person.card, first, last, person.suspended_by, person.uuid
