"""A frame that is read in patches, so that the work does not grow with the camera's pixels."""

from typing import Protocol

import cv2
import numpy as np

from palmgate.vision.arrays import Floats, Image, cut, length, scaling, transform

BLUE, GREEN = 0, 1
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


class View(Protocol):
    @property
    def size_px(self) -> tuple[int, int]: ...

    def patch(self, to_frame: Floats, size: tuple[int, int], channel: int | None = None) -> Image:
        """Of (width, height), in color or in one channel. The frame's edge repeats beyond it."""


class FrameView:
    """Takes each patch from the smallest halving of the frame that still has its detail."""

    def __init__(self, frame: Image) -> None:
        self._halvings = [frame]
        self.size_px = frame.shape[1], frame.shape[0]

    def patch(self, to_frame: Floats, size: tuple[int, int], channel: int | None = None) -> Image:
        times = int(np.log2(max(min(length(to_frame[:2, 0]), *self.size_px), 1)))
        source, to_source = self._halved(times), scaling(0.5**times, 0.5**times) @ to_frame
        if channel is None:
            return cut(source, to_source, size)
        corners = transform(to_source, _CORNERS * size)
        left, top = (
            min(max(int(low) - 1, 0), side - 1)
            for low, side in zip(corners.min(axis=0), source.shape[1::-1], strict=True)
        )
        right, bottom = (max(int(high), 0) + 2 for high in corners.max(axis=0))
        to_source[:2, 2] -= (left, top)
        return cut(cv2.extractChannel(source[top:bottom, left:right], channel), to_source, size)

    def _halved(self, times: int) -> Image:
        while len(self._halvings) <= times:
            last = self._halvings[-1]
            height, width = last.shape[0] // 2, last.shape[1] // 2
            even = last[: 2 * height, : 2 * width]
            self._halvings.append(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))
        return self._halvings[times]


def in_frame(frame_size_px: tuple[int, int], to_frame: Floats, size: tuple[int, int]) -> Image:
    """The mask of a patch's pixels that the camera saw."""
    corners = _CORNERS * np.subtract(frame_size_px, 1)
    polygon = np.rint(transform(np.linalg.inv(to_frame), corners)).astype(np.int32)
    return cv2.fillConvexPoly(np.zeros(size[::-1], np.uint8), polygon, (1,))
