"""Each person's latest passage of any door, in memory for the anti-passback."""

import threading
from collections.abc import Iterable
from datetime import datetime, timedelta

from palmgate.access.passback import Passage
from palmgate.access.policy import Way
from palmgate.store.log_entries import LogEntries


class Passages:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest: dict[str, Passage] = {}

    def load(self, log: LogEntries, now: datetime, span: timedelta) -> None:
        self.learn(
            (row.person_uuid, Way(row.way or Way.OUT), datetime.fromisoformat(row.at))
            for row in log.passages(now - span, now + span)
        )

    def learn(self, passages: Iterable[tuple[str | None, Way, datetime]]) -> None:
        """Note passages that come from the log or from other doors, in any order."""
        for person_uuid, way, at in passages:
            self._add(person_uuid, Passage(way, at))

    def latest(self, person_uuid: str) -> Passage | None:
        return self._latest.get(person_uuid)

    def put(self, person_uuid: str | None, passage: Passage) -> None:
        """Note a passage of this door. It counts as the latest, even if the clock has gone back."""
        with self._lock:
            if person_uuid is None:
                self._latest = {}
            else:
                self._latest[person_uuid] = passage

    def _add(self, person_uuid: str | None, passage: Passage) -> None:
        """Note a passage, unless a later one is known. `None` resets everyone."""
        with self._lock:
            if person_uuid is None:
                self._latest = {
                    uuid: each for uuid, each in self._latest.items() if each.at > passage.at
                }
            elif passage.at >= self._latest.get(person_uuid, passage).at:
                self._latest[person_uuid] = passage
