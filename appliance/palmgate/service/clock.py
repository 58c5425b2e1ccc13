"""The site's time, and its memory of the clock from one run to the next."""

import threading

from pydantic import TypeAdapter
from sqlalchemy.orm import Session

from palmgate.access.clock import ClockMemory, ClockReading, Moment, judge_clock, vouch
from palmgate.store.state import State
from palmgate.store.tables import Fact
from palmgate_hardware.clock import SystemClock

CLOCK_FACT = "last trusted time"
UNTRUSTED_CLOCK = "the clock is not trusted: if it is right, confirm it"
# The first release stored a single reading.
_STORED: TypeAdapter[ClockMemory | ClockReading] = TypeAdapter(ClockMemory | ClockReading)


class SiteClock:
    def __init__(self, state: State, system: SystemClock) -> None:
        self.system = system
        self._reading = threading.Lock()
        saved = state.fact(CLOCK_FACT)
        last = _STORED.validate_json(saved) if saved else self._read()
        self._memory = last if isinstance(last, ClockMemory) else ClockMemory.starting_at(last)

    def now(self) -> Moment:
        with self._reading:
            moment, self._memory = judge_clock(self._memory, self._read())
        return moment

    def confirm(self) -> None:
        """An admin says that the wall clock is right, whatever it has done."""
        with self._reading:
            self._memory = vouch(self._memory, self._read())

    def save(self, session: Session) -> None:
        self.now()
        session.merge(Fact(name=CLOCK_FACT, value=_STORED.dump_json(self._memory).decode()))

    def _read(self) -> ClockReading:
        system, sources = self.system, self.system.sources()
        return ClockReading(
            system.wall(), system.boot_id, system.uptime_s(), bool(sources), "network" in sources
        )
