"""Sohel's segmentation (section III-A): Otsu by sub-image, corrected by a Bayesian skin model."""

import cv2
import numpy as np

from palmgate.vision.arrays import Floats, Image
from palmgate.vision.masks import inscribed_circle, largest_part, rejoin_fingers

MIN_CONTRAST = 0.2  # from background to skin: the gaps between fingers reflect the skin's color
RARE = 0.005  # of the commonest skin color: rarer ones in the seed are pegs and rings
BINS = 96  # for the shares of red and of green in a color


def segment_skin(image: Image) -> Image:
    smooth = cv2.GaussianBlur(image, (0, 0), 0.8)
    grey = cv2.cvtColor(smooth, cv2.COLOR_BGR2GRAY)
    rim = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    if np.median(rim) > cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[0]:
        grey, rim = cv2.bitwise_not(grey), 255 - rim
    # The paper's skin model was trained on data that we lack, so the frame teaches its own.
    # Opening the seed keeps pegs and other small things out of what it learns.
    seed = largest_part(_otsu(grey))
    radius_px = inscribed_circle(seed)[1]
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(radius_px / 4) | 1,) * 2)
    seed = largest_part(cv2.morphologyEx(seed, cv2.MORPH_OPEN, disc))
    by_region = np.block(
        [[_otsu(part) for part in np.array_split(half, 2, 1)] for half in np.array_split(grey, 2)]
    )
    # Otsu's vote lowers the evidence that color must give, and its veto raises it.
    stands_out = grey > np.median(rim) + MIN_CONTRAST * (np.median(grey[seed > 0]) - np.median(rim))
    for _ in range(2):  # the second model has also seen the shaded skin that Otsu missed
        is_skin = stands_out & (skin_probability(smooth, seed) > np.where(by_region, 0.3, 0.6))
        opened = cv2.morphologyEx(
            is_skin.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)
        )
        seed = rejoin_fingers(opened, radius_px)
    return seed


def skin_probability(image: Image, seed: Image) -> Floats:
    """Bayes' rule for each pixel, from color histograms inside and around the seed."""
    # Shares leave brightness out, so that a finger's shaded side is still skin.
    levels = [channel + 3.0 for channel in cv2.split(image)]
    total = levels[0] + levels[1] + levels[2]
    red, green = ((levels[channel] / total * (BINS - 1)).astype(int) for channel in (2, 1))
    around = cv2.dilate(seed, np.ones((15, 15), np.uint8)) == 0
    counts = [
        np.bincount((red * BINS + green)[area], minlength=BINS**2) for area in (seed > 0, around)
    ]
    skin, other = (
        cv2.GaussianBlur(each.reshape(BINS, BINS).astype(float), (0, 0), 1) for each in counts
    )
    probability: Floats = (skin / (skin + other + RARE * skin.max() + 1e-9))[red, green]
    return probability


def _otsu(grey: Image) -> Image:
    return cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1]
