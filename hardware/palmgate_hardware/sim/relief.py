"""How a picture would look under one lamp, were it a hand, a print or a screen.

The picture is taken as the scene under both lamps. This is a matte surface's geometry, with no
cast shadows, gloss or light that travels under the skin.
"""

from enum import StrEnum

import cv2
import numpy as np

from palmgate_hardware.frames import Frame

LAMP_DEGREES = 35  # from the camera's axis
FALLOFF = 0.25  # how much brighter each lamp makes its own edge of the platform
FINGER_RADIUS = 0.21  # in radii of the palm
FLATNESS = 0.7  # a finger's thickness over its width
_WORKING_PX = 480


class Material(StrEnum):
    HAND = "hand"
    PRINT = "print"
    CURLED_PRINT = "curled_print"
    SCREEN = "screen"  # also a replayed feed: it shines by itself, whatever the lamps do


def left_share(picture: Frame, material: Material) -> Frame:
    """The part of each pixel's light that comes from the left lamp."""
    height, width = picture.shape[:2]
    small = cv2.resize(picture, (_WORKING_PX, _WORKING_PX * height // width))
    across = np.tile(np.linspace(-1, 1, _WORKING_PX, dtype=np.float32), (len(small), 1))
    slope = np.zeros_like(across)  # of the surface's height, toward the right
    if material is Material.HAND:
        slope = np.gradient(_height(small), axis=1)
    elif material is Material.CURLED_PRINT:
        slope = -0.9 * across
    tilt = slope * np.float32(np.tan(np.radians(LAMP_DEGREES)))
    left = np.maximum(1 + tilt, 0.1) * (1 - FALLOFF * across)
    right = np.maximum(1 - tilt, 0.1) * (1 + FALLOFF * across)
    share: Frame = cv2.resize(left / (left + right), (width, height))
    return share


def _height(picture: Frame) -> Frame:
    """Whatever differs from the rim, rounded off at its edges as fingers are."""
    rim = np.median(np.concatenate([picture[0], picture[:, 0], picture[:, -1]]), axis=0)
    difference = np.abs(picture - rim).max(axis=2).astype(np.uint8)
    level, _ = cv2.threshold(difference, 0, 1, cv2.THRESH_OTSU)
    inside_px = cv2.distanceTransform(np.uint8(1) * (difference > level * 0.7), cv2.DIST_L2, 5)
    radius_px = max(FINGER_RADIUS * min(float(inside_px.max()), _WORKING_PX), 1)
    rise = np.minimum(inside_px, radius_px)
    height: Frame = FLATNESS * np.sqrt(rise * (2 * radius_px - rise))
    return cv2.GaussianBlur(height, (0, 0), 1)
