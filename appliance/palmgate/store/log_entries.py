"""Read the log. `audit.py` writes and checks it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Any, NamedTuple

from palmgate.access.people import folded
from palmgate.courtesy import give_way, giving_way
from palmgate.store.audit import Event
from palmgate.store.database import Database
from palmgate.store.schema import stored_time

_ENTRIES = """
    SELECT seq, at, event, actor, coalesce(people.id, person), reason, score, clock_trusted,
        people.name, door, way, took_s, phrase
    FROM log LEFT JOIN people ON people.uuid = person_uuid
"""
_PASSAGES = """
    SELECT person_uuid, way, at, door, coalesce(people.id, person), people.name,
        visitor_since NOTNULL
    FROM log LEFT JOIN people ON people.uuid = person_uuid
    WHERE at >= ? AND at <= ? AND (way NOTNULL OR +event = ?) ORDER BY at, seq
"""
_IN_SPAN = "(substr(at, 12, 5) >= ? {} substr(at, 12, 5) <= ?)"
_FORMER = "former "  # and the ID, in place of a UUID that was gone before the log had any
_NAMED = "SELECT uuid FROM people WHERE "
FEW_PEOPLE = 500


class PassageRow(NamedTuple):
    person_uuid: str
    way: str | None  # none for a reset of the anti-passback, which may name nobody
    at: str
    door: str | None
    id: str
    name: str | None
    is_visitor: bool


@dataclass(frozen=True)
class Wanted:
    """A filter for the log. Times include both ends, and numbers neither."""

    events: Sequence[str] = ()
    person: str | None = None  # the ID's holder or, if nobody has it, those who had
    name: str = ""  # any words of it
    doors: Sequence[str] = ()  # "" is this one
    reason: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    utc_spans: Sequence[tuple[str, str]] = ()  # of each day, as HH:MM; they may pass midnight
    after_seq: int | None = None
    before_seq: int | None = None


class LogEntries:
    def __init__(self, database: Database) -> None:
        self._database = database

    def page(self, wanted: Wanted, count: int, *, newest_first: bool = False) -> list[Any]:
        """Rows of `_ENTRIES`, as SQLite holds them."""
        single = {
            "reason = ?": wanted.reason,
            "at >= ?": wanted.since and stored_time(wanted.since),
            "at <= ?": wanted.until and stored_time(wanted.until),
            "seq > ?": wanted.after_seq,
            "seq < ?": wanted.before_seq,
        }
        tests: dict[str, Sequence[object]] = {
            test: [value] for test, value in single.items() if value is not None
        }
        uuids, words = self._people(wanted), folded(wanted.name).split()
        if words:
            tests[_has_words(words)] = words
        # A "+" keeps SQLite from an index by which it would have to sort much of the log.
        is_narrow = uuids is not None or (wanted.since and wanted.until)
        if wanted.events:
            is_selective = len(wanted.events) == 1 and not is_narrow
            tests[_among("event" if is_selective else "+event", wanted.events)] = wanted.events
        if spans := wanted.utc_spans:
            either = (_IN_SPAN.format("AND" if first <= last else "OR") for first, last in spans)
            tests[f"({' OR '.join(either)})"] = list(chain.from_iterable(spans))
        if wanted.doors:
            is_selective = len(wanted.doors) == 1 and all(wanted.doors) and not is_narrow
            column = "door" if is_selective else "coalesce(door, '')"
            tests[_among(column, wanted.doors)] = wanted.doors
        if uuids is not None:
            tests["person_uuid IN (SELECT value FROM json_each(?))"] = [json.dumps(uuids)]
        give_way()
        return self._database.execute(
            f"{_ENTRIES} WHERE {' AND '.join(tests) or 'TRUE'} "
            f"ORDER BY seq {'DESC' if newest_first else 'ASC'} LIMIT ?",
            *chain.from_iterable(tests.values()),
            count,
        )

    def scores_after(self, seq: int, events: Sequence[str], count: int) -> list[Any]:
        """The number, event, person's UUID and ID, and score of the next entries of these kinds."""
        give_way()
        return self._database.execute(
            "SELECT seq, event, person_uuid, coalesce(people.id, person), score "
            "FROM log LEFT JOIN people ON people.uuid = person_uuid "
            f"WHERE seq > ? AND {_among('+event', events)} ORDER BY seq LIMIT ?",
            *(seq, *events, count),
        )

    def passages(self, since: datetime, until: datetime) -> list[PassageRow]:
        """Passages by their times, not their numbers: an offline door's entries arrive late."""
        give_way()
        span = stored_time(since), stored_time(until)
        rows = self._database.execute(_PASSAGES, *span, Event.PASSBACK_RESET)
        return list(map(PassageRow._make, giving_way(rows)))

    def passages_after(self, seq: int, count: int) -> list[tuple[int, str | None, str | None, str]]:
        """The number, person, way and time of each, and of each reset."""
        return self._database.read(
            "SELECT seq, person_uuid, way, at FROM log "
            "WHERE seq > ? AND (way NOTNULL OR +event = ?) ORDER BY seq LIMIT ?",
            *(seq, Event.PASSBACK_RESET, count),
        )

    def passage_from(self, since: datetime, skipped: int = 0) -> datetime | None:
        """The time of the first passage from then on, or of a later one."""
        query = "SELECT at FROM log WHERE at >= ? AND way NOTNULL ORDER BY at LIMIT 1 OFFSET ?"
        found = self._database.execute(query, stored_time(since), skipped)
        return datetime.fromisoformat(found[0][0]) if found else None

    def last_id_of(self, person_uuid: str) -> str | None:
        query = "SELECT person FROM log WHERE person_uuid = ? ORDER BY seq DESC LIMIT 1"
        return next((each for (each,) in self._database.execute(query, person_uuid)), None)

    def _people(self, wanted: Wanted) -> list[str] | None:
        """The UUIDs to look up in the index. None if so many fit that a scan finds them sooner."""
        read, words = self._database.execute, folded(wanted.name).split()
        if wanted.person is None:
            if not words:
                return None
            named = read(f"{_NAMED} {_has_words(words)} LIMIT ?", *words, FEW_PEOPLE + 1)
            return [uuid for (uuid,) in named] if len(named) <= FEW_PEOPLE else None
        removed = "SELECT person_uuid FROM log WHERE event = ? AND person = ?"
        holders = read(f"{_NAMED} id = ?", wanted.person) or [
            (_FORMER + wanted.person,),
            *read(removed, Event.REMOVED, wanted.person),
        ]
        return [uuid for (uuid,) in holders]

    def newest_seq(self) -> int:
        return self._number("SELECT max(seq) FROM log")

    def last_seq_through(self, seq: int) -> int:
        return self._number("SELECT max(seq) FROM log WHERE seq <= ?", seq)

    def last_seq_before_newest(self, count: int) -> int:
        """The last entry before the newest `count`. Numbers may have gaps."""
        return self._number("SELECT seq FROM log ORDER BY seq DESC LIMIT 1 OFFSET ?", count)

    def count_through(self, seq: int) -> int:
        return self._number("SELECT count(*) FROM log WHERE seq <= ?", seq)

    def days(self) -> list[tuple[int, datetime]]:
        """Each date's first entry and latest time, in the order of the entries."""
        days = self._database.execute(
            "SELECT min(seq), max(at) FROM log GROUP BY substr(at, 1, 10) ORDER BY min(seq)"
        )
        return [(first, datetime.fromisoformat(latest)) for first, latest in days]

    def _number(self, query: str, *parameters: object) -> int:
        found = self._database.execute(query, *parameters)
        return int(found[0][0] or 0) if found else 0


def _has_words(words: Sequence[str]) -> str:
    return " AND ".join(["instr(search_key, ?)"] * len(words))


def _among(column: str, values: Sequence[object]) -> str:
    return f"{column} IN ({', '.join('?' * len(values))})"
