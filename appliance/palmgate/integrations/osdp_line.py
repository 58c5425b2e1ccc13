"""The serial line under libosdp."""

import binascii
import math
import os
import time
from collections.abc import Callable

import osdp
import serial

_START, _IS_CRC, _SEQUENCE = 0x53, 0x04, 0x03
_NAK_SECURITY = bytes([0x41, 0x06])


class Line(osdp.Channel):
    """No call blocks or raises: libosdp makes them from its own thread."""

    def __init__(self, device: str, baud: int, before_reading: Callable[[], None]) -> None:
        self._port = serial.Serial(device, baud, timeout=0, exclusive=True)
        self._before_reading = before_reading
        self._last_answer, self._repeat_until = b"", math.inf
        self._on_withheld: Callable[[], None] | None = None
        self.answered_at = -math.inf  # noise and other readers' traffic get no answer
        self.failure: OSError | None = None

    def limit_repeats(self, until: float, on_withheld: Callable[[], None]) -> None:
        """Of the last answer. A panel that missed it would go on asking for many seconds."""
        self._repeat_until, self._on_withheld = until, on_withheld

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
            buf = _refusal_in_place_of(self._last_answer)
            if on_withheld := self._on_withheld:
                self._on_withheld = None
                on_withheld()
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


def _refusal_in_place_of(answer: bytes) -> bytes:
    """It makes a panel renew the secure channel. After silence, it would wait for minutes."""
    mark, _, frame = answer.partition(bytes([_START]))
    address, control = frame[0], frame[3] & (_IS_CRC | _SEQUENCE)
    body = bytes([_START, address, 9 if control & _IS_CRC else 8, 0, control]) + _NAK_SECURITY
    if control & _IS_CRC:
        return mark + body + binascii.crc_hqx(body, 0x1D0F).to_bytes(2, "little")
    return mark + body + bytes([-sum(body) % 256])
