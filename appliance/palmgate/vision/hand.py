"""A hand in the standard pose, which is all that recognition sees and the store keeps."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from palmgate.vision.arrays import (
    SATURATED_LEVEL,
    Floats,
    Image,
    about,
    affine,
    cut,
    length,
    normal,
    scaling,
    shrink,
    transform,
)
from palmgate.vision.landmarks import Landmarks, Side, find_landmarks
from palmgate.vision.retry import RetryReason, UnusableError
from palmgate.vision.segmentation import Silhouette, silhouettes
from palmgate.vision.sharpness import Sharpness

# The standard pose: fingers up, thumb to the left (right hands are mirrored), outer valleys level.
SPAN_PX = 96
SIZE_PX = (448, 424)
ORIGIN = np.array([239.5, 247.5])  # midway between the outer valleys
PADDING_PX = 12  # of background kept around the hand; the rest of the frame is dropped
MAX_BURNT_GREEN = 0.02
MIN_SPAN_PX = 64  # in the frame; enlarging more than this blurs the creases

PALM_PX = 128
PALM_CORNER = np.array([176, 260])
PALM_AREA = np.s_[260 : 260 + PALM_PX, 176 : 176 + PALM_PX]
PALM_TO_IMAGE = affine(PALM_CORNER, *np.eye(2))
FINGER_PX = (36, 132)
FINGER_SKIP_PX = 8  # the rounded tip, and the nail that may show behind it
FINGER_LENGTH_PX = 126  # every finger is stretched to this


@dataclass(frozen=True)
class Scale:
    calibration: str  # sizes compare only within one
    mm_per_px: float  # of the frame


@dataclass(frozen=True)
class Pose:
    """How a hand lay under the camera."""

    landmarks: Landmarks
    side: Side
    to_frame: Floats  # where the camera saw it, and at what scale
    frame_size_px: tuple[int, int]
    scale: Scale | None = None


@dataclass(frozen=True, kw_only=True)
class Shape(Pose):
    """What a whole hand has and a ready-cut palm lacks."""

    mask: Image


@dataclass(frozen=True)
class Patches:
    """The skin that the fine check reads."""

    palm: Image
    fingers: tuple[Image, ...]  # index, middle and ring, tips up; none for a ready-cut palm


@dataclass(frozen=True)
class Hand:
    image: Image
    shape: Shape | None

    @property
    def palm(self) -> Image:
        return self.image[PALM_AREA] if self.shape else self.image

    @cached_property
    def sharpness(self) -> Sharpness:
        return Sharpness.of(self.palm)

    def patches(self, jitter: Floats | None = None) -> Patches:
        """`jitter` transforms each patch about its center, for the bootstrap."""
        if self.shape is None:
            return Patches(self._patch(np.eye(3), (PALM_PX, PALM_PX), jitter), ())
        marks, fingers = self.shape.landmarks, []
        for finger in (1, 2, 3):
            down = marks.directions[finger]
            step = down * marks.finger_length(finger) / FINGER_LENGTH_PX
            across = -normal(down)
            corner = marks.tips[finger] - across * (FINGER_PX[0] - 1) / 2 + FINGER_SKIP_PX * step
            fingers.append(self._patch(affine(corner, across, step), FINGER_PX, jitter))
        return Patches(self._patch(PALM_TO_IMAGE, (PALM_PX, PALM_PX), jitter), tuple(fingers))

    def _patch(self, to_image: Floats, size: tuple[int, int], jitter: Floats | None) -> Image:
        if jitter is not None:
            to_image = to_image @ about(jitter, (np.array(size) - 1) / 2)
        return cut(self.image, to_image, size, cv2.INTER_CUBIC)


def from_palm_crop(frame: Image) -> Hand:
    """Wrap a palm that a data set has already cut out, fingers up."""
    green = cv2.extractChannel(frame, 1)
    return Hand(cv2.resize(green, (PALM_PX, PALM_PX), interpolation=cv2.INTER_AREA), None)


def locate(frame: Image) -> Hand:
    """Find the hand and bring it to the standard pose, or raise `UnusableError`."""
    failures = []
    for silhouette in silhouettes(frame):
        try:
            return _standardize(frame, silhouette, find_landmarks(silhouette))
        except UnusableError as failure:
            failures.append(failure)
    if frame[::8, ::8].max() < 30:
        raise UnusableError(RetryReason.DARK)
    raise failures[0] if failures else UnusableError(RetryReason.NO_HAND)


def mirrored(hand: Hand) -> Hand:
    """The standard pose is the same in a mirror, so only the side changes."""
    assert hand.shape
    side = Side.LEFT if hand.shape.side is Side.RIGHT else Side.RIGHT
    return replace(hand, shape=replace(hand.shape, side=side))


def saturated_share(palm: Image) -> float:
    return np.count_nonzero(palm >= SATURATED_LEVEL) / palm.size


def _resample(frame: Image, silhouette: Silhouette, channel: int, to_frame: Floats) -> Image:
    """Outside the palm, once from a reduced frame is sharp enough."""
    step = length(to_frame[:2, 0])
    source, from_source = silhouette.reduced if step > 2.25 else (frame, np.eye(3))
    plane = cv2.extractChannel(source, channel)
    reduced, to_plane = shrink(plane, max(round(step / from_source[0, 0] / 1.5), 1))
    image = cut(reduced, np.linalg.inv(from_source @ to_plane) @ to_frame, SIZE_PX)
    image[PALM_AREA] = _resample_palm(frame, channel, to_frame @ PALM_TO_IMAGE)
    return image


def _resample_palm(frame: Image, channel: int, to_frame: Floats) -> Image:
    """Turning at twice the size, then averaging, keeps creases sharp."""
    corners = transform(to_frame, (PALM_PX + 8) * np.indices((2, 2)).reshape(2, -1).T - 4)
    left, top = np.clip(corners.min(axis=0), 0, np.subtract(frame.shape[1::-1], 8)).astype(int)
    right, bottom = np.maximum(corners.max(axis=0), (left + 8, top + 8)).astype(int)
    plane = cv2.extractChannel(frame[top:bottom, left:right], channel)
    reduced, to_plane = shrink(plane, max(length(to_frame[:2, 0]) / 3, 1))
    from_reduced = affine(np.array([left, top]), *np.eye(2)) @ to_plane
    to_reduced = np.linalg.inv(from_reduced) @ to_frame @ scaling(0.5, 0.5)
    double = cut(reduced, to_reduced, (2 * PALM_PX, 2 * PALM_PX))
    return cv2.resize(double, (PALM_PX, PALM_PX), interpolation=cv2.INTER_AREA)


def _standardize(frame: Image, silhouette: Silhouette, found: Landmarks) -> Hand:
    marks = found.moved(silhouette.to_frame)
    if marks.span < MIN_SPAN_PX:
        raise UnusableError(RetryReason.TOO_SMALL)
    step = marks.span / SPAN_PX
    across, down = (axis * step for axis in marks.axes)
    origin = (marks.valleys[1] + marks.valleys[3]) / 2
    to_frame = affine(origin - ORIGIN[0] * across - ORIGIN[1] * down, across, down)
    mask = cv2.warpAffine(
        silhouette.mask * np.uint8(255),
        (np.linalg.inv(to_frame) @ silhouette.to_frame)[:2],
        SIZE_PX,
    )
    mask = (mask > 127).view(np.uint8)
    kept: Image = mask.copy()
    kept[PALM_AREA] = 1
    kept = cv2.dilate(kept, np.ones((2 * PADDING_PX + 1,) * 2, np.uint8))
    # Green shows creases best. In too much light, blue is the last to burn out.
    image = _resample(frame, silhouette, 1, to_frame)
    if (burnt := saturated_share(image[PALM_AREA])) > MAX_BURNT_GREEN:
        blue = _resample(frame, silhouette, 0, to_frame)
        image = blue if saturated_share(blue[PALM_AREA]) < burnt / 2 else image
    frame_size = frame.shape[1], frame.shape[0]
    landmarks = marks.moved(np.linalg.inv(to_frame))
    return Hand(image * kept, Shape(landmarks, marks.side, to_frame, frame_size, mask=mask))
