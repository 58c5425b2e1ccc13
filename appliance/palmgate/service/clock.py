"""The site's time, and its memory of the last time that could be trusted."""

from dataclasses import replace

from pydantic import TypeAdapter
from sqlalchemy.orm import Session

from palmgate.access.clock import ClockReading, Moment, judge_clock
from palmgate.store.state import State
from palmgate.store.tables import Fact
from palmgate_hardware.clock import SystemClock

CLOCK_FACT = "last trusted time"
_READING = TypeAdapter(ClockReading)


class SiteClock:
    def __init__(self, state: State, system: SystemClock) -> None:
        self.system = system
        saved = state.fact(CLOCK_FACT)
        self._last = _READING.validate_json(saved) if saved else self._read()

    def now(self) -> Moment:
        reading = self._read()
        moment = judge_clock(self._last, reading)
        if moment.trusted:
            self._last = replace(reading, vouched=True)
        return moment

    def confirm(self) -> None:
        """An admin says that the wall clock is right, whatever it has done."""
        self._last = replace(self._read(), vouched=True)

    def save(self, session: Session) -> None:
        self.now()
        session.merge(Fact(name=CLOCK_FACT, value=_READING.dump_json(self._last).decode()))

    def _read(self) -> ClockReading:
        system = self.system
        return ClockReading(system.wall(), system.boot_id, system.uptime_s(), system.vouched())
