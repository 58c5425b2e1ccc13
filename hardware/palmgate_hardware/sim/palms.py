"""A palm's creases alone, quick enough to make by the thousand."""

import cv2
import numpy as np

from palmgate_hardware.frames import Frame

# Start, middle and end of the lines that most palms have, as shares of the palm's square.
_SHARED_LINES = np.array(
    [
        [(0.25, 0.1), (0.6, 0.22), (1.05, 0.2)],
        [(-0.05, 0.28), (0.4, 0.4), (0.85, 0.6)],
        [(-0.05, 0.33), (0.3, 0.58), (0.45, 1.05)],
    ]
)
_STEPS = np.linspace(0, 1, 12)
_THROUGH_THREE = np.vander(_STEPS, 3) @ np.linalg.inv(np.vander([0, 0.5, 1]))
_FRACTION_BITS = 4


def palm_creases(seed: int, size_px: int) -> Frame:
    """The share of the light that each pixel of the skin gives back."""
    rng = np.random.default_rng([seed, 3])
    middles, halves = rng.random((140, 1, 2)), rng.normal(0, 0.07, (140, 1, 2))
    faint = middles + halves * [[-1], [0], [1]] + rng.normal(0, 0.008, (140, 3, 2))
    shared = _SHARED_LINES + rng.normal(0, 0.06, _SHARED_LINES.shape)
    ink = np.zeros((size_px, size_px), np.uint8)
    for lines, depth, width_px in ((faint, 30, 1), (shared, 50, 2)):
        curves = np.rint(_THROUGH_THREE @ lines * (size_px << _FRACTION_BITS)).astype(np.int32)
        cv2.polylines(ink, list(curves), False, (depth,), width_px, cv2.LINE_AA, _FRACTION_BITS)
    grain = 9 * rng.standard_normal(ink.shape, np.float32)
    lightness: Frame = 1 - cv2.GaussianBlur(ink + grain, (0, 0), 0.8) / 255
    return lightness
