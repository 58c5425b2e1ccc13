"""Palms of no one, so that the first person enrolled already has a NO class.

Frozen: every model is trained against exactly these. A change needs a new `MODEL_VERSION`. They
share no code with the simulator's hands, which would flatter every test.
"""

from functools import cache

import cv2
import numpy as np

from palmgate.vision.arrays import Floats, Image
from palmgate.vision.hand import FINGER_PX, PALM_PX, Patches

# Most are out of focus: blur leaves only the lines that people share, and so makes strangers
# more alike. With these in the NO class, a blurred probe has to match better.
FOCUS_PX = (0.8, 0.8, 1.4, 1.4, 2.0, 2.0, 2.0, 2.8, 2.8, 2.8)
# Start, middle and end of the heart, head and life lines, as shares of the palm's square.
_PRINCIPAL_LINES = np.array(
    [
        [(0.35, 0.08), (0.65, 0.25), (1.05, 0.25)],
        [(-0.05, 0.35), (0.45, 0.42), (0.9, 0.68)],
        [(-0.05, 0.38), (0.35, 0.6), (0.55, 1.05)],
    ]
)


@cache
def generated_palms() -> tuple[Patches, ...]:
    palms = []
    for seed, focus_px in enumerate(FOCUS_PX):
        rng = np.random.RandomState(seed)  # NumPy promises that its streams never change
        palm = _skin(_palm_lines(rng), rng, focus_px)
        fingers = tuple(_skin(_finger_lines(rng), rng, focus_px) for _ in range(3))
        palms.append(Patches(palm, fingers))
    return tuple(palms)


def _palm_lines(rng: np.random.RandomState) -> Image:
    ink = np.zeros((PALM_PX, PALM_PX), np.uint8)
    for _ in range(60):
        middle, half = rng.uniform(0, PALM_PX, 2), rng.normal(0, 10, 2)
        _draw(ink, np.array([middle - half, middle + rng.normal(0, 1.5, 2), middle + half]), 60, 1)
    for line in _PRINCIPAL_LINES:
        _draw(ink, (line + rng.normal(0, 0.05, line.shape)) * PALM_PX, 140, 2)
    return ink


def _finger_lines(rng: np.random.RandomState) -> Image:
    width, height = FINGER_PX
    ink = np.zeros((height, width), np.uint8)
    for row in np.array([0.25, 0.53, 0.57, 0.86, 0.9]) * height + rng.normal(0, 3, 5):
        points = np.array([(0, row), (width / 2, row), (width, row)])
        _draw(ink, points + rng.normal(0, 1, (3, 2)), 140, 1)
    return ink


def _draw(ink: Image, points: Floats, strength: int, thickness: int) -> None:
    curve = np.polyval(np.polyfit([0, 0.5, 1], points, 2), np.linspace(0, 1, 16)[:, None])
    cv2.polylines(
        ink, [np.rint(curve * 16).astype(np.int32)], False, (strength,), thickness, cv2.LINE_AA, 4
    )


def _skin(ink: Image, rng: np.random.RandomState, focus_px: float) -> Image:
    grain = cv2.GaussianBlur(rng.normal(0, 9, ink.shape), (0, 0), 1.0)
    skin: Image = cv2.GaussianBlur(150 + grain - 0.25 * ink, (0, 0), focus_px)
    return np.rint(skin).astype(np.uint8)
