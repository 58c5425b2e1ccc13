"""Everyone at once: to list, count and import. In plain SQL, since there may be 50,000."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime
from enum import StrEnum
from functools import lru_cache
from itertools import compress
from operator import attrgetter, ne
from typing import Any

from palmgate.access.people import folded
from palmgate.access.rights import Kind, Listing, Rights, groups_in
from palmgate.access.validity import Standing, limit_text, parse_limit
from palmgate.courtesy import give_way, giving_way
from palmgate.store.database import Database
from palmgate.store.schema import LIST_FORMATS, search_key, stored_time

PAGE_LENGTH = 500
LISTED = ("name", "valid_from", "valid_until", "source", *LIST_FORMATS)  # what a list can change
_PEOPLE = """
    SELECT uuid, id, name, created_at, extra_unlock_s, source, guardian, visitor_since NOTNULL,
        (SELECT group_concat(side) FROM hands WHERE person_uuid = people.uuid),
        listings, suspensions, memberships, credentials, valid_from, valid_until, no_hand_until,
        pass_digest, uses, used, role, password_hash
    FROM {table} AS people WHERE {test}
"""
_NEW = (*LISTED, "search_key", "uuid", "id", "created_at")
_IN_GROUP = "? IN (SELECT value ->> 'group' FROM json_each(memberships))"
_HAS_CARD = "uuid IN (SELECT person_uuid FROM cards WHERE instr(card, ?))"
_FIRST_CARD = "(SELECT min(card) FROM cards WHERE person_uuid = uuid)"
# As `standing` has it. Limits sort as text, and a last day lasts until 24:00.
_STATE = """CASE WHEN suspensions != '[]' THEN 'suspended'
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
    sees_cards: bool = True  # or neither the matches nor their order tell anything of them


@dataclass(slots=True, eq=False)
class PersonRow(Rights):
    uuid: str
    id: str
    name: str
    created_at: datetime
    extra_unlock_s: float = 0
    source: str | None = None  # the member list that manages them
    guardian: str | None = None
    is_visitor: bool = False
    sides: Sequence[str] = ()
    listings: tuple[Listing, ...] = ()

    def copy(self) -> "PersonRow":
        return PersonRow(**dict(zip(_FIELDS, _values(self), strict=True)))


_FIELDS = [field.name for field in fields(PersonRow)]
_values = attrgetter(*_FIELDS)


def people_where(
    run: Callable[..., list[Any]], test: str, *values: object, table: str = "people"
) -> list[PersonRow]:
    """`run` is the database's `read` or `execute`."""
    rows = run(_PEOPLE.format(table=table, test=test), *values)
    return [_person(*row) for row in giving_way(rows)]


class Roster:
    def __init__(self, database: Database) -> None:
        self._database = database

    def page(self, after_id: str, count: int) -> list[PersonRow]:
        return people_where(self._database.execute, "id > ? ORDER BY id LIMIT ?", after_id, count)

    def everyone(self) -> Iterator[PersonRow]:
        after_id = ""
        while page := self.page(after_id, PAGE_LENGTH):
            yield from page
            after_id = page[-1].id

    def by_id(self, person_id: str) -> PersonRow | None:
        return next(iter(people_where(self._database.execute, "id = ?", person_id)), None)

    def by_uuids(self, uuids: Iterable[str]) -> list[PersonRow]:
        among = "uuid IN (SELECT value FROM json_each(?))"
        return people_where(self._database.execute, among, json.dumps([*uuids]))

    def members_of(self, group: str) -> list[PersonRow]:
        return people_where(self._database.execute, _IN_GROUP, group)

    def staff_ids(self) -> set[str]:
        return {each for (each,) in self._database.read("SELECT id FROM people WHERE role NOTNULL")}

    def search(
        self, wanted: Search, offset: int, count: int, local: datetime
    ) -> tuple[int, list[PersonRow]]:
        """How many match, and a page of them. An ID that is exactly the text comes first."""
        state = _STATE.format(now=limit_text(local.replace(tzinfo=None)))
        has_word = f"(instr(search_key, ?) OR {_HAS_CARD} AND {wanted.sees_cards})"
        tests: list[tuple[str, Sequence[object]]] = [
            *((has_word, [word, word]) for word in folded(wanted.text).split()),
            (_IN_GROUP, [wanted.group]),
            (f"{state} = ?", [wanted.state]),
            ("(visitor_since NOTNULL) = ?", [wanted.visitors]),
        ]
        given = [(test, values) for test, values in tests if values != [None]]
        test = " AND ".join(test for test, _ in given) or "TRUE"
        values = [value for _, each in given for value in each]
        column = {
            Order.NAME: "search_key",
            Order.STATE: state,
            Order.GROUPS: "memberships ->> '$[0].group'",
            Order.CARD: _FIRST_CARD if wanted.sees_cards else "id",
        }.get(wanted.order, wanted.order)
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
        query = "SELECT memberships, count(*) FROM people GROUP BY 1"
        for stored, count in self._database.execute(query):
            sizes.update(dict.fromkeys(groups_in(LIST_FORMATS["memberships"].load(stored)), count))
        return sizes

    def has_a_source(self) -> bool:
        return bool(self._database.execute("SELECT 1 FROM people WHERE source NOTNULL LIMIT 1"))

    def odd_cards(self) -> list[tuple[str, str]]:
        """IDs with their cards, leaving out the usual short FACILITY:NUMBER ones."""
        return self._database.execute(
            "SELECT id, card FROM cards JOIN people ON uuid = person_uuid "
            "WHERE card != (CAST(card AS INT) & 65535) || ':' || "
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
        kinds = "SELECT value ->> 'kind' FROM json_each(credentials)"
        return self._number(f"SELECT count(*) {_ENROLLED} AND ? NOT IN ({kinds})", Kind.PIN)

    def cards_of_enrolled(self) -> list[list[str]]:
        cards = "SELECT json_group_array(card) FROM cards WHERE person_uuid = uuid"
        rows = self._database.execute(f"SELECT ({cards}) {_ENROLLED}")
        return [json.loads(each) for (each,) in rows]

    def raise_uses(self, used: Mapping[str, int]) -> None:
        """Store how often these passes were used, by UUID, unless more uses are known already."""
        statement = "UPDATE people SET used = ?2 WHERE uuid = ?1 AND used < ?2"
        self._database.execute_many(statement, used.items())

    def logged_uses(self, uuids: Iterable[str], events: Sequence[str]) -> dict[str, int]:
        """For those of them who have a limited pass: how often the log has them coming in."""
        entries = (
            "SELECT count(*) FROM log WHERE person_uuid = uuid AND way = 'in' "
            "AND +event IN (SELECT value FROM json_each(?))"
        )
        among = "uses NOTNULL AND uuid IN (SELECT value FROM json_each(?))"
        query = f"SELECT uuid, ({entries}) FROM people WHERE {among}"
        return dict(self._database.execute(query, json.dumps(events), json.dumps([*uuids])))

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
        moved = (
            [old.uuid] for old, new in giving_way(changes) if old.credentials != new.credentials
        )
        write("DELETE FROM cards WHERE person_uuid = ?", moved)
        for columns, people in by_columns.items():
            columns += ("search_key",) * ("name" in columns)
            statement = f"UPDATE people SET {' = ?, '.join(columns)} = ? WHERE uuid = ?"
            write(statement, _stored((*columns, "uuid"), people))
        places = ", ".join("?" * len(_NEW))
        write(f"INSERT INTO people ({', '.join(_NEW)}) VALUES ({places})", _stored(_NEW, added))

    def _number(self, query: str, *parameters: object) -> int:
        return int(self._database.execute(query, *parameters)[0][0])


def _person(*row: Any) -> PersonRow:
    """From SQLite's own types."""
    listings, suspensions, memberships, credentials = row[9:13]
    return PersonRow(
        uuid=row[0],
        id=row[1],
        name=row[2],
        created_at=datetime.fromisoformat(row[3]),
        extra_unlock_s=row[4],
        source=row[5],
        guardian=row[6],
        is_visitor=bool(row[7]),
        sides=sorted(row[8].split(",")) if row[8] else (),
        listings=LIST_FORMATS["listings"].load(listings),
        suspensions=LIST_FORMATS["suspensions"].load(suspensions),
        memberships=LIST_FORMATS["memberships"].load(memberships),
        credentials=LIST_FORMATS["credentials"].load(credentials),
        valid_from=_limit(row[13]),
        valid_until=_limit(row[14]),
        no_hand_until=_limit(row[15]),
        pass_digest=row[16],
        uses=row[17],
        used=row[18],
        role=row[19],
        password_hash=row[20],
    )


# Many people share each of these values.
@lru_cache(maxsize=4096)
def _limit(text: str | None) -> date | None:
    return parse_limit(text) if text else None


def _dumper(column: str) -> Callable[[PersonRow], str]:
    return lambda person: LIST_FORMATS[column].dump(getattr(person, column))


_listed = attrgetter(*LISTED)
_CONVERTED: dict[str, Callable[[PersonRow], object]] = {
    **{column: _dumper(column) for column in LIST_FORMATS},
    "valid_from": lambda person: person.valid_from and limit_text(person.valid_from),
    "valid_until": lambda person: person.valid_until and limit_text(person.valid_until),
    "search_key": lambda person: search_key(person.name, person.id),
    "created_at": lambda person: stored_time(person.created_at),
}


def _stored(columns: Sequence[str], people: Sequence[PersonRow]) -> Iterator[tuple[object, ...]]:
    """Each person's values of these columns, as SQLite holds them."""
    getters = (_CONVERTED.get(column) or attrgetter(column) for column in columns)
    return zip(*(map(getter, people) for getter in getters), strict=True)
