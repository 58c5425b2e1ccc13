"""An operating system that touches nothing of the real one."""

from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

from palmgate_hardware.clock import SystemClock


class SimulatedClock(SystemClock):
    """Always synchronized, and set without privileges."""

    offset = timedelta()

    def wall(self) -> datetime:
        return super().wall() + self.offset

    def vouched(self) -> bool:
        return True


class SimulatedHost:
    def __init__(self, clock: SimulatedClock, stick: Path, restart: Callable[[], None]) -> None:
        self._clock, self._stick, self._restart = clock, stick, restart

    def set_time(self, at: datetime) -> None:
        self._clock.offset += at - self._clock.wall()

    def mount_stick(self) -> Path:
        self._stick.mkdir(mode=0o700, exist_ok=True)
        return self._stick

    def reboot(self) -> None:
        self._restart()
