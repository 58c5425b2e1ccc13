"""Separate a hand from its background, whichever is lighter, in color or grey.

A thumbnail split by Otsu's method gives a rough blob. The colors of its palm and of the
background then classify each pixel of a close-up, in which every palm has the same size.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from palmgate.vision.arrays import Floats, Image, affine, normal, shrink, transform, unit

THUMBNAIL_PX = 200
PALM_RADIUS_PX = 80  # in the close-up; the gaps between fingers are then about 3 pixels or more
REACH_RADII = 4.6  # no fingertip is further from the palm's center
MIN_BLOB_RADIUS_PX = 4
MIN_CONTRAST = 12  # grey levels between skin and background
MIN_CHROMA = 0.05  # of skin over background; below it, color tells nothing
MIN_SKINNESS = 0.3  # under one half, because a finger's sides are shaded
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


def silhouettes(frame: Image) -> Iterator[Silhouette]:
    """Ways to read the frame as a hand on a background, the likeliest first."""
    half, half_to_frame = shrink(frame, 2 if max(frame.shape) > 1000 else 1)
    thumbnail, to_half = shrink(half, max(half.shape) / THUMBNAIL_PX)
    for split, by_color in _otsu_splits(thumbnail):
        blob = _fill_specks(_largest_part(split))
        center, radius = inscribed_circle(blob)
        around = cv2.dilate(split, np.ones((5, 5), np.uint8)) == 0
        if radius < MIN_BLOB_RADIUS_PX or around.mean() < 0.05:
            continue
        palm = cv2.circle(
            np.zeros_like(blob), center.astype(int).tolist(), int(0.8 * radius), 1, -1
        )
        skin = np.median(thumbnail[palm > 0], axis=0)
        background = np.median(thumbnail[around][::5], axis=0)
        if np.abs(skin - background).max() < MIN_CONTRAST:
            continue
        close_up, to_source = _close_up(half, transform(to_half, center), radius * to_half[0, 0])
        skinness, brightness = _classify(close_up, skin, background, by_color)
        for mask in _masks(close_up, skinness, brightness, background.sum() > skin.sum()):
            center, radius = inscribed_circle(_fill_specks(mask))
            if radius > PALM_RADIUS_PX / 2:
                to_frame = half_to_frame @ to_source
                yield Silhouette(mask, skinness, brightness, center, radius, to_frame)


def inscribed_circle(mask: Image) -> tuple[Floats, float]:
    framed = cv2.copyMakeBorder(mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(0,))
    _, radius, _, center = cv2.minMaxLoc(cv2.distanceTransform(framed, cv2.DIST_L2, 5))
    return np.array(center, float) - 1, radius


def _fill_specks(mask: Image) -> Image:
    """Fill holes made by highlights and marks, but not the slits between fingers."""
    contours, links = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    holes = [contour for index, contour in enumerate(contours) if links[0, index, 3] >= 0]
    return cv2.drawContours(mask.copy(), holes, -1, (1,), cv2.FILLED)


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


def _largest_part(mask: Image) -> Image:
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask, connectivity=4)
    if count < 2:
        return mask
    largest: Image = labels == 1 + np.argmax(stats[1:, cv2.CC_STAT_AREA])
    return largest.astype(np.uint8)


def _close_up(image: Image, center: Floats, radius_px: float) -> tuple[Image, Floats]:
    left, top = np.maximum(center - REACH_RADII * radius_px, 0).astype(int)
    right, bottom = (center + REACH_RADII * radius_px).astype(int)
    close_up, to_window = shrink(image[top:bottom, left:right], radius_px / PALM_RADIUS_PX)
    return close_up, affine(np.array([left, top]), *np.eye(2)) @ to_window


def _chroma(pixels: Floats, weights: tuple[float, float, float]) -> Floats:
    # The constant keeps noise in black pixels from looking colorful.
    total = cv2.transform(pixels, np.array([[1 / 3, 1 / 3, 1 / 3, 10.0]]))
    chroma: Floats = cv2.transform(pixels, np.array([weights])) / total
    return chroma


def _classify(
    close_up: Image, skin: Floats, background: Floats, by_color: bool
) -> tuple[Floats, Floats]:
    pixels = close_up.astype(np.float32)
    axis = (skin - background) / np.sum((skin - background) ** 2)
    skinness = cv2.transform(pixels, np.append(axis, -axis @ background)[None])
    brightness = cv2.transform(pixels, np.full((1, 3), 1 / (skin.sum() + 1)))
    on_light = background.sum() > skin.sum()
    weights = WARMTH if on_light else REDNESS
    low, high = _chroma(np.array([[background, skin]], np.float32), weights)[0]
    if by_color and high - low > MIN_CHROMA:
        chroma = (_chroma(pixels, weights) - low) / (high - low)
        # On a light platform, shadows are as dark as skin and only color tells them apart.
        skinness = chroma if on_light else np.minimum(skinness, chroma)
    return skinness, brightness


def _masks(
    close_up: Image, skinness: Floats, brightness: Floats, on_light: bool
) -> Iterator[Image]:
    is_skin = skinness > MIN_SKINNESS
    if on_light:
        is_skin = _snap_to_edges(close_up, skinness, brightness)
    yield _tidy(is_skin)
    yield _tidy(is_skin & (_groove(skinness) < 0.4) & (_groove(brightness) < 0.4))


def _snap_to_edges(close_up: Image, skinness: Floats, brightness: Floats) -> Image:
    """Shadows on a light platform take on the skin's color, but only skin ends in a sharp edge."""
    markers = np.zeros(skinness.shape, np.int32)
    sure_skin = ((skinness > 0.7) & (_groove(brightness) < 0.25)).astype(np.uint8)
    markers[cv2.erode(sure_skin, np.ones((3, 3), np.uint8)) > 0] = 1
    markers[skinness < 0.25] = 2
    padded = cv2.watershed(np.pad(close_up, ((1, 1), (1, 1), (0, 0)), "edge"), np.pad(markers, 1))
    is_skin: Image = padded[1:-1, 1:-1] == 1
    return is_skin


def _groove(values: Floats) -> Floats:
    """How far each pixel lies below its surroundings, as a share of them."""
    size = PALM_RADIUS_PX // 5 | 1
    surroundings = cv2.morphologyEx(values, cv2.MORPH_CLOSE, np.ones((size, size), np.uint8))
    groove: Floats = 1 - values / np.clip(surroundings, 0.3, 1.1)
    return groove


def _tidy(is_skin: Image) -> Image:
    opened = cv2.morphologyEx(is_skin.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    return _rejoin_fingers(opened)


def _rejoin_fingers(mask: Image) -> Image:
    """Keep the largest part, and bridge to it any finger that a ring or plaster cuts off."""
    count, labels, stats, centroids = cv2.connectedComponentsWithStats(mask, connectivity=4)
    if count < 2:
        return mask
    order = 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA])
    hand: Image = (labels == order[0]).astype(np.uint8)
    for label in order[1:6]:
        if stats[label, cv2.CC_STAT_AREA] < 0.08 * PALM_RADIUS_PX**2:
            break
        points = np.argwhere(labels == label)[:, ::-1] - centroids[label]
        spreads, axes = np.linalg.eigh(np.cov(points.T))
        inward = unit(centroids[order[0]] - centroids[label])
        # A stub is too round to have a direction of its own.
        axis = axes[:, 1] * np.sign(axes[:, 1] @ inward) if spreads[1] > 2 * spreads[0] else inward
        width = np.ptp(points @ normal(axis))
        steps = (points @ axis).max() + np.arange(0.6 * PALM_RADIUS_PX)
        ray = np.rint(centroids[label] + steps[:, None] * axis).astype(int)
        ray = np.clip(ray, 0, np.array(mask.shape[::-1]) - 1)
        hits = np.flatnonzero(hand[ray[:, 1], ray[:, 0]])
        if len(hits) and width < 0.7 * PALM_RADIUS_PX:
            hand[labels == label] = 1
            start = np.rint(ray[0] - axis * width / 2).astype(int)
            cv2.line(hand, start, ray[hits[0]], (1,), max(int(0.7 * width), 1))
    return hand
