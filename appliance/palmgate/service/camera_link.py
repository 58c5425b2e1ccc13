"""The main process's end of the camera."""

import threading
from dataclasses import dataclass
from typing import Any

from palmgate.service.child import Child
from palmgate.vision.arrays import Image

CAPTURE_TIMEOUT_S = 3.0


@dataclass(frozen=True)
class CameraSetup:
    simulate: bool
    device: str
    size_px: tuple[int, int]


@dataclass(frozen=True)
class Show:
    frame: Image | None


class CameraLink:
    """Starts the camera's process when needed, and anew after any failure."""

    def __init__(self, setup: CameraSetup) -> None:
        self._setup = setup
        self._turn = threading.Lock()
        self._child: Child | None = None

    def capture(self) -> Image:
        frame: Image = self._ask("capture")
        return frame

    def show(self, frame: Image | None) -> None:
        """Lay a picture on the simulated camera, or clear its platform."""
        self._ask(Show(frame))

    def close(self) -> None:
        with self._turn:
            if self._child:
                self._child.stop()

    def _ask(self, request: object) -> Any:
        with self._turn:
            if self._child is None or not self._child.alive:
                self._child = Child("palmgate.service.camera_process", "the camera", self._setup)
            return self._child.ask(request, CAPTURE_TIMEOUT_S)
