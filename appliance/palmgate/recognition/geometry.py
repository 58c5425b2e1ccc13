"""The coarse gate: Han's 11 hand measurements and their Mahalanobis distance (his section 3).

It is loose on purpose. It stops hands of a plainly different build, by whatever measurements both
the enrollment and the probe show, and leaves everything else to the palmprint.
"""

from dataclasses import dataclass

import numpy as np

from palmgate.vision.arrays import Floats, Image, median
from palmgate.vision.fingers import (
    HALF_WIDTH_PX,
    finger_edges,
    is_one_finger,
    open_ended,
    tip_offset,
)
from palmgate.vision.hand import ORIGIN, PALM_CORNER, SIZE_PX, SPAN_PX, Shape
from palmgate.vision.view import in_frame

# How much one hand's measurements vary between placements without pegs, as standard deviations
# of their logarithms.
FINGER_SD = [0.05, 0.05, 0.04]  # upper width, lower width, length
PALM_SD = [0.04, 0.04]
POOLED_SD = np.array(FINGER_SD * 3 + PALM_SD)
FEATURE_COUNT = len(POOLED_SD)
# A column for each choice of features: without the index, middle or ring finger, or the palm.
_CHOICES = (np.arange(FEATURE_COUNT)[:, None] // 3 != np.arange(4)).astype(float)
POOLED_WEIGHT = 10  # in samples: three placements alone say almost nothing about a variance
UNSEEN_VARIANCE = 1e4  # of what no placement showed, which then counts for nothing
GATE_LIMIT = 3.5  # fingers bent toward the camera put a genuine hand at about 3
# Where widths are taken, as shares of a finger's length. Pegs stand lower than this.
STRETCHES = ((0.18, 0.42), (0.42, 0.66))
MAX_TIP_OFFSET_PX = 3
MAX_RAGGEDNESS_PX = 1.0  # how much a width's change over four rows varies, at the median
PALM_ROWS = PALM_CORNER[1] + np.array([12, 36])  # below the fingers and above the thumb
PALM_REACH_PX = int(1.1 * SPAN_PX)


def measure(shape: Shape) -> Floats:
    """Two widths and the length of each middle finger, then two widths of the palm.

    NaN for those that are out of the frame, touch a neighbor or are lost in the background.
    """
    mask = open_ended(shape.mask, in_frame(shape.frame_size_px, shape.to_frame, SIZE_PX))
    marks, features = shape.landmarks, []
    for finger in (1, 2, 3):
        tip, down, rows = marks.tips[finger], marks.directions[finger], marks.finger_length(finger)
        features += _finger(mask, tip, down, rows)
    for row in PALM_ROWS:
        start = np.array([ORIGIN[0], row])
        left, right = finger_edges(mask, start, np.array([0.0, 1.0]), 9, PALM_REACH_PX)
        both_seen = (np.maximum(left, right) < PALM_REACH_PX) & (left + right > SPAN_PX)
        features.append(_width(left, right, both_seen))
    return np.array(features)


def _finger(mask: Image, tip: Floats, down: Floats, rows: float) -> list[float]:
    """Without its tip, there is no telling where on the finger a width is taken."""
    offset = tip_offset(mask, tip, down)
    if offset is None or abs(offset) > MAX_TIP_OFFSET_PX or rows < SPAN_PX / 2:
        return [np.nan] * 3
    left, right = finger_edges(mask, tip, down, int(rows), HALF_WIDTH_PX)
    stretches = (slice(int(start * rows), int(end * rows)) for start, end in STRETCHES)
    widths = [_width(left[s], right[s], is_one_finger(left[s], right[s])) for s in stretches]
    return [*widths, np.nan if np.isnan(widths[0]) else rows]


def _width(left: Floats, right: Floats, both_seen: Floats) -> float:
    """A median over a stretch, so that a peg or a ring does not count."""
    widths = left + right
    steps = widths[4:] - widths[:-4]  # a steady one is a slanted edge, as toward the thumb
    if both_seen.mean() < 0.8 or median(np.abs(steps - median(steps))) > MAX_RAGGEDNESS_PX:
        return np.nan
    return float(median(widths[both_seen]))


def shrunk_variance(samples: Floats, pooled: Floats) -> Floats:
    """NaN samples are left out."""
    known = np.ma.masked_invalid(samples)
    count = known.count(axis=0)
    scatter = count * known.var(axis=0).filled(0)
    variance: Floats = (scatter + POOLED_WEIGHT * pooled) / (count - 1 + POOLED_WEIGHT)
    return variance


@dataclass(frozen=True)
class Gate:
    """Mean and variance of one hand's log measurements. Stacked, those of many hands."""

    mean: Floats
    variance: Floats

    @classmethod
    def fit(cls, samples: Floats) -> "Gate":
        logs = np.ma.masked_invalid(np.log(samples))
        logs = logs - (logs - logs.mean(axis=0)).mean(axis=1, keepdims=True)  # to one scale
        variance = shrunk_variance(logs.filled(np.nan), POOLED_SD**2)
        seen = logs.count(axis=0) > 0
        return cls(logs.mean(axis=0).filled(0), np.where(seen, variance, UNSEEN_VARIANCE))

    def distance(self, features: Floats) -> Floats:
        """Han's Eq. 1 as a root mean square, at the camera scale that fits best.

        What is not visible adds nothing. A plaster or a bent finger spoils that finger's
        measurements, so the part that fits worst is left out.
        """
        offsets = np.nan_to_num(np.log(features)) - self.mean
        weights = np.where(np.isnan(features), 1 / UNSEEN_VARIANCE, 1 / self.variance)
        # The weighted scatter about the weighted mean, for each choice of features at once.
        total, first, second = ((weights * offsets**power) @ _CHOICES for power in range(3))
        mean_squares = np.maximum(second - first**2 / total, 0) / _CHOICES.sum(axis=0)
        distance: Floats = np.sqrt(mean_squares.min(axis=-1))
        return distance
