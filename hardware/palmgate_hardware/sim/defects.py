"""Faults that leave the same texture on everyone's palm, and so could make strangers match.

Each takes a frame and a strength, where 1 is a bad but plausible case. A fault lies in the same
place on every frame of one size, as dirt on a camera does.
"""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from palmgate_hardware.frames import Frame

Defect = Callable[[Frame, float], Frame]
_REFERENCE_WIDTH_PX = 1600  # lengths below are for a frame this wide


def scratches(frame: Frame, strength: float = 1) -> Frame:
    return _scaled(frame, 1 - 0.3 * strength * _scratch_marks(*frame.shape[:2]))


def streaks(frame: Frame, strength: float = 1) -> Frame:
    return _scaled(frame, 1 + 0.03 * strength * _noise(*frame.shape[:2], 50, 2.5))


def smear(frame: Frame, strength: float = 1) -> Frame:
    """Grease: it softens the skin behind it, and adds a blotchy texture of its own."""
    softened = cv2.addWeighted(frame, 0.6, blur(frame, 0.5), 0.4, 0)
    return _scaled(softened, 1 + 0.04 * strength * _noise(*frame.shape[:2], 5, 3.5))


def haze(frame: Frame, strength: float = 1) -> Frame:
    """A greasy spot that blurs part of the palm, and leaves the rest sharp."""
    height, width = frame.shape[:2]
    rows, columns = np.ogrid[:height, :width]
    off_center = ((columns / width - 0.62) / 0.16) ** 2 + ((rows / height - 0.54) / 0.17) ** 2
    spot = np.exp(-(off_center**2)).astype(np.float32)
    milky = cv2.convertScaleAbs(blur(frame, 1.6 * strength), alpha=0.85, beta=30)
    return cv2.blendLinear(milky, frame, spot, 1 - spot)


def sensor_pattern(frame: Frame, strength: float = 1) -> Frame:
    return _scaled(frame, 1 + 0.05 * strength * _noise(*frame.shape[:2], 1.3, 1.3))


def glare(frame: Frame, strength: float = 1) -> Frame:
    height, width = frame.shape[:2]
    spot = np.outer(*(cv2.getGaussianKernel(side, width / 9) for side in (height, width)))
    return _clipped(frame + (170 * strength * spot / spot.max()).astype(np.float32)[..., None])


def blur(frame: Frame, strength: float = 1) -> Frame:
    return cv2.GaussianBlur(frame, (0, 0), 8 * strength * frame.shape[1] / _REFERENCE_WIDTH_PX)


def glove(frame: Frame, strength: float = 1) -> Frame:
    """Woven cloth in the color of the skin, for a hand on a dark platform."""
    height, width = frame.shape[:2]
    _, is_hand = cv2.threshold(frame[..., 2], 0, 1, cv2.THRESH_OTSU)
    cloth = cv2.blur(frame * is_hand[..., None], (41, 41)) / (
        cv2.blur(is_hand * 1.0, (41, 41))[..., None] + 1e-6
    )
    period_px = 18 * width / _REFERENCE_WIDTH_PX
    rows, columns = (np.sin(2 * np.pi * np.arange(side) / period_px) for side in (height, width))
    woven = cloth * (1 + 0.06 * strength * np.add.outer(rows, columns))[..., None]
    return np.where(is_hand[..., None], _clipped(woven), frame)


DEFECTS: dict[str, Defect] = {
    defect.__name__: defect
    for defect in (scratches, streaks, smear, haze, sensor_pattern, glare, blur, glove)
}


@lru_cache(maxsize=2)
def _scratch_marks(height: int, width: int) -> Frame:
    rng, marks = np.random.default_rng(1), np.zeros((height, width), np.uint8)
    for _ in range(12):
        middle, half = rng.uniform(0.35, 0.75, 2) * (width, height), rng.normal(0, width / 4, 2)
        start, end = np.array([middle - half, middle + half], int).tolist()
        cv2.line(marks, start, end, (255,), max(4 * width // _REFERENCE_WIDTH_PX, 1), cv2.LINE_AA)
    return marks.astype(np.float32) / 255


@lru_cache(maxsize=2)
def _noise(height: int, width: int, sigma_x_px: float, sigma_y_px: float) -> Frame:
    white = np.random.default_rng(2).standard_normal((height, width), np.float32)
    scale = width / _REFERENCE_WIDTH_PX
    noise = cv2.GaussianBlur(white, (0, 0), sigmaX=sigma_x_px * scale, sigmaY=sigma_y_px * scale)
    unit_noise: Frame = noise / noise.std()
    return unit_noise


def _scaled(frame: Frame, gain: Frame) -> Frame:
    return _clipped(frame * gain[..., None])


def _clipped(light: Frame) -> Frame:
    clipped: Frame = np.clip(light, 0, 255).astype(np.uint8)
    return clipped
