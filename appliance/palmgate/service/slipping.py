"""Find the people whose scores at the door are slipping, from the log."""

import threading
from collections import defaultdict
from dataclasses import dataclass
from statistics import median

from sqlalchemy import select

from palmgate.store.audit import Event
from palmgate.store.database import Database
from palmgate.store.tables import LogEntry

ENTRIES = 5  # in a median, so that one careless placement lists nobody
NEAR = 0.6  # above the threshold: within this, the next attempts are likely to fail
FALLEN_SHARE, FALLEN_NEAR = 0.5, 1.5
PAGE_LENGTH = 5000
_ENTERED = (Event.GRANTED, Event.PASSED)
_STARTS_ANEW = (Event.ENROLLED, Event.REMOVED, Event.PURGED)


@dataclass(frozen=True)
class Slipping:
    id: str
    first_score: float  # the median of the first entries since they enrolled
    recent_score: float


class ScoreHistory:
    """Reads only what has been logged since it last looked."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._reading = threading.Lock()
        self._through_seq = 0
        self._scores: dict[str, list[float]] = defaultdict(list)  # the first and the latest few
        self.found: list[Slipping] = []

    def look(self, threshold: float) -> list[Slipping]:
        """The lowest first."""
        with self._reading:
            while self._read_page():
                pass
            medians = [
                Slipping(person, median(scores[:ENTRIES]), median(scores[-ENTRIES:]))
                for person, scores in self._scores.items()
                if len(scores) >= ENTRIES
            ]
        found = [each for each in medians if _is_slipping(each, threshold)]
        self.found = sorted(found, key=lambda each: each.recent_score)
        return self.found

    def _read_page(self) -> bool:
        page = select(LogEntry.seq, LogEntry.event, LogEntry.person, LogEntry.score)
        page = page.where(LogEntry.seq > self._through_seq).order_by(LogEntry.seq)
        with self._database.connection() as connection:
            rows = connection.execute(page.limit(PAGE_LENGTH)).all()
        for seq, event, person, score in rows:
            self._through_seq = seq
            if person and event in _STARTS_ANEW:
                self._scores.pop(person, None)
            elif person and event in _ENTERED and score is not None:
                self._scores[person].append(score)
                del self._scores[person][ENTRIES:-ENTRIES]
        return bool(rows)


def _is_slipping(person: Slipping, threshold: float) -> bool:
    has_fallen = person.recent_score < FALLEN_SHARE * person.first_score
    return person.recent_score < threshold + (FALLEN_NEAR if has_fallen else NEAR)
