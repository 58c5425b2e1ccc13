"""A camera that shows whatever is laid on it."""

from palmgate_hardware.frames import Frame
from palmgate_hardware.sim.hands import empty_platform


class SimulatedCamera:
    def __init__(self) -> None:
        self._empty = self._scene = empty_platform()

    def show(self, frame: Frame | None) -> None:
        """`None` clears the platform."""
        self._scene = self._empty if frame is None else frame

    def capture(self) -> Frame:
        return self._scene

    def close(self) -> None:
        self.show(None)
