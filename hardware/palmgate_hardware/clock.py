"""The system's clocks, and who vouches for the wall clock."""

import ctypes
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

_TIME_ERROR = 5  # what adjtimex(2) returns while no time service has the kernel synchronized
_LIBC = ctypes.CDLL(None)
_RTC = Path("/sys/class/rtc/rtc0")
_RTC_AGREES_S = 120
_FLAT_UV = 1_000_000


class SystemClock:
    def __init__(self) -> None:
        self.boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().strip()

    def wall(self) -> datetime:
        return datetime.now(UTC)

    def uptime_s(self) -> float:
        """Monotonic, but counting time asleep."""
        return time.clock_gettime(time.CLOCK_BOOTTIME)

    def sources(self) -> list[str]:
        checks = {"network": _from_network, "battery": _from_battery}
        return [name for name, keeps_time in checks.items() if keeps_time()]


def _from_network() -> bool:
    # A zeroed request only reads. A sandbox may forbid even that, so timesyncd's flag counts too.
    state = _LIBC.adjtimex(ctypes.create_string_buffer(512))
    return 0 <= state < _TIME_ERROR or Path("/run/systemd/timesync/synchronized").exists()


def _from_battery() -> bool:
    """A clock that has lost its battery restarts at 1970, while systemd moves the system's on."""
    with suppress(OSError, ValueError):
        # The Pi 5 has a clock with or without one, and tells its voltage.
        if (voltage := _RTC / "battery_voltage").exists() and int(voltage.read_text()) < _FLAT_UV:
            return False
        return abs(int((_RTC / "since_epoch").read_text()) - time.time()) < _RTC_AGREES_S
    return False
