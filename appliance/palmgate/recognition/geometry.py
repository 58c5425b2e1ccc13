"""The coarse gate: Han's 11 hand measurements and their Mahalanobis distance (his section 3)."""

from dataclasses import dataclass

import numpy as np

from palmgate.vision.arrays import Floats, median
from palmgate.vision.hand import ORIGIN, PALM_CORNER, PALM_PX, SPAN_PX, Shape
from palmgate.vision.landmarks import finger_edges
from palmgate.vision.masks import fill_holes

# How much one hand's measurements vary between placements, as standard deviations of their
# logarithms. Rounded from COEP, later visits included.
FINGER_SD = [0.02, 0.028, 0.02]  # upper width, lower width, length
PALM_SD = [0.035, 0.025]
POOLED_SD = np.array(FINGER_SD * 3 + PALM_SD)
FEATURE_COUNT = len(POOLED_SD)
# A column for each choice of features: without the index, middle or ring finger, and all of them.
_CHOICES = (np.arange(FEATURE_COUNT)[:, None] // 3 != [0, 1, 2, -1]).astype(float)
_PRICES = np.array([1.35, 1.35, 1.35, 1.0])
POOLED_WEIGHT = 10  # in samples: three placements alone say almost nothing about a variance
GATE_LIMIT = 2.33  # as loose as it can be while stopping over half of COEP's impostors
# Where widths are taken, as shares of a finger's length. Pegs stand lower than this.
STRETCHES = ((0.18, 0.42), (0.42, 0.66))


def measure(shape: Shape) -> Floats:
    """Two widths and the length of each middle finger, then two widths of the palm."""
    mask, marks = shape.mask.astype(np.float32), shape.landmarks
    features: list[float | Floats] = []
    for finger in (1, 2, 3):
        rows = marks.finger_length(finger)
        tip, down = marks.tips[finger], marks.directions[finger]
        widths = np.add(*finger_edges(mask, tip, down, int(rows), SPAN_PX // 2))
        # A median over a stretch, so that a peg or a ring does not count.
        features += [median(widths[int(a * rows) : int(b * rows) or 1]) for a, b in STRETCHES]
        features.append(rows)
    top = PALM_CORNER[1] - 4
    # Glare and plasters leave holes.
    mask = fill_holes(shape.mask)[top : top + PALM_PX // 2].astype(np.float32)
    for row in (0, PALM_PX // 4):
        start = np.array([ORIGIN[0], row])
        widths = np.add(*finger_edges(mask, start, np.array([0.0, 1.0]), 9, int(1.3 * SPAN_PX)))
        features.append(median(widths))
    return np.array(features, float).clip(min=1.0)


def shrunk_variance(samples: Floats, pooled: Floats) -> Floats:
    scatter = len(samples) * samples.var(axis=0)
    variance: Floats = (scatter + POOLED_WEIGHT * pooled) / (len(samples) - 1 + POOLED_WEIGHT)
    return variance


@dataclass(frozen=True)
class Gate:
    """Mean and variance of one hand's log measurements. Stacked, those of many hands."""

    mean: Floats
    variance: Floats

    @classmethod
    def fit(cls, samples: Floats) -> "Gate":
        logs = np.log(samples)
        logs -= logs.mean(axis=1, keepdims=True)
        return cls(logs.mean(axis=0), shrunk_variance(logs, POOLED_SD**2))

    def distance(self, features: Floats) -> Floats:
        """Han's Eq. 1 as a root mean square, at the camera scale that fits best.

        A plaster spoils one finger's measurements, so any one may be left out at a price.
        """
        offsets, weights = np.log(features) - self.mean, 1 / self.variance
        # The weighted scatter about the weighted mean, for each choice of features at once.
        total, first, second = ((weights * offsets**power) @ _CHOICES for power in range(3))
        mean_squares = np.maximum(second - first**2 / total, 0) / _CHOICES.sum(axis=0)
        distance: Floats = (_PRICES * np.sqrt(mean_squares)).min(axis=-1)
        return distance
