"""What the kiosk asks of a camera, and the driver for USB cameras."""

from typing import Protocol

import cv2

from palmgate_hardware.errors import DeviceError
from palmgate_hardware.frames import Frame


class Camera(Protocol):
    def capture(self) -> Frame:
        """A frame exposed after this call. It may block for good: keep it in its own process."""

    def close(self) -> None: ...


class V4l2Camera:
    _BUFFERS = 2

    def __init__(self, device: str, size_px: tuple[int, int]) -> None:
        self._device = device
        self._capture = cv2.VideoCapture(device, cv2.CAP_V4L2)
        if not self._capture.isOpened():
            raise DeviceError(f"the camera {device} cannot be opened")
        self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, size_px[0])
        self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size_px[1])
        self._capture.set(cv2.CAP_PROP_BUFFERSIZE, self._BUFFERS)

    def capture(self) -> Frame:
        # Every waiting buffer is old, and one more frame may have been under way.
        for _ in range(self._BUFFERS + 1):
            self._capture.grab()
        delivered, frame = self._capture.read()
        if not delivered:
            raise DeviceError(f"the camera {self._device} gives no picture")
        return frame

    def close(self) -> None:
        self._capture.release()
