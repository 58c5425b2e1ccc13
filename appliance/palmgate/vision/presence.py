"""Watch small previews for a hand that has come to rest, and for a view that has changed."""

from collections.abc import Callable
from enum import Enum, auto

import cv2
import numpy as np

from palmgate.vision.arrays import Floats, Image

THUMBNAIL_PX = (160, 120)
CHANGE_LEVELS = 12  # far above a thumbnail's noise, and under dark skin's contrast
COVERED_SHARE = 0.06  # a child's hand fills more of the platform than this
MOVING_SHARE = 0.006
BACKGROUND_AFTER_S = 20.0  # what lies still for this long is no placement
SAME_VIEW = 0.6
_NOISE = 0.25  # variance of a thumbnail's detail where there is none


class Sight(Enum):
    BLIND = auto()
    EMPTY = auto()
    BUSY = auto()
    HAND_AT_REST = auto()


def thumbnail(preview: Image) -> Image:
    return cv2.resize(preview, THUMBNAIL_PX, interpolation=cv2.INTER_AREA)


class Presence:
    def __init__(self, still_s: float) -> None:
        self._still_s = still_s
        self._empty: list[Image] = []  # the platform, then perhaps what has been left on it
        self._resting: Image | None = None
        self._resting_since = 0.0
        self._is_hand = False

    def update(self, view: Image, now: float, shows_hand: Callable[[], bool]) -> Sight:
        """`view` is a thumbnail. `shows_hand` takes a closer look, once for each rest."""
        if self._resting is None or _changed(view, self._resting) > MOVING_SHARE:
            self._resting, self._resting_since, self._is_hand = view, now, False
        rested_s, self._empty = now - self._resting_since, self._empty or [view]
        for depth, empty in enumerate(self._empty):
            if (changed := _changed(view, empty)) < COVERED_SHARE:
                is_drift = changed < MOVING_SHARE  # of daylight, which is followed
                self._empty[depth:] = [view if is_drift and rested_s > self._still_s else empty]
                return Sight.EMPTY
        if rested_s < self._still_s:
            return Sight.BUSY
        self._is_hand = self._is_hand or shows_hand()
        if self._is_hand and rested_s < BACKGROUND_AFTER_S:
            return Sight.HAND_AT_REST
        self._empty = [self._empty[0], view] if self._is_hand else [view]
        return Sight.EMPTY


def is_same_view(view: Image, reference: Image) -> bool:
    """Whether the pegs and edges in two thumbnails lie in the same places, in any light."""
    ours, theirs = _detail(view), _detail(reference)
    shared, energy = np.mean(2 * ours * theirs), np.mean(ours**2 + theirs**2)
    return bool(shared + _NOISE > SAME_VIEW * (energy + _NOISE))


def _changed(first: Image, second: Image) -> float:
    return np.count_nonzero(cv2.absdiff(first, second) > CHANGE_LEVELS) / first.size


def _detail(view: Image) -> Floats:
    levels = view.astype(np.float32)
    return cv2.blur(levels, (3, 3)) - cv2.blur(levels, (9, 9))
