"""Read the log. `audit.py` writes and checks it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from palmgate.courtesy import give_way
from palmgate.store.database import Database
from palmgate.store.schema import stored_time

_COLUMNS = "seq, at, event, actor, person, reason, score, clock_trusted"


@dataclass(frozen=True)
class Wanted:
    """What is left out does not matter. Times include both ends, and numbers neither."""

    events: Sequence[str] = ()
    person: str | None = None
    reason: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    after_seq: int | None = None
    before_seq: int | None = None


class LogEntries:
    def __init__(self, database: Database) -> None:
        self._database = database

    def page(self, wanted: Wanted, count: int, *, newest_first: bool = False) -> list[Any]:
        """Rows of `_COLUMNS`, as SQLite holds them."""
        tests = {
            "person = ?": wanted.person,
            "reason = ?": wanted.reason,
            "at >= ?": wanted.since and stored_time(wanted.since),
            "at <= ?": wanted.until and stored_time(wanted.until),
            "seq > ?": wanted.after_seq,
            "seq < ?": wanted.before_seq,
        }
        given = {test: value for test, value in tests.items() if value is not None}
        of_events = f"event IN ({', '.join('?' * len(wanted.events))})" if wanted.events else "TRUE"
        give_way()
        return self._database.execute(
            f"SELECT {_COLUMNS} FROM log WHERE {' AND '.join([of_events, *given])} "
            f"ORDER BY seq {'DESC' if newest_first else 'ASC'} LIMIT ?",
            *wanted.events,
            *given.values(),
            count,
        )

    def newest_seq(self) -> int:
        return self._number("SELECT max(seq) FROM log")

    def last_seq_through(self, seq: int) -> int:
        return self._number("SELECT max(seq) FROM log WHERE seq <= ?", seq)

    def last_seq_before_newest(self, count: int) -> int:
        """Counted, and not subtracted, since a restore skips numbers."""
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
