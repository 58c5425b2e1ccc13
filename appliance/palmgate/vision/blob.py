"""A guess at the palm that costs a tenth of the detector, for a hand on a plain background."""

import cv2
import numpy as np

from palmgate.vision.arrays import Floats, Image, shrink, transform, unit
from palmgate.vision.masks import inscribed_circle

SHRINK = 2
MAX_RIM_SHARE = 0.25  # of the frame's rim, that an arm covers; more is clutter
MIN_RADIUS_PX = 6  # after shrinking
FINGER_RING_RADII = (1.9, 2.6)  # around the palm's center, where only fingers and the arm are
MIN_FINGER_SHARE = 0.04  # of that ring


def guess_palm(thumbnail: Image) -> tuple[Floats, float, Floats] | None:
    """The center and radius of the largest circle in the foreground, and the fingers' direction."""
    small, to_thumbnail = shrink(thumbnail, SHRINK)
    _, bright = cv2.threshold(cv2.extractChannel(small, 1), 0, 1, cv2.THRESH_OTSU)
    rim = np.concatenate([bright[0], bright[-1], bright[:, 0], bright[:, -1]])
    if MAX_RIM_SHARE < rim.mean() < 1 - MAX_RIM_SHARE:
        return None
    blob = bright if rim.mean() < 0.5 else 1 - bright
    center, radius_px = inscribed_circle(blob)
    if radius_px < MIN_RADIUS_PX:
        return None
    # An opening leaves the palm and the arm, and takes the fingers.
    thick = cv2.morphologyEx(blob, cv2.MORPH_OPEN, np.ones((int(0.6 * radius_px),) * 2, np.uint8))
    ring: Image = np.zeros_like(blob)
    inner, outer = (int(radii * radius_px) for radii in FINGER_RING_RADII)
    cv2.circle(ring, center.astype(int).tolist(), (inner + outer) // 2, (1,), outer - inner)
    fingers = cv2.moments((blob > thick).view(np.uint8) & ring)
    if fingers["m00"] < MIN_FINGER_SHARE * np.pi * (outer**2 - inner**2):
        return None
    up = unit(np.array([fingers["m10"], fingers["m01"]]) / fingers["m00"] - center)
    return transform(to_thumbnail, center), SHRINK * radius_px, up
