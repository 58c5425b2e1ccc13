"""Separate a hand from its background, whichever is lighter, in color or grey.

A thumbnail split by Otsu's method gives a rough blob. The colors of its palm and of the
background then classify each pixel of a close-up, in which every palm has the same size.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from palmgate.vision.arrays import SATURATED_LEVEL, Floats, Image, affine, shrink, transform
from palmgate.vision.masks import (
    fill_holes,
    groove_depth,
    inscribed_circle,
    largest_part,
    rejoin_fingers,
)

THUMBNAIL_PX = 200
PALM_RADIUS_PX = 80  # in the close-up; the gaps between fingers are then about 3 pixels or more
REACH_RADII = 4.6  # no fingertip is further from the palm's center
CROP_STEP_PX, CROP_MARGIN_PX = 6, 24  # in the close-up, where a finger is over 20 pixels wide
MIN_BLOB_RADIUS_PX = 4
MIN_CONTRAST = 12  # grey levels between skin and background
MIN_CHROMA = 0.05  # of skin over background; below it, color tells nothing
MIN_SKINNESS = 0.3  # under one half, because a finger's sides are shaded
SURE_PLATFORM, SURE_SKIN = 0.12, 0.7  # skinness on a light platform; edges decide in between
MIN_PLATFORM_SHARE = 0.3  # of a region without edges, for all of it to count as platform
GROOVE_DEPTHS = (0.4, 0.25)  # that part fingers, tried in turn
EDGE_STEPS = (6.0, 3.0)  # grey levels a pixel that make an edge, tried in turn
REDNESS = (0.0, -1.0, 1.0)  # BGR weights that also leave out yellow pegs
WARMTH = (-0.7, -0.3, 1.0)  # and these the pink light between fingers on a white platform


@dataclass(frozen=True)
class Silhouette:
    """A possible hand, in the pixels of a close-up."""

    mask: Image
    skinness: Floats  # 0 for the background, 1 for the palm
    brightness: Floats  # 1 for the palm
    center: Floats  # of the largest circle that fits in the mask
    radius_px: float
    to_frame: Floats
    reduced: tuple[Image, Floats]  # the frame at half its size if it is large, and the map back


def silhouettes(frame: Image) -> Iterator[Silhouette]:
    """Ways to read the frame as a hand on a background, the likeliest first."""
    half, half_to_frame = shrink(frame, 2 if max(frame.shape) > 1000 else 1)
    thumbnail, to_half = shrink(half, max(half.shape) / THUMBNAIL_PX)
    for split, by_color in _otsu_splits(thumbnail):
        blob = fill_holes(largest_part(split))
        center, radius = inscribed_circle(blob)
        around = cv2.dilate(split, np.ones((5, 5), np.uint8)) == 0
        if radius < MIN_BLOB_RADIUS_PX or np.count_nonzero(around) < 0.05 * around.size:
            continue
        palm = cv2.circle(
            np.zeros_like(blob), center.astype(int).tolist(), int(0.8 * radius), 1, -1
        )
        skin = _median_color(thumbnail, palm)
        nearby = around & (cv2.dilate(blob, np.ones((25, 25), np.uint8)) > 0)
        background = _median_color(thumbnail, (nearby if nearby.any() else around).view(np.uint8))
        if np.abs(skin - background).max() < MIN_CONTRAST:
            continue
        close_up, to_source = _close_up(half, transform(to_half, center), radius * to_half[0, 0])
        on_light = background.sum() > skin.sum()
        if not on_light:  # a light platform is needed whole, to tell shadows from skin
            close_up, to_whole = _cropped(close_up, _skin_axis(skin, background))
            to_source = to_source @ to_whole
        skinness, brightness = _classify(close_up, skin, background, by_color)
        for mask in _masks(close_up, skinness, brightness, on_light):
            center, radius = inscribed_circle(fill_holes(mask))
            if radius > PALM_RADIUS_PX / 2:
                to_frame = half_to_frame @ to_source
                yield Silhouette(
                    mask, skinness, brightness, center, radius, to_frame, (half, half_to_frame)
                )


def shows_hand(frame: Image) -> bool:
    """Whether anything like one is in view, usable or not."""
    return next(silhouettes(frame), None) is not None


def _median_color(image: Image, mask: Image) -> Floats:
    counts = [cv2.calcHist([image], [channel], mask, [256], [0, 256]) for channel in range(3)]
    at_most = np.reshape(counts, (3, -1)).cumsum(axis=1)
    half = at_most[:, -1:] / 2
    color: Floats = ((at_most < half).sum(axis=1) + (at_most <= half).sum(axis=1)) / 2
    return color


def _otsu_splits(thumbnail: Image) -> Iterator[tuple[Image, bool]]:
    """Foreground masks, each with whether it was split by color."""
    smooth = cv2.GaussianBlur(thumbnail, (3, 3), 0)
    _, green, red = cv2.split(smooth)
    level, redder = cv2.threshold(cv2.subtract(red, green), 0, 1, cv2.THRESH_OTSU)
    if level >= 3:
        yield redder, True
    _, bright = cv2.threshold(cv2.cvtColor(smooth, cv2.COLOR_BGR2GRAY), 0, 1, cv2.THRESH_OTSU)
    rim = np.concatenate([bright[0], bright[-1], bright[:, 0], bright[:, -1]])
    yield (bright if rim.mean() < 0.5 else 1 - bright), False


def _close_up(image: Image, center: Floats, radius_px: float) -> tuple[Image, Floats]:
    left, top = np.maximum(center - REACH_RADII * radius_px, 0).astype(int)
    right, bottom = (center + REACH_RADII * radius_px).astype(int)
    close_up, to_window = shrink(image[top:bottom, left:right], radius_px / PALM_RADIUS_PX)
    return close_up, affine(np.array([left, top]), *np.eye(2)) @ to_window


def _skin_axis(skin: Floats, background: Floats) -> Floats:
    """The weights and offset that make the background's color 0, and the skin's 1."""
    axis = (skin - background) / np.sum((skin - background) ** 2)
    return np.append(axis, -axis @ background)[None]


def _cropped(close_up: Image, skin_axis: Floats) -> tuple[Image, Floats]:
    """Without the bare platform around all that could be skin."""
    sparse = cv2.transform(close_up[::CROP_STEP_PX, ::CROP_STEP_PX].astype(np.float32), skin_axis)
    corner, size = np.reshape(cv2.boundingRect((sparse > MIN_SKINNESS).view(np.uint8)), (2, 2))
    left, top = np.maximum(corner * CROP_STEP_PX - CROP_MARGIN_PX, 0)
    right, bottom = (corner + size) * CROP_STEP_PX + CROP_MARGIN_PX
    return close_up[top:bottom, left:right], affine(np.array([left, top]), *np.eye(2))


def _chroma(pixels: Floats, weights: tuple[float, float, float]) -> Floats:
    # The constant keeps noise in black pixels from looking colorful.
    total = cv2.transform(pixels, np.array([[1 / 3, 1 / 3, 1 / 3, 10.0]]))
    chroma: Floats = cv2.transform(pixels, np.array([weights])) / total
    return chroma


def _classify(
    close_up: Image, skin: Floats, background: Floats, by_color: bool
) -> tuple[Floats, Floats]:
    pixels = close_up.astype(np.float32)
    skinness = cv2.transform(pixels, _skin_axis(skin, background))
    brightness = cv2.transform(pixels, np.full((1, 3), 1 / (skin.sum() + 1)))
    on_light = background.sum() > skin.sum()
    weights = WARMTH if on_light else REDNESS
    low, high = _chroma(np.array([[background, skin]], np.float32), weights)[0]
    if by_color and high - low > MIN_CHROMA:
        chroma = (_chroma(pixels, weights) - low) / (high - low)
        if not on_light:
            chroma[close_up[..., 2] >= SATURATED_LEVEL] = 1  # burnt-out skin has lost its color
        # On a light platform, shadows are as dark as skin and only color tells them apart.
        skinness = chroma if on_light else np.minimum(skinness, chroma)
    return skinness, brightness


def _masks(
    close_up: Image, skinness: Floats, brightness: Floats, on_light: bool
) -> Iterator[Image]:
    readings: Iterable[Image] = [skinness > MIN_SKINNESS]
    if on_light:
        readings = (_snap_to_edges(close_up, skinness, brightness, step) for step in EDGE_STEPS)
    for is_skin in readings:
        yield _tidy(is_skin)
        # Fingers that touch are parted along the groove between them.
        grooves = [groove_depth(values, PALM_RADIUS_PX) for values in (skinness, brightness)]
        for max_depth in GROOVE_DEPTHS:
            yield _tidy(is_skin & (np.maximum(*grooves) < max_depth))


def _snap_to_edges(
    close_up: Image, skinness: Floats, brightness: Floats, edge_step: float
) -> Image:
    """Shadows on a light platform take on the skin's color, but only skin ends in a sharp edge.

    So whatever can be reached from the platform without crossing an edge is platform too.
    """
    pen = np.ones((3, 3), np.uint8)
    smooth, sobel_step = cv2.GaussianBlur(close_up, (0, 0), 0.6), 8 * edge_step
    edges = cv2.Canny(smooth, sobel_step, 2 * sobel_step, L2gradient=True)
    count, regions = cv2.connectedComponents(1 - np.sign(cv2.dilate(edges, pen)), connectivity=4)
    sure_platform = skinness < SURE_PLATFORM
    sure_areas, areas = (
        np.bincount(regions.ravel(), w, count) for w in (sure_platform.ravel(), None)
    )
    reached = np.take(sure_areas > MIN_PLATFORM_SHARE * areas, regions.astype(int)) & (regions > 0)
    sure_skin = (skinness > SURE_SKIN) & (
        groove_depth(brightness, PALM_RADIUS_PX) < GROOVE_DEPTHS[-1]
    )
    markers = cv2.erode(sure_skin.astype(np.uint8), pen).astype(np.int32)
    markers[reached | sure_platform] = 2
    padded = cv2.watershed(np.pad(close_up, ((1, 1), (1, 1), (0, 0)), "edge"), np.pad(markers, 1))
    is_skin: Image = padded[1:-1, 1:-1] == 1
    return is_skin


def _tidy(is_skin: Image) -> Image:
    opened = cv2.morphologyEx(is_skin.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    return rejoin_fingers(opened, PALM_RADIUS_PX)
