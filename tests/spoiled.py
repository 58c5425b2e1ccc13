"""Drawings on the skin, dirt on the lens, and palms that were cut out badly."""

from functools import cache

import cv2
import numpy as np

from palmgate.vision.arrays import about, affine, cut, normal
from palmgate.vision.hand import PALM_PX, PALM_TO_IMAGE, SPAN_PX, Hand

SIDE = 600  # of a drawing, which fills the circle inside its square
MIDDLE = SIDE // 2
PALM_AREA_PX = (1.8 * SPAN_PX) ** 2  # the whole palm, of which the square is about half


def _line(ink, points, width):
    cv2.polylines(ink, [np.int32(points)], False, 255, width, cv2.LINE_AA)


def _polar(radii, angles):
    return MIDDLE + (radii * np.array([np.cos(angles), np.sin(angles)])).T


def rosette(ink, width):
    angles = np.linspace(0, 2 * np.pi, 720)
    for radii in (280 * np.abs(np.cos(4 * angles)), 290 + 0 * angles, 90 + 0 * angles):
        _line(ink, _polar(radii, angles), width)


def stamp(ink, width):
    for radius in (290, 250):
        cv2.circle(ink, (MIDDLE, MIDDLE), radius, 255, width, cv2.LINE_AA)
    for row, (text, left) in enumerate((("CLUB", 150), ("ENTRY", 110), ("2417", 150))):
        layer = np.zeros_like(ink)
        cv2.putText(layer, text, (left, 220 + 125 * row), cv2.FONT_HERSHEY_SIMPLEX, 4, 255, 2)
        ink |= cv2.dilate(layer, np.ones((width // 2 + 1,) * 2, np.uint8))


def henna(ink, width):
    """Scalloped rings with dots between them, which leave little skin bare."""
    angles = np.linspace(0, 2 * np.pi, 1440)
    for ring, radius in enumerate(range(30, 290, 50)):
        petals = 3 + 2 * ring
        _line(ink, _polar(radius + 20 * np.abs(np.sin(petals * angles)), angles), width)
        for dot in _polar(radius + 35, np.arange(2 * petals) * np.pi / petals):
            cv2.circle(ink, np.int32(dot).tolist(), width, 255, cv2.FILLED, cv2.LINE_AA)


def scribble(ink, width):
    along = np.linspace(0, 2 * np.pi, 2000)
    waves = np.random.default_rng(0).normal(size=(2, 12, 2)) @ [1, 1j]
    path = (waves @ np.exp(1j * np.outer(np.arange(1, 13), along))).real.T
    _line(ink, MIDDLE + 290 * path / np.hypot(*path.T).max(), width // 2 + 1)


def star(ink, _width):
    corners = _polar(np.resize([290, 130], 14), np.arange(14) * np.pi / 7)
    cv2.fillPoly(ink, [np.int32(corners)], 255, cv2.LINE_AA)


DRAWINGS = {drawing.__name__: drawing for drawing in (rosette, stamp, henna, scribble, star)}


@cache
def _drawn(name, share):
    """A drawing, and its map to the standard pose. Its lines are about 2 pixels wide there."""
    step = 2 * np.sqrt(share * PALM_AREA_PX / np.pi) / SIDE
    ink = np.zeros((SIDE, SIDE), np.uint8)
    DRAWINGS[name](ink, round(2 / step))
    to_palm = affine(np.full(2, PALM_PX / 2 - step * MIDDLE), *step * np.eye(2))
    return cv2.GaussianBlur(ink, (0, 0), 0.4 / step), PALM_TO_IMAGE @ to_palm


def inked(picture, name, contrast, share, to_picture=None):
    """With a drawing over that share of the palm. `to_picture` maps the standard pose to it."""
    ink, to_standard = _drawn(name, share)
    to_picture = to_standard if to_picture is None else to_picture @ to_standard
    return _darkened(picture, cv2.warpAffine(ink, to_picture[:2], picture.shape[1::-1]), contrast)


def dust(marks, rng):
    for x, y in rng.uniform(0, 1, (400, 2)) * marks.shape[::-1]:
        cv2.circle(marks, (int(x), int(y)), int(rng.integers(2, 9)), 255, cv2.FILLED)


def hair(marks, rng):
    along = np.linspace(0, 1, 200)
    for _ in range(2):
        bends = np.polyfit([0, 0.3, 0.7, 1], rng.uniform(-0.15, 0.15, (4, 2)), 3)
        path = np.polyval(bends, along[:, None]) + np.outer(along - 0.5, [0.3, 0.8]) + (0.62, 0.55)
        _line(marks, path * marks.shape[::-1], 6)


@cache
def _dirt(kind, height, width):
    marks = np.zeros((1200, 1600), np.uint8)
    kind(marks, np.random.default_rng(3))
    return cv2.resize(
        cv2.GaussianBlur(marks, (0, 0), 2), (width, height), None, 0, 0, cv2.INTER_AREA
    )


def dirty(frame, kind):
    """Through a lens with `dust` or a `hair` on it, in the same place each time."""
    return _darkened(frame, _dirt(kind, *frame.shape[:2]), 0.5)


def _darkened(picture, marks, contrast):
    gain = 255 - cv2.convertScaleAbs(marks, alpha=contrast)
    return cv2.multiply(
        picture, cv2.merge([gain] * 3) if picture.ndim == 3 else gain, scale=1 / 255
    )


def cut_apart(hand, shift_px, degrees, scale):
    """A ready-cut palm, whose cutter was this far off."""
    x_step = scale * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    move = about(affine(np.array(shift_px), x_step, normal(x_step)), np.full(2, PALM_PX / 2))
    return Hand(cut(hand.image, PALM_TO_IMAGE @ move, (PALM_PX, PALM_PX), cv2.INTER_CUBIC), None)
