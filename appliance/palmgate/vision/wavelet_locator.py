"""Han's wavelet segmentation (his section 2): finger edges, axes, tips and the palm region.

He places his scan lines from pegs at known places. In a photo from anywhere, the finger valleys
stand in for the pegs, so this works on a hand in the standard pose.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import pywt

from palmgate.vision.arrays import Floats, Image, affine, cut, length, normal, unit
from palmgate.vision.hand import SPAN_PX, Hand

EDGE_SCALE = 4
WAVELET = "bior2.2"  # two vanishing moments: its details are a smoothed second derivative
STEP_PX = 0.25  # between samples, so that scale 4 is as fine as the gaps between fingers
STEEP = 0.5  # of the steepest crossing on a line
SKIN_LEVEL = 0.4  # from background to palm; what is lighter is flattened, and creases with it
SCAN_LINES = (0.4, 0.8)  # up the shortest of the three fingers; clear of pegs and tips
PALM_LINE_SPANS = 0.25  # L4, below the outer valleys
REGION_WIDTH = 1.2  # times the distance between the outer axes


@dataclass(frozen=True)
class HanLandmarks:
    """Index, middle and ring finger, in the pixels of `image`."""

    image: Image
    outline: Image  # the same, with little but the hand's edges left
    edges: Floats  # (2 lines, 3 fingers, 2 sides, 2): S_A to S_L
    tips: Floats  # (3, 2)
    bases: Floats  # (3, 2), where the axes cross the region's top: P_S, M_S, R_S
    region: Floats  # maps the unit square to P1-P4


def high_pass(profile: Floats) -> Floats:
    """The undecimated detail signal at scale 4, in phase with the profile."""
    block = 2**EDGE_SCALE
    padded = np.pad(profile, (4 * block, 4 * block + -len(profile) % block), "edge")
    smooth, wanted, *_ = pywt.swt(padded, WAVELET, EDGE_SCALE, trim_approx=True)
    # Transforming this one band back undoes the filters' delay.
    detail: Floats = pywt.iswt([0 * smooth, wanted, *[0 * smooth] * (EDGE_SCALE - 1)], WAVELET)
    return detail[4 * block : 4 * block + len(profile)]


def edge_between(image: Image, inside: Floats, outside: Floats, steep: float = STEEP) -> Floats:
    """The first steep zero crossing on the way from a point on the hand to one off it."""
    step = STEP_PX * unit(outside - inside)
    count = int(length(outside - inside) / STEP_PX) + 2
    lead = 2**EDGE_SCALE * 2  # context on both ends, so that an edge near one is still seen
    strip = cut(
        image,
        affine(inside - lead * step - 4 * normal(step), step, 4 * normal(step)),
        (count + 2 * lead, 3),
    )
    detail = high_pass(strip.mean(axis=0))[lead:-lead]
    crossings = np.flatnonzero((detail[:-1] > 0) & (detail[1:] <= 0))
    if not len(crossings):  # the neighboring finger touches this one
        return outside
    drops = detail[crossings] - detail[crossings + 1]
    first = np.argmax(drops >= steep * drops.max())
    at = crossings[first]
    edge: Floats = inside + step * (at + detail[at] / drops[first])
    return edge


def find_han_landmarks(hand: Hand) -> HanLandmarks:
    assert hand.shape
    outline, guide = _outline_image(hand), hand.shape.landmarks
    down = guide.directions[2]
    across = -normal(down)
    reach = min((guide.valleys[2] - guide.tips[1:4]) @ down)
    edges = np.empty((2, 3, 2, 2))
    for line, share in enumerate(SCAN_LINES):
        level = guide.valleys[2] @ down - share * reach
        for finger in range(3):
            middle = _crossing(guide.tips[finger + 1], guide.directions[finger + 1], down, level)
            edges[line, finger] = finger_sides(outline, middle, across)
    lower, upper = edges.mean(axis=2)
    axes = np.array([unit(axis) for axis in lower - upper])
    tips = np.array(
        [
            edge_between(outline, start, start - 1.2 * SPAN_PX * axis, steep=1)
            for start, axis in zip(upper, axes, strict=True)
        ]
    )
    palm_line = guide.valleys[1, 1] + PALM_LINE_SPANS * SPAN_PX
    middle_base = _crossing(lower[1], axes[1], np.array([0.0, 1.0]), palm_line)
    bases = np.array(
        [_crossing(lower[n], axes[n], axes[1], middle_base @ axes[1]) for n in range(3)]
    )
    top = REGION_WIDTH * (bases[2] - bases[0])
    return HanLandmarks(
        hand.image, outline, edges, tips, bases, affine(bases[0], top, length(top) * axes[1])
    )


def finger_sides(image: Image, middle: Floats, across: Floats, reach_spans: float = 0.27) -> Floats:
    return np.array(
        [
            edge_between(image, middle, middle + side * reach_spans * SPAN_PX * across)
            for side in (-1, 1)
        ]
    )


def _crossing(point: Floats, direction: Floats, axis: Floats, level: float) -> Floats:
    """Where a line reaches this level along an axis."""
    crossing: Floats = point + direction * (level - point @ axis) / (direction @ axis)
    return crossing


def _outline_image(hand: Hand) -> Image:
    """From 0 for the background to a flat top for skin."""
    assert hand.shape
    image, mask = hand.image.astype(np.float32), hand.shape.mask
    background = np.median(image[cv2.dilate(mask, np.ones((17, 17), np.uint8)) > mask])
    relative = (image - background) / (np.median(hand.palm) - background + 1e-3)
    # Han's lines miss his pegs by design. Ours may not, so pegs and deep creases are blanked.
    near, within = (change(mask, np.ones((5, 5), np.uint8)) for change in (cv2.dilate, cv2.erode))
    outline = np.maximum(np.tanh(relative / SKIN_LEVEL) * near, within)
    smooth: Image = cv2.GaussianBlur(outline.astype(np.float32), (0, 0), 0.7)
    return smooth
