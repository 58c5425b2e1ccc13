"""Everyone at once: to list, count and import. In plain SQL, since there may be 50,000."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime
from enum import StrEnum
from functools import lru_cache
from itertools import compress
from operator import attrgetter, ne
from typing import Any

from palmgate.access.people import folded
from palmgate.access.validity import Standing, limit_text, parse_limit
from palmgate.courtesy import give_way, giving_way
from palmgate.store.database import Database
from palmgate.store.schema import search_key, stored_time

PAGE_LENGTH = 500
LISTED = ("name", "groups", "card", "valid_from", "valid_until", "suspended_by", "source")
_PEOPLE = """
    SELECT uuid, id, name, created_at, groups, card, suspended_by, role, extra_unlock_s,
        pin_hash NOTNULL, duress_hash NOTNULL, valid_from, valid_until, no_hand_until,
        (SELECT group_concat(side) FROM hands WHERE person_uuid = people.uuid),
        source, guardian, visitor_since NOTNULL
    FROM people WHERE {}
"""
_NEW = (*LISTED, "search_key", "uuid", "id", "created_at")
# As `standing` has it. Limits sort as text, and a last day lasts until 24:00.
_STATE = """CASE WHEN suspended_by NOTNULL THEN 'suspended'
    WHEN valid_from > '{now}' THEN 'not_yet_valid'
    WHEN substr(valid_until || 'T24:00', 1, 16) <= '{now}' THEN 'expired' ELSE 'active' END"""
_ENROLLED = "FROM people WHERE uuid IN (SELECT person_uuid FROM hands)"


class Order(StrEnum):
    NAME = "name"
    ID = "id"
    GROUPS = "groups"
    CARD = "card"
    VALID_FROM = "valid_from"
    VALID_UNTIL = "valid_until"
    CREATED_AT = "created_at"
    STATE = "state"


@dataclass(frozen=True)
class Search:
    text: str = ""  # any words of the name, ID or card, whatever their case and accents
    group: str | None = None
    state: Standing | None = None
    visitors: bool | None = None
    order: Order = Order.NAME
    descending: bool = False


@dataclass(slots=True, eq=False)
class PersonRow:
    uuid: str
    id: str
    name: str
    created_at: datetime
    groups: Sequence[str] = ()  # replaced whole, never changed in place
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
    source: str | None = None
    guardian: str | None = None
    is_visitor: bool = False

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

    def search(
        self, wanted: Search, offset: int, count: int, local: datetime
    ) -> tuple[int, list[PersonRow]]:
        """How many match, and a page of them. An ID that is exactly the text comes first."""
        state = _STATE.format(now=limit_text(local.replace(tzinfo=None)))
        tests = [
            *(
                ("instr(search_key || coalesce(' ' || card, ''), ?)", word)
                for word in folded(wanted.text).split()
            ),
            ("instr(groups, ?)", wanted.group and json.dumps(wanted.group)),
            (f"{state} = ?", wanted.state),
            ("(visitor_since NOTNULL) = ?", wanted.visitors),
        ]
        given = [(test, value) for test, value in tests if value is not None]
        test, values = (
            " AND ".join(test for test, _ in given) or "TRUE",
            [value for _, value in given],
        )
        column = {Order.NAME: "search_key", Order.STATE: state}.get(wanted.order, wanted.order)
        order = f"id != ?, {column} {'DESC' if wanted.descending else 'ASC'} NULLS LAST, id"
        give_way()
        with self._database.lock:
            page = self._database.execute(
                f"SELECT id FROM people WHERE {test} ORDER BY {order} LIMIT ? OFFSET ?",
                *(*values, wanted.text.strip(), count, offset),
            )
            total = offset + len(page)
            if len(page) == count or not page:
                total = self._number(f"SELECT count(*) FROM people WHERE {test}", *values)
            return total, [person for (each,) in page if (person := self.by_id(each))]

    def group_sizes(self) -> Counter[str]:
        sizes: Counter[str] = Counter()
        for groups, count in self._database.execute(
            "SELECT groups, count(*) FROM people GROUP BY 1"
        ):
            sizes.update(dict.fromkeys(_groups(groups), count))
        return sizes

    def has_a_source(self) -> bool:
        return bool(self._database.execute("SELECT 1 FROM people WHERE source NOTNULL LIMIT 1"))

    def odd_cards(self) -> list[tuple[str, str]]:
        """IDs with their cards, leaving out the usual short FACILITY:NUMBER ones."""
        return self._database.execute(
            "SELECT id, card FROM people WHERE card != (CAST(card AS INT) & 65535) || ':' || "
            "(CAST(substr(card, instr(card, ':') + 1) AS INT) & 65535) ORDER BY +id"
        )

    def uuids(self) -> set[str]:
        return {uuid for (uuid,) in self._database.execute("SELECT uuid FROM people")}

    def count(self) -> int:
        return self._number("SELECT count(*) FROM people")

    def count_by_source(self) -> dict[str, int]:
        query = "SELECT source, count(*) FROM people WHERE source NOTNULL GROUP BY source"
        return dict(self._database.execute(query))

    def count_enrolled_without_pin(self) -> int:
        return self._number(f"SELECT count(*) {_ENROLLED} AND pin_hash ISNULL")

    def cards_of_enrolled(self) -> list[str | None]:
        return [card for (card,) in self._database.execute(f"SELECT card {_ENROLLED}")]

    def store(
        self, added: Sequence[PersonRow], changes: Sequence[tuple[PersonRow, PersonRow]]
    ) -> None:
        """Write people's `LISTED` fields, within the transaction that this thread has open.

        `changes` pairs each changed person as they are with what they become.
        """
        write = self._database.execute_many
        # Only what differs, which spares the indexes.
        by_columns: defaultdict[tuple[str, ...], list[PersonRow]] = defaultdict(list)
        for old, new in giving_way(changes):
            by_columns[tuple(compress(LISTED, map(ne, _listed(old), _listed(new))))].append(new)
        by_columns.pop((), None)
        # Cards are unique, and two people may be swapping theirs.
        swapping = ([old.uuid] for old, new in giving_way(changes) if old.card != new.card)
        write("UPDATE people SET card = NULL WHERE uuid = ?", swapping)
        for columns, people in by_columns.items():
            columns += ("search_key",) * ("name" in columns)
            statement = f"UPDATE people SET {' = ?, '.join(columns)} = ? WHERE uuid = ?"
            write(statement, _stored((*columns, "uuid"), people))
        places = ", ".join("?" * len(_NEW))
        write(f"INSERT INTO people ({', '.join(_NEW)}) VALUES ({places})", _stored(_NEW, added))

    def _number(self, query: str, *parameters: object) -> int:
        return int(self._database.execute(query, *parameters)[0][0])


def _person(row: Any) -> PersonRow:
    person = PersonRow(*row)  # with SQLite's own types, of which these differ from ours
    person.created_at = datetime.fromisoformat(row[3])
    person.groups = _groups(row[4])
    person.has_pin, person.has_duress_pin = bool(row[9]), bool(row[10])
    person.valid_from, person.valid_until, person.no_hand_until = map(_limit, row[11:14])
    person.sides = sorted(row[14].split(",")) if row[14] else ()
    person.is_visitor = bool(row[17])
    return person


# Many people share each of these values.
@lru_cache(maxsize=4096)
def _limit(text: str | None) -> date | None:
    return parse_limit(text) if text else None


@lru_cache(maxsize=4096)
def _groups(stored: str) -> list[str]:
    names: list[str] = json.loads(stored)
    return names


@lru_cache(maxsize=4096)
def _stored_groups(*names: str) -> str:
    return json.dumps(names)


_listed = attrgetter(*LISTED)
_CONVERTED: dict[str, Callable[[PersonRow], object]] = {
    "groups": lambda person: _stored_groups(*person.groups),
    "valid_from": lambda person: person.valid_from and limit_text(person.valid_from),
    "valid_until": lambda person: person.valid_until and limit_text(person.valid_until),
    "search_key": lambda person: search_key(person.name, person.id),
    "created_at": lambda person: stored_time(person.created_at),
}


def _stored(columns: Sequence[str], people: Sequence[PersonRow]) -> Iterator[tuple[object, ...]]:
    """Each person's values of these columns, as SQLite holds them."""
    getters = (_CONVERTED.get(column) or attrgetter(column) for column in columns)
    return zip(*(map(getter, people) for getter in getters), strict=True)
