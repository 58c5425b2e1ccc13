"""Mark the hand's skin in the standard pose: what lies near its joints and has its color."""

import cv2
import numpy as np

from palmgate.vision.arrays import Floats, Image, median, scaling, transform, unit
from palmgate.vision.hand import ORIGIN, SIZE_PX
from palmgate.vision.joints import DIGITS, KNUCKLES, WRIST
from palmgate.vision.masks import fill_holes
from palmgate.vision.skin_color import unlikeness
from palmgate.vision.view import View

# How far skin may lie from the bones, in pixels of the standard pose.
DIGIT_REACH_PX, PALM_REACH_PX = (38, 28, 28, 28, 28), 62
TIP_REACH_PX = 20  # more, past the last joint, which the landmarker often puts short
# The edge lies this far from the skin's color toward the background's: fingers have shaded sides.
EDGE_SHARE = 0.66
EDGE_LEVELS = (0.12, 0.58)  # of unlikeness, on the faintest background and on the starkest
COLOR_CELL_PX = 8  # the skin's own color is followed on this grid
_PALM = [WRIST, DIGITS[0, 0], *KNUCKLES]


def find_outline(view: View, to_frame: Floats, joints: Floats, seen: Image) -> Image:
    """`joints` and `seen` are in the standard pose. Colors are compared at half of its size."""
    width, height = SIZE_PX
    pixels = view.patch(to_frame @ scaling(2, 2), (width // 2, height // 2)).astype(np.float32)
    near = _within_reach(joints)
    skin, around = _skin_color(pixels, joints, seen), (seen > near)[::8, ::8]
    if not around.any():
        return cv2.bitwise_and(near, seen)
    lighter_share = np.mean((pixels[::4, ::4, 1] > skin[::4, ::4, 1])[around])
    # On a light background, what is darker than the skin is more likely its shaded side.
    unlike = unlikeness(pixels, skin, darker=0.4 if lighter_share > 0.8 else 1)
    level = np.clip(EDGE_SHARE * median(unlike[::4, ::4][around]), *EDGE_LEVELS)
    is_skin: Image = (cv2.resize(unlike, SIZE_PX) < np.float32(level)).view(np.uint8) & near
    is_skin = cv2.morphologyEx(is_skin, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    cv2.fillConvexPoly(is_skin, _inner_palm(joints), (1,))
    # Creases, ink and glare leave holes in the palm. Between fingers, holes are background.
    below_knuckles = np.s_[int(ORIGIN[1]) + 4 :]
    is_skin[below_knuckles] = fill_holes(is_skin[below_knuckles])
    mask: Image = is_skin & seen
    return mask


def _inner_palm(joints: Floats) -> Floats:
    """What is skin whatever its color, which a hard shadow can change."""
    heel = joints[KNUCKLES[3]] + 0.6 * (joints[WRIST] - joints[KNUCKLES[2]])
    ball_of_thumb = joints[DIGITS[0, :2]].mean(axis=0)
    return cv2.convexHull(_pixels(np.vstack([joints[_PALM], heel, ball_of_thumb])))


def _within_reach(joints: Floats) -> Image:
    near = np.zeros(SIZE_PX[::-1], np.uint8)
    forearm = 2 * joints[WRIST] - joints[KNUCKLES].mean(axis=0)
    palm = cv2.convexHull(_pixels(np.vstack([joints[_PALM], forearm])))
    cv2.fillConvexPoly(near, palm, (1,))
    cv2.polylines(near, [palm], True, (1,), 2 * PALM_REACH_PX)
    for digit, reach_px in zip(joints[DIGITS], DIGIT_REACH_PX, strict=True):
        beyond = digit[3] + TIP_REACH_PX * unit(digit[3] - digit[1])
        cv2.polylines(near, [_pixels(np.vstack([digit, beyond]))], False, (1,), 2 * reach_px)
    return near


def _skin_color(pixels: Floats, joints: Floats, seen: Image) -> Floats:
    """For each pixel, the color along the nearest bones: the light differs across a hand."""
    cells = cv2.resize(pixels, (SIZE_PX[0] // COLOR_CELL_PX, SIZE_PX[1] // COLOR_CELL_PX))
    points = _pixels(transform(scaling(1 / COLOR_CELL_PX, 1 / COLOR_CELL_PX), joints))
    in_view = seen[COLOR_CELL_PX // 2 :: COLOR_CELL_PX, COLOR_CELL_PX // 2 :: COLOR_CELL_PX]
    bones: Image = cv2.fillConvexPoly(np.zeros_like(in_view), cv2.convexHull(points[_PALM]), (1,))
    palm = np.full_like(cells, cv2.mean(cells, cv2.bitwise_and(bones, in_view))[:3])
    cv2.polylines(bones, list(points[DIGITS]), False, (1,))
    # The joints of a missing finger lie on the background.
    bones &= in_view & (unlikeness(cells, palm) < EDGE_LEVELS[1])
    weights = cv2.merge([bones.astype(np.float32) + 0.01] * 3)
    colors = cv2.copyTo(cells, bones, palm) * weights
    local: Floats = cv2.GaussianBlur(colors, (0, 0), 2.5) / cv2.GaussianBlur(weights, (0, 0), 2.5)
    return cv2.resize(local, pixels.shape[1::-1])


def _pixels(points: Floats) -> Floats:
    pixels: Floats = np.rint(points).astype(np.int32)
    return pixels
