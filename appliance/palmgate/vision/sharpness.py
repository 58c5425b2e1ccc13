"""How much fine detail a palm has, beside its coarse detail."""

from dataclasses import dataclass

import cv2
import numpy as np

from palmgate.vision.arrays import SATURATED_LEVEL, Floats, Image, median

SHADOW_CONTRAST = 3


@dataclass(frozen=True)
class Sharpness:
    focus: float  # in the softest quarter, since a smear blurs only a part
    grain: float  # in the whole palm; cloth has too much

    @classmethod
    def of(cls, palm: Image, skin: Image) -> "Sharpness":
        fine, coarse = (_by_region(np.abs(band(palm, sigma))) + 1e-7 for sigma in (0.8, 2.5))
        # Neither the soft rim of a wet patch nor the background is the camera's blur.
        hidden = (palm >= SATURATED_LEVEL).view(np.uint8) | (skin ^ 1)
        # Nor is a shadow's edge, which has far more coarse detail than any skin.
        clear = coarse < SHADOW_CONTRAST * median(coarse.ravel())
        if hidden.any():
            clear &= _by_region(cv2.dilate(hidden, np.ones((25, 25), np.uint8)) * 1.0) < 0.25
        fine, coarse = (fine[clear], coarse[clear]) if clear.mean() > 0.25 else (fine, coarse)
        ratios = (fine / coarse).ravel()
        lower_quartile = np.interp((len(ratios) - 1) / 4, np.arange(len(ratios)), np.sort(ratios))
        return cls(float(lower_quartile), float(fine.sum() / coarse.sum()))


def outline_focus(image: Image, mask: Image) -> float:
    """Fine detail beside coarser detail, along the hand's edge."""
    edge = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8)) > 0
    fine, coarse = (np.abs(band(image, sigma))[edge].sum() for sigma in (0.8, 1.6))
    return float(fine / (coarse + 1e-7))


def band(palm: Image, sigma_px: float) -> Floats:
    """Relative changes of brightness, over one octave of sizes."""
    log = np.log(palm.astype(np.float32) + 4)
    return cv2.GaussianBlur(log, (0, 0), sigma_px) - cv2.GaussianBlur(log, (0, 0), 2 * sigma_px)


def _by_region(values: Floats) -> Floats:
    return cv2.resize(values, (8, 8), interpolation=cv2.INTER_AREA)
