"""The serial line under libosdp."""

import math
import os
import time
from collections.abc import Callable

import osdp
import serial


class Line(osdp.Channel):
    """No call blocks or raises: libosdp makes them from its own thread."""

    def __init__(self, device: str, baud: int, before_reading: Callable[[], None]) -> None:
        self._port = serial.Serial(device, baud, timeout=0, exclusive=True)
        self._before_reading = before_reading
        self._last_answer, self._repeat_until = b"", math.inf
        self.answered_at = -math.inf  # noise and other readers' traffic get no answer
        self.failure: OSError | None = None
        self.withheld_an_answer = False

    def limit_repeats(self, until: float) -> None:
        """Of the last answer. A panel that missed it would go on asking for many seconds."""
        self._repeat_until = until

    def read(self, max_bytes: int) -> bytes:
        self._before_reading()
        try:
            return self._port.read(max_bytes)
        except OSError as error:
            self.failure = error
            return b""

    def write(self, buf: bytes) -> int:
        """Never 0, after which libosdp would offer the same bytes again later."""
        if buf != self._last_answer:
            self._last_answer, self._repeat_until = bytes(buf), math.inf
        if time.monotonic() > self._repeat_until:
            self.withheld_an_answer = True
            return -1
        try:
            written = os.write(self._port.fileno(), buf)
        except OSError as error:
            self.failure = error
            return -1
        self.answered_at = time.monotonic()
        return written

    def flush(self) -> None:
        """Nothing waits: each turn reads all that has come."""

    def close(self) -> None:
        self._port.close()
