"""Find the people whose scores at the door are slipping, from the log."""

import threading
from collections import defaultdict
from dataclasses import dataclass
from statistics import median

from palmgate.store.audit import Event
from palmgate.store.log_entries import LogEntries

ENTRIES = 5  # in a median, so that one careless placement lists nobody
NEAR = 0.6  # above the threshold: within this, the next attempts are likely to fail
FALLEN_SHARE, FALLEN_NEAR = 0.5, 1.5
PAGE_LENGTH = 1000
_ENTERED = (Event.GRANTED, Event.PASSED, Event.TRIAL)
_STARTS_ANEW = (Event.ENROLLED, Event.REMOVED, Event.PURGED)


@dataclass(frozen=True)
class Slipping:
    id: str
    first_score: float  # the median of the first entries since they enrolled
    recent_score: float


class ScoreHistory:
    """Each person's first and latest scores. It reads only what was logged since last time."""

    def __init__(self, log: LogEntries) -> None:
        self._log = log
        self._look_lock = threading.Lock()
        self._through_seq = 0
        self._scores: dict[str, list[float]] = defaultdict(list)  # the first and the latest few
        self._changed: dict[str, str] = {}  # IDs by UUID
        self._medians: dict[str, Slipping] = {}
        self.found: list[Slipping] = []

    def look(self, threshold: float) -> list[Slipping]:
        """The people whose scores are slipping toward the threshold, the lowest first."""
        with self._look_lock:
            while self._read_page():
                pass
            while self._changed:
                uuid, person_id = self._changed.popitem()
                self._medians.pop(uuid, None)
                if len(scores := self._scores.get(uuid, [])) >= ENTRIES:
                    first, recent = median(scores[:ENTRIES]), median(scores[-ENTRIES:])
                    self._medians[uuid] = Slipping(person_id, first, recent)
            found = [each for each in self._medians.values() if _is_slipping(each, threshold)]
        self.found = sorted(found, key=lambda each: (each.recent_score, each.id))
        return self.found

    def _read_page(self) -> bool:
        events = *_ENTERED, *_STARTS_ANEW, Event.CHANGED
        rows = self._log.scores_after(self._through_seq, events, PAGE_LENGTH)
        for seq, event, person, person_id, score in rows:
            self._through_seq = seq
            self._changed[person] = person_id
            if person and event in _STARTS_ANEW:
                self._scores.pop(person, None)
            elif person and event in _ENTERED and score is not None:
                self._scores[person].append(score)
                del self._scores[person][ENTRIES:-ENTRIES]
        return bool(rows)


def _is_slipping(person: Slipping, threshold: float) -> bool:
    has_fallen = person.recent_score < FALLEN_SHARE * person.first_score
    return person.recent_score < threshold + (FALLEN_NEAR if has_fallen else NEAR)
