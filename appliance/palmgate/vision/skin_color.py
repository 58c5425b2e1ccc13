"""Tell a hand's skin from whatever lies beside it, by its own color in this very frame."""

import cv2
import numpy as np

from palmgate.vision.arrays import Floats

HUE_WEIGHT = 3.0  # light and shade change skin's brightness far more than its hue
_NOISE_LEVELS = 4.0  # keeps the noise of a dark frame from counting as color
_SUM = np.ones((1, 3), np.float32)


def unlikeness(pixels: Floats, skin: Floats, darker: float = 1, lighter: float = 0.7) -> Floats:
    """0 for pixels of the skin's color, and about 1 for black. Both are float32 BGR images.

    `darker` and `lighter` weigh the two ways in which the brightness may differ.
    """
    own, shared, skins = (
        cv2.transform(product, _SUM) + 3 * _NOISE_LEVELS**2
        for product in (pixels * pixels, pixels * skin, skin * skin)
    )
    brightness = shared / skins
    off_hue_squared = np.maximum(own / skins - brightness**2, 0)
    off_brightness = np.maximum(darker * (1 - brightness), lighter * (brightness - 1))
    distance: Floats = np.sqrt(off_brightness**2 + HUE_WEIGHT**2 * off_hue_squared)
    return distance
