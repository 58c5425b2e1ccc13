"""The site's time, and its memory of the clock from one run to the next."""

import threading

from pydantic import TypeAdapter

from palmgate.access.clock import ClockMemory, ClockReading, Moment, judge_clock, vouch
from palmgate.store.state import State
from palmgate_hardware.clock import SystemClock

CLOCK_FACT = "last trusted time"
UNTRUSTED_CLOCK = "the clock is not trusted: if it is right, confirm it"
# The first release stored a single reading.
_STORED: TypeAdapter[ClockMemory | ClockReading] = TypeAdapter(ClockMemory | ClockReading)


class SiteClock:
    def __init__(self, state: State, system: SystemClock) -> None:
        self.system, self._state = system, state
        self._sources: list[str] = []
        self._sources_at: tuple[str, int] | None = None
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

    def save(self) -> None:
        self.now()
        self._state.set_fact(CLOCK_FACT, _STORED.dump_json(self._memory).decode())

    def _read(self) -> ClockReading:
        system = self.system
        uptime_s = system.uptime_s()
        # Once a second is enough, since a battery's clock is asked over a slow bus.
        if self._sources_at != (second := (system.boot_id, int(uptime_s))):
            self._sources, self._sources_at = system.sources(), second
        vouched, from_network = bool(self._sources), "network" in self._sources
        return ClockReading(system.wall(), system.boot_id, uptime_s, vouched, from_network)
