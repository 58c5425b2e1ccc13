"""Find the three valleys between the fingers: near where the joints put them, on the image.

Lengths are in pixels of the standard pose, in which the outer valleys are `SPAN_PX` apart.
"""

import cv2
import numpy as np

from palmgate.vision.arrays import Floats, affine, length, median, normal, transform, unit
from palmgate.vision.hand import SPAN_PX
from palmgate.vision.joints import KNUCKLES, MIDDLE_JOINTS, Joints
from palmgate.vision.skin_color import unlikeness
from palmgate.vision.view import View

# A valley lies this far from the knuckles beside it toward the next joints, and the outer ones
# a little further apart than that.
WEB_SHARE, SPREAD = 0.31, 1.07
ABOVE_PX, BELOW_PX = 40, 26  # the strip that is searched, around the expected valley
SURELY_GAP_PX, SURELY_PALM_PX = 8, 12  # above the expected valley, and at the strip's end
HALF_WIDTH_PX, GAP_HALF_WIDTH_PX = 26, 12
FLANK_PX = 9  # at each side of the strip, which lie on the two fingers
MIN_CONTRAST = 0.1  # of a gap's unlikeness over the palm's
GAP_SHARE, MAX_GAP_STEP = 0.5, 0.22  # how far from the palm's unlikeness a gap's begins
HIDDEN_GAP_COST = 0.5  # for a row where the fingers touch; one that shows the gap earns 1
MAX_DISAGREEMENT_PX = 13
IMAGE_WEIGHT = 0.8  # beside the joints' guess: the mixture repeats better than either


def find_valleys(view: View, joints: Joints) -> Floats:
    """From the index finger's to the little one's. A hidden one follows those that are seen."""
    knuckles, middles = (_between(joints.points[each]) for each in (KNUCKLES, MIDDLE_JOINTS))
    expected = knuckles + WEB_SHARE * (middles - knuckles)
    expected = expected.mean(axis=0) + SPREAD * (expected - expected.mean(axis=0))
    step = length(expected[2] - expected[0]) / SPAN_PX
    ends = [
        _gap_end(view, near, step * unit(down))
        for near, down in zip(expected, knuckles - middles, strict=True)
    ]
    offsets = np.array([np.full(2, np.nan) if end is None else end for end in ends]) - expected
    # The joints have a vote too, so that one false valley cannot carry the others.
    usual = median(np.vstack([offsets[~np.isnan(offsets[:, 0])], np.zeros(2)]))
    trusted = np.hypot(*(offsets - usual).T) < MAX_DISAGREEMENT_PX * step
    offsets[~trusted] = offsets[trusted].sum(axis=0) / (trusted.sum() + 0.5)
    valleys: Floats = expected + IMAGE_WEIGHT * offsets
    return valleys


def _between(points: Floats) -> Floats:
    middles: Floats = (points[:-1] + points[1:]) / 2
    return middles


def _gap_end(view: View, near: Floats, down: Floats) -> Floats | None:
    """Follow what is unlike both fingers, be it background, a peg or a groove, to its end."""
    across, size = normal(down), (2 * HALF_WIDTH_PX + 1, ABOVE_PX + BELOW_PX)
    to_frame = affine(near - ABOVE_PX * down - HALF_WIDTH_PX * across, across, down)
    ends = near + np.array([[-SURELY_GAP_PX], [BELOW_PX]]) * down
    if (ends < 0).any() or (ends >= view.size_px).any():
        return None
    # Smoothing along the gap fades the creases that cross it.
    strip = cv2.blur(view.patch(to_frame, size).astype(np.float32), (1, 5))
    first = HALF_WIDTH_PX - GAP_HALF_WIDTH_PX
    middle = strip[:, first:-first]
    flanks = (_flank_color(each, middle) for each in (strip[:, :FLANK_PX], strip[:, -FLANK_PX:]))
    unlike = np.minimum(*(unlikeness(middle, flank) for flank in flanks))
    rows = unlike.max(axis=1)
    gap, palm = (
        float(median(rows[: ABOVE_PX - SURELY_GAP_PX])),
        float(median(rows[-SURELY_PALM_PX:])),
    )
    if gap - palm < MIN_CONTRAST:
        return None
    level = palm + min(GAP_SHARE * (gap - palm), MAX_GAP_STEP)
    # A stretch without a gap must be made up for, or a crease on the palm would prolong it.
    end = int(np.cumsum(np.where(rows > level, 1, -HIDDEN_GAP_COST)).argmax())
    weights = np.maximum(unlike[max(end - 5, 0) : end + 1] - level, 0).sum(axis=0)
    if not weights.any():
        return None
    column = first + weights @ np.arange(len(weights)) / weights.sum()
    return transform(to_frame, np.array([column, end]))


def _flank_color(flank: Floats, like: Floats) -> Floats:
    """The finger's color at each level of the strip, too smooth for a ring to matter much."""
    return cv2.resize(cv2.resize(flank, (1, 6), interpolation=cv2.INTER_AREA), like.shape[1::-1])
