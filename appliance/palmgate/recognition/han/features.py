"""Han's 11 geometry features (section 3) and his profiles at four scales (section 4.1)."""

from dataclasses import dataclass

import numpy as np

from palmgate.recognition.features.profiles import SCALES, profiles
from palmgate.vision.arrays import Floats, about, affine, cut, length, normal, transform, unit
from palmgate.vision.hand import Hand, Patches
from palmgate.vision.wavelet_locator import HanLandmarks, find_han_landmarks, finger_sides

REGION_PX = 128
PALM_REACH_SPANS = 1.45


@dataclass(frozen=True)
class HanSample:
    marks: HanLandmarks
    geometry: Floats  # in the frame's pixels: his camera does not move

    @classmethod
    def of(cls, hand: Hand) -> "HanSample":
        assert hand.shape
        marks = find_han_landmarks(hand)
        return cls(marks, _measure(marks) * length(hand.shape.to_frame[:2, 0]))

    def vectors(self, jitter: Floats | None = None) -> Floats:
        """Shape (4 scales, 500). `jitter` moves the palm region about its center."""
        marks = self.marks
        to_image = marks.region @ np.diag([1 / REGION_PX, 1 / REGION_PX, 1])
        if jitter is not None:
            to_image = to_image @ about(jitter, np.full(2, REGION_PX / 2))
        fingers = []
        for tip, base in zip(marks.tips, marks.bases, strict=True):
            step = (base - tip) / (REGION_PX + 4)  # the first samples would be half background
            fingers.append(
                cut(marks.image, affine(tip + 4 * step, normal(step), step), (1, REGION_PX))
            )
        patches = Patches(cut(marks.image, to_image, (REGION_PX, REGION_PX)), tuple(fingers))
        return np.array([profiles(patches, scale).ravel() for scale in SCALES])


def _measure(marks: HanLandmarks) -> Floats:
    def width(middle: Floats, across: Floats, *reach: float) -> float:
        return length(np.subtract(*finger_sides(marks.outline, middle, across, *reach)))

    features = []
    for tip, base in zip(marks.tips, marks.bases, strict=True):
        across = normal(unit(base - tip))
        features += [width(tip + share * (base - tip), across) for share in (1 / 3, 2 / 3)]
        features.append(length(base - tip))
    across = unit(marks.region[:2, 0])
    for depth in (0, 0.25):
        features.append(
            width(transform(marks.region, np.array([0.6, depth])), across, PALM_REACH_SPANS)
        )
    return np.array(features)
