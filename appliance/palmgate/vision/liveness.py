"""Tell a hand from a picture of one, by how it takes the light of two lamps.

A screen or a replayed feed ignores the lamps. A print takes both alike, while each finger is
brighter on the side that faces the lamp. The ratio of the two lights shows that shape whatever the
skin's color.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from palmgate.errors import PalmgateError
from palmgate.vision.arrays import Floats, Image, cut, length, unit
from palmgate.vision.hand import PALM_AREA, SIZE_PX, Shape
from palmgate.vision.sharpness import band

GAMMA = 2.2
FINGER_RADIUS_PX = 15  # in the standard pose
EDGE_PX = 3  # left out, since a print that moves between frames seems to have relief there
MAX_MOVEMENT_PX = 1.5
MIN_HAND_RELIEF = 0.08  # with less than this, a rig cannot tell hands from paper
RELIEF_SHARE = 0.45  # the limit's place between paper and the flattest hand
# Black skin reflects about a twentieth of what paper does.
RESPONSE_OF_PAPER, RESPONSE_OF_HANDS = 0.015, 0.25

STRIP_ROWS = 16  # of a frame at a time, which stay in the processor's cache
_FULL = 16_383  # linear light has 14 bits, which leaves room for sums
_TO_LINEAR = np.rint(_FULL * (np.arange(256) / 255) ** GAMMA).astype(np.uint16)
_TO_LEVELS = np.rint(255 * np.minimum(np.arange(65_536) / _FULL, 1) ** (1 / GAMMA)).astype(np.uint8)


@dataclass(frozen=True)
class Exposures:
    """Frames with both lamps off, and with only the left and only the right on."""

    ambient: Image
    left: Image
    right: Image

    def evenly_lit(self) -> Image:
        """What both lamps alone would show."""
        lit = np.empty(self.left.shape, np.uint8)
        for top in range(0, len(lit), STRIP_ROWS):
            rows = slice(top, top + STRIP_ROWS)
            ambient, left, right = (cv2.LUT(each[rows], _TO_LINEAR) for each in self._frames())
            lamps = cv2.subtract(cv2.add(left, right), cv2.add(ambient, ambient))
            cv2.LUT(lamps, _TO_LEVELS, lit[rows])
        return lit

    def light(self, to_frame: Floats, size_px: tuple[int, int]) -> list[Floats]:
        """The ambient light and what each lamp adds, on a patch, where white is 1."""
        patches = (cut(cv2.extractChannel(each, 1), to_frame, size_px) for each in self._frames())
        ambient, left, right = (cv2.LUT(patch, _TO_LINEAR / np.float32(_FULL)) for patch in patches)
        return [ambient, left - ambient, right - ambient]

    def _frames(self) -> tuple[Image, Image, Image]:
        return self.ambient, self.left, self.right


@dataclass(frozen=True)
class Signs:
    response: float  # the weaker lamp's light on the palm
    relief: Floats  # toward the left lamp, in the frame's axes; 0 for anything flat
    movement_px: float


@dataclass(frozen=True)
class Limits:
    min_response: float
    min_relief: float
    toward_left_lamp: tuple[float, float]

    def passed_by(self, signs: Signs) -> bool:
        relief = float(signs.relief @ self.toward_left_lamp)
        return signs.response >= self.min_response and relief >= self.min_relief


def signs_of_life(exposures: Exposures, shape: Shape) -> Signs:
    _, left, right = exposures.light(shape.to_frame, SIZE_PX)
    response = min(float(np.median(light[PALM_AREA])) for light in (left, right))
    first, second = (band(255 * np.maximum(light[PALM_AREA], 0), 1.5) for light in (left, right))
    shift, _ = cv2.phaseCorrelate(first, second, cv2.createHanningWindow(first.shape, cv2.CV_32F))
    left, right = (np.maximum(cv2.blur(light, (3, 3)), 1e-5) for light in (left, right))
    to_frame = shape.to_frame[:2, :2] / length(shape.to_frame[:2, 0])
    relief = to_frame @ _relief((left - right) / (left + right), shape.mask)
    return Signs(response, relief, length(np.array(shift)))


def fit_limits(hands: Sequence[Signs], paper: Sequence[Signs]) -> Limits:
    """`paper` has the signs of a blank sheet, in the places where those hands lay."""
    direction = unit(np.mean([signs.relief for signs in hands], axis=0))
    flat = max(length(signs.relief) for signs in paper)
    weakest = min(float(signs.relief @ direction) for signs in hands)
    if weakest < max(4 * flat, MIN_HAND_RELIEF):
        raise PalmgateError(
            "the lamps show too little relief: use real hands, and set the lamps further apart"
        )
    response = min(
        RESPONSE_OF_PAPER * min(signs.response for signs in paper),
        RESPONSE_OF_HANDS * min(signs.response for signs in hands),
    )
    relief = flat + RELIEF_SHARE * (weakest - flat)
    return Limits(response, relief, (float(direction[0]), float(direction[1])))


def _relief(ratio: Floats, mask: Image) -> Floats:
    """How strongly the ratio follows the way that the outline says the skin must face.

    A smooth trend is fitted beside it, which takes up the lamps' falloff and a print's curl.
    """
    inside_px = cv2.distanceTransform(mask, cv2.DIST_L2, 5)
    steepness = np.clip(1 - inside_px / FINGER_RADIUS_PX, 0, 1)
    used = np.s_[::3, ::3]
    rows, columns = np.nonzero(inside_px[used] >= EDGE_PX)
    facing = [
        (-steepness * cv2.Sobel(inside_px, -1, *axis, scale=1 / 8))[used][rows, columns]
        for axis in ((1, 0), (0, 1))
    ]
    x, y = columns / 100, rows / 100
    terms = np.column_stack([*facing, np.ones_like(x), x, y, x * x, x * y, y * y])
    relief: Floats = np.linalg.lstsq(terms, ratio[used][rows, columns])[0][:2]
    return relief
