"""Fit each digit's axis and tip to the outline, and keep the joints' guess where it has none.

Everything is in pixels of the standard pose.
"""

import cv2
import numpy as np

from palmgate.vision.arrays import (
    Floats,
    Image,
    affine,
    cut,
    length,
    median,
    normal,
    transform,
    unit,
)
from palmgate.vision.joints import DIGITS
from palmgate.vision.landmarks import Landmarks

PAST_JOINT_PX = 10  # the landmarker's last joint lies this far short of the tip
TIP_SEARCH_PX = 32  # to either side of that
AXIS_ROWS = (14, 100)  # below the tip; the rounded end is left out
HALF_WIDTH_PX = 34  # of the strip along a finger
WIDTHS_PX = (19, 56)  # more is two fingers, and less is a sliver of one
THUMB_WEB_PX = (44, 76)  # the window in which the thumb's valley is sought


def open_ended(mask: Image, seen: Image) -> Image:
    """With all that is beyond the frame as skin, so that its edge is not taken for a finger's."""
    return cv2.bitwise_or(mask, seen ^ 1)


def fit_landmarks(mask: Image, joints: Floats, valleys: Floats) -> Landmarks:
    tips, directions = map(np.array, zip(*(_fit(mask, joints[d]) for d in DIGITS), strict=True))
    return Landmarks(tips, np.vstack([_thumb_valley(mask, joints, tips), valleys]), directions)


def finger_edges(
    mask: Image, tip: Floats, direction: Floats, rows: int, half_width: int
) -> tuple[Floats, Floats]:
    """Distances from an axis to the edge on each side, for each pixel down from the tip."""
    across = normal(direction)
    to_mask = affine(tip - half_width * across, across, direction)
    strip = cut(mask, to_mask, (2 * half_width + 1, max(rows, 1)), cv2.INTER_NEAREST)
    # An erosion to one side is a running minimum, and ten times quicker than NumPy's.
    pen = np.ones((1, half_width + 1), np.uint8)
    left, right = (
        cv2.erode(half, pen, anchor=(anchor, 0)).sum(axis=1) - 0.5
        for half, anchor in ((strip[:, : half_width + 1], 0), (strip[:, half_width:], half_width))
    )
    return left, right


def is_one_finger(left: Floats, right: Floats) -> Floats:
    """Which rows of `finger_edges` show both edges of a single finger."""
    widths = left + right
    is_one: Floats = (widths > WIDTHS_PX[0]) & (widths < WIDTHS_PX[1])
    return is_one & (np.maximum(left, right) < HALF_WIDTH_PX)


def tip_offset(mask: Image, tip: Floats, direction: Floats) -> float | None:
    """How far beyond `tip` the finger ends. None if it has no end near there."""
    to_mask = affine(tip + TIP_SEARCH_PX * direction, -direction, normal(direction))
    along = cut(mask, to_mask, (2 * TIP_SEARCH_PX + 1, 1), cv2.INTER_NEAREST)[0]
    return float(along.argmin() - TIP_SEARCH_PX - 0.5) if along[0] and not along.all() else None


def _fit(mask: Image, digit: Floats) -> tuple[Floats, Floats]:
    direction = unit(digit[1] - digit[3])
    tip = digit[3] - PAST_JOINT_PX * direction
    reach = min(AXIS_ROWS[1], int(length(digit[1] - tip)))
    left, right = finger_edges(mask, tip, direction, reach, HALF_WIDTH_PX)
    rows = np.flatnonzero(is_one_finger(left, right)[AXIS_ROWS[0] :]) + AXIS_ROWS[0]
    if len(rows):  # pegs and rings show as rows of unusual width
        widths = (left + right)[rows]
        rows = rows[np.abs(widths / median(widths) - 1) < 0.2]
    if len(rows) > max(reach / 2, 8):
        slope, offset = _line_through(rows, (right - left)[rows] / 2)
        tip = tip + offset * normal(direction)
        direction = unit(direction + slope * normal(direction))
    return tip - (tip_offset(mask, tip, direction) or 0) * direction, direction


def _line_through(x: Floats, y: Floats) -> tuple[float, float]:
    """The slope and offset by least squares, without the overhead of `np.polyfit`."""
    mean_x, mean_y = x.sum() / len(x), y.sum() / len(y)
    slope = (x - mean_x) @ y / ((x - mean_x) @ (x - mean_x))
    return slope, mean_y - slope * mean_x


def _thumb_valley(mask: Image, joints: Floats, tips: Floats) -> Floats:
    """Where the background between the thumb and the index finger ends."""
    expected: Floats = (2 * joints[DIGITS[0, 1]] + joints[DIGITS[1, 0]]) / 3
    down = unit(unit(expected - tips[0]) + unit(expected - tips[1]))
    corner = expected - THUMB_WEB_PX[0] / 2 * normal(down) - THUMB_WEB_PX[1] * 0.6 * down
    to_mask = affine(corner, normal(down), down)
    window = cut(mask, to_mask, THUMB_WEB_PX, cv2.INTER_NEAREST)
    open_rows = window.min(axis=1) == 0
    if not open_rows[0] or open_rows.all():
        return expected
    row = open_rows.argmin() - 1
    return transform(to_mask, np.array([np.flatnonzero(window[row] == 0).mean(), row]))
