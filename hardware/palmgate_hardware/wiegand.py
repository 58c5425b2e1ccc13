"""A Wiegand reader's two lines: a short low pulse on the first is a 0, and on the second a 1."""

import queue
import time
from collections.abc import Sequence
from itertools import pairwise

from gpiozero import Factory, InputDevice

from palmgate_hardware.pins import claiming

GAP_S = 0.025  # bits come 2 ms apart or so, and a longer silence ends a frame
MAX_PULSES = 1000


class WiegandReader:
    """Pulses last microseconds, so they are taken from the kernel's edge events and their times."""

    def __init__(self, factory: Factory, pins: Sequence[int], gap_s: float = GAP_S) -> None:
        self._gap_s = gap_s
        self._pulses: queue.SimpleQueue[tuple[float, str]] = queue.SimpleQueue()
        self._lines = []
        for pin, on_pulse in zip(pins, (self._on_zero, self._on_one), strict=True):
            with claiming(pin):
                self._lines.append(line := InputDevice(pin, pull_up=True, pin_factory=factory))
                line.pin.edges = "falling"
                line.pin.when_changed = on_pulse

    def frames(self, timeout_s: float) -> list[str]:
        """Waits that long for a first pulse, and then until the lines fall silent."""
        pulses: list[tuple[float, str]] = []
        try:
            while len(pulses) < MAX_PULSES:
                pulses.append(self._pulses.get(timeout=2 * self._gap_s if pulses else timeout_s))
        except queue.Empty:
            pulses.sort()
        frames = [bit for _, bit in pulses[:1]]
        for (before, _), (at, bit) in pairwise(pulses):
            if at - before > self._gap_s:
                frames.append("")
            frames[-1] += bit
        return frames

    def simulate(self, bits: str) -> None:
        """Send a frame, which only mock pins allow."""
        for bit in bits:
            (pin := self._lines[int(bit)].pin).drive_low()
            pin.drive_high()
        time.sleep(3 * self._gap_s)

    def close(self) -> None:
        for line in self._lines:
            line.close()

    def _on_zero(self, at: float, _level: int) -> None:
        self._pulses.put((at, "0"))

    def _on_one(self, at: float, _level: int) -> None:
        self._pulses.put((at, "1"))
