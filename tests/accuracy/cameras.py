"""What other cameras and rigs would make of a photo. Each takes a frame, its shape and a seed."""

import cv2
import numpy as np

from palmgate.vision.arrays import transform
from palmgate.vision.hand import ORIGIN
from palmgate_hardware.sim import variations


def fingers_cut_off(frame, shape, rng):
    """The edge that the fingers point to moves in, past half of their length or so."""
    marks = shape.landmarks
    middle_px = marks.tips[2] + (ORIGIN - marks.tips[2]) * rng.uniform(0.45, 0.75)
    edge, base = transform(shape.to_frame, np.array([middle_px, ORIGIN]))
    axis = int(np.abs(edge - base).argmax())
    at = max(int(edge[axis]), 0)
    kept = slice(at, None) if edge[axis] < base[axis] else slice(None, at)
    return np.ascontiguousarray(frame[:, kept] if axis == 0 else frame[kept])


def on_clutter(frame, shape, rng):
    """Boxes, discs and cables of any color, skin's among them, in place of a dark background."""
    height, width = frame.shape[:2]
    clutter = np.full_like(frame, rng.integers(40, 200, 3))
    for _ in range(60):
        color = rng.integers(0, 255, 3).tolist()
        start, end = (rng.uniform(0, 1, (2, 2)) * (width, height)).astype(int).tolist()
        size = int(width * rng.uniform(0.02, 0.12))
        cv2.rectangle(clutter, start, np.add(start, size).tolist(), color, cv2.FILLED)
        cv2.circle(clutter, end, size // 2, color[::-1], cv2.FILLED)
        cv2.line(clutter, start, end, color, size // 20 + 1)
    red = cv2.blur(frame[..., 2], (5, 5))
    is_hand = red > 0.7 * cv2.threshold(red, 0, 1, cv2.THRESH_OTSU)[0]
    share = cv2.blur(is_hand.astype(np.float32), (5, 5))
    return cv2.blendLinear(frame, cv2.blur(clutter, (5, 5)), share, 1 - share)


def tilted(frame, shape, rng):
    return variations.tilted(frame, rng.uniform(-25, 25), rng.uniform(0, 180))


def dim_and_small(frame, shape, rng):
    """Grey, at 768x576, with a third of the light over a haze, and a sensor's noise."""
    grey = cv2.cvtColor(
        cv2.resize(frame, (768, 576), None, 0, 0, cv2.INTER_AREA), cv2.COLOR_BGR2GRAY
    )
    dim = cv2.convertScaleAbs(0.35 * grey + 20 + rng.normal(0, 1.5, grey.shape))
    return cv2.cvtColor(dim, cv2.COLOR_GRAY2BGR)


def like_infrared(frame, shape, rng):
    """Infrared goes under the skin, and leaves soft creases with half their depth. No veins."""
    red = cv2.resize(frame[..., 2], (768, 576), None, 0, 0, cv2.INTER_AREA).astype(np.float32)
    soft, shading = (cv2.GaussianBlur(red, (0, 0), sigma) for sigma in (1.2, 8))
    is_crease = np.abs(soft - shading) < 0.15 * shading
    faint = np.where(is_crease, (soft + shading) / 2, soft)
    return cv2.cvtColor(
        cv2.convertScaleAbs(faint + rng.normal(0, 1.5, red.shape)), cv2.COLOR_GRAY2BGR
    )
