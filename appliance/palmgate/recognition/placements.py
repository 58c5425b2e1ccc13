"""Check that a set of placements can enroll one hand."""

from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np

from palmgate.errors import PalmgateError
from palmgate.recognition.camera_marks import camera_is_dirty, through_camera
from palmgate.recognition.dirt import cleaned_placements
from palmgate.recognition.ink import INKED_OVER, LEAST_BARE_SHARE, bare_share
from palmgate.recognition.same_hand import most_typical, same_hand
from palmgate.vision.arrays import Floats, Image, cut
from palmgate.vision.hand import SIZE_PX, Hand
from palmgate.vision.retry import RetryReason
from palmgate.vision.sharpness import band

MIN_PLACEMENTS = 3
MAX_PLACEMENTS = 20
# Correlations of fine detail that only copies reach. On COEP, a hand that lay still for two
# photos reached 0.953 and 0.976.
COPY_IN_PLACE = 0.973
COPY_ALIGNED = 0.985


class EnrollmentError(PalmgateError):
    """The placements cannot be enrolled. Nothing was changed."""


def check_count(count: int) -> None:
    if not MIN_PLACEMENTS <= count <= MAX_PLACEMENTS:
        limits = f"{MIN_PLACEMENTS} to {MAX_PLACEMENTS}"
        raise EnrollmentError(f"enrollment takes {limits} photos of one hand, not {count}")


def check_placements(placements: Sequence[Hand], names: Sequence[str]) -> None:
    """`names` say in an error which placement is meant."""
    check_count(len(placements))
    placements = cleaned_placements(placements)
    if bare_share(placements) < LEAST_BARE_SHARE:
        raise EnrollmentError(INKED_OVER)
    anchor = most_typical(placements)
    for hand, name in zip(placements, names, strict=True):
        if hand is not placements[anchor] and not same_hand(hand, placements[anchor]):
            raise EnrollmentError(f"{name} does not show the same hand as {names[anchor]}")
    for first, second in combinations(range(len(placements)), 2):
        if is_copy(placements[first], placements[second]):
            raise EnrollmentError(
                f"{names[second]} is the same photo as {names[first]}: lift the hand between photos"
            )
    if camera_is_dirty(placements):
        raise EnrollmentError(RetryReason.DIRTY_CAMERA.advice)


def is_copy(first: Hand, second: Hand) -> bool:
    """True also of a copy that was saved again, resized, turned or brightened."""
    if first.shape is None or second.shape is None:
        return np.array_equal(first.image, second.image)
    skin = cv2.erode(first.shape.mask, np.ones((5, 5), np.uint8))
    skin[-24:] = 0  # the wrist, where the frame may end
    detail = band(first.image, 0.8)
    in_place = cut(
        second.image, through_camera(first.shape, second.shape), SIZE_PX, cv2.INTER_CUBIC
    )
    if cv2.computeECC(detail, band(in_place, 0.8), skin) > COPY_IN_PLACE:
        return True
    return _aligned_correlation(detail, band(second.image, 0.8), skin) > COPY_ALIGNED


def _aligned_correlation(first: Floats, second: Floats, mask: Image) -> float:
    start, until = (
        np.eye(2, 3, dtype=np.float32),
        (cv2.TERM_CRITERIA_MAX_ITER + cv2.TERM_CRITERIA_EPS, 12, 1e-3),
    )
    try:
        return cv2.findTransformECC(first, second, start, cv2.MOTION_AFFINE, until, mask, 1)[0]
    except cv2.error:  # it found no alignment at all
        return 0.0
