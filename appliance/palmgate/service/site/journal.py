"""Write the log, and keep the faults that are present."""

import logging
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from palmgate.access.people import Someone
from palmgate.errors import PalmgateError
from palmgate.phrases import say
from palmgate.service.site.clock import SiteClock
from palmgate.store.audit import Event, Happening
from palmgate.store.holds import STORABLE, store_hold
from palmgate.store.plan import Change
from palmgate.store.state import State, Write

UNMARKED_FAULT = "memory"
MAX_QUEUED = 100_000
logger = logging.getLogger(__name__)


class Journal:
    def __init__(self, state: State, clock: SiteClock) -> None:
        self._state, self._clock = state, clock
        self.faults: dict[str, str] = {}  # by the part that has one
        self._queue_lock = threading.Lock()
        self._queued_entries: deque[Happening] = deque(maxlen=MAX_QUEUED)
        self._queued_writes: dict[str, Write] = {}
        self._stored_uses: dict[str, int] = {}  # of passes, by UUID

    def entry(
        self,
        event: Event,
        actor: str,
        person: Someone | None = None,
        reason: str | None = None,
        score: float | None = None,
    ) -> Happening:
        """A log entry, stamped with the time and not yet stored."""
        now = self._clock.now()
        person_id, uuid = (person.id, person.uuid) if person else (None, None)
        return Happening(now.wall, event, actor, person_id, reason, score, now.trusted, uuid)

    @contextmanager
    def transaction(self, *entries: Happening) -> Iterator[Change]:
        """Make a change and log it. Both are stored together, or an error is raised."""
        self.flush()
        with self._state.change(*entries) as change:
            yield change
            self._clock.save()

    def record_or_fail(self, entry: Happening) -> None:
        with self.transaction(entry):
            pass

    def record(self, *entries: Happening, **writes: Write) -> None:
        """Log what has happened anyway, so this neither fails nor waits long.

        While the disk is full or the database busy, it is queued. A write replaces any queued one
        of the same name.
        """
        with self._queue_lock:
            self._queued_entries.extend(entries)
            self._queued_writes |= writes
        self.flush(patient=False)

    def flush(self, *, patient: bool = True) -> None:
        """Store what is queued or held, if the disk takes it."""
        state = self._state
        has_holds = state.holds.of_kinds(*STORABLE) or state.has_unentered_holds
        if not (self._queued_entries or self._queued_writes or has_holds):
            return
        with state.database.if_free(patient=patient) as is_free:
            if is_free:
                self._store_queued()

    def set_fault(self, part: str, fault: str | None) -> None:
        """Show and log a part's fault once, or with `None` say that it works again."""
        if fault is None:
            self.faults.pop(part, None)
        elif self.faults.get(part) != fault:
            self.record(self._fault_entry(part, fault))

    def _store_queued(self) -> None:
        state, held = self._state, self._state.holds.of_kinds(*STORABLE)
        used = state.entrants.used.copy()
        with self._queue_lock:
            entries, self._queued_entries = self._queued_entries, deque(maxlen=MAX_QUEUED)
            writes, self._queued_writes = self._queued_writes, {}
        try:
            if held or used != self._stored_uses:
                with state.change() as change:
                    for hold in held:
                        store_hold(change, *hold)
                    state.roster.raise_uses(used)
                for hold in held:
                    state.holds.release(*hold)
                self._stored_uses = used
            if state.has_unentered_holds:
                state.enter_holds()
            state.record(entries, [*writes.values(), self._clock.save])
        except PalmgateError as error:
            if "disk" not in self.faults:
                entries.append(
                    self._fault_entry(
                        "disk",
                        say("log_unwritable", "the log cannot be written: {cause}", cause=error),
                    )
                )
            with self._queue_lock:
                entries.extend(self._queued_entries)
                self._queued_entries, self._queued_writes = entries, writes | self._queued_writes
            return
        self.faults.pop("disk", None)
        if UNMARKED_FAULT in self.faults and state.holds.write_marks():
            del self.faults[UNMARKED_FAULT]

    def _fault_entry(self, part: str, fault: str) -> Happening:
        logger.error("%s", fault)
        self.faults[part] = fault
        return self.entry(Event.FAULT, "door", reason=fault)
