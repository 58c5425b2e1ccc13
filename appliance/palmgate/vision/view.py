"""A frame that is read in patches, so that the work does not grow with the camera's pixels."""

from typing import Protocol

import cv2
import numpy as np

from palmgate.vision.arrays import Floats, Image, cut, length, scaling, shrink, transform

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
        self._halvings: dict[int | None, list[Image]] = {None: [frame]}  # by channel
        self.size_px = frame.shape[1], frame.shape[0]

    def patch(self, to_frame: Floats, size: tuple[int, int], channel: int | None = None) -> Image:
        times = int(np.log2(max(min(length(to_frame[:2, 0]), *self.size_px), 1)))
        return cut(self._halved(times, channel), scaling(0.5**times, 0.5**times) @ to_frame, size)

    def _halved(self, times: int, channel: int | None) -> Image:
        if channel is not None and channel not in self._halvings:
            self._halvings[channel] = [cv2.extractChannel(self._halvings[None][0], channel)]
        halvings = self._halvings[channel]
        while len(halvings) <= times:
            halvings.append(shrink(halvings[-1], 2)[0])
        return halvings[times]


def in_frame(frame_size_px: tuple[int, int], to_frame: Floats, size: tuple[int, int]) -> Image:
    """The mask of a patch's pixels that the camera saw."""
    corners = _CORNERS * np.subtract(frame_size_px, 1)
    polygon = np.rint(transform(np.linalg.inv(to_frame), corners)).astype(np.int32)
    return cv2.fillConvexPoly(np.zeros(size[::-1], np.uint8), polygon, (1,))
