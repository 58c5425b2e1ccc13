"""Array types and plane geometry. Points are (x, y) with y down, as in OpenCV."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

# OpenCV's stubs do not carry element types, so these aliases document more than they check.
Image = NDArray[Any]
Floats = NDArray[Any]

SATURATED_LEVEL = 250


def length(vector: Floats) -> float:
    return float(np.hypot(vector[0], vector[1]))


def unit(vector: Floats) -> Floats:
    return vector / max(length(vector), 1e-9)


def normal(vector: Floats) -> Floats:
    """A quarter turn clockwise, as seen on screen."""
    return np.array([-vector[1], vector[0]])


def median(values: Floats) -> Floats:
    """Along the first axis. On a few values, `np.median` spends most of its time on checks."""
    ordered, count = np.sort(values, axis=0), len(values)
    middle: Floats = ordered[(count - 1) // 2] / 2 + ordered[count // 2] / 2
    return middle


def affine(origin: Floats, x_step: Floats, y_step: Floats) -> Floats:
    """The 3x3 map from a patch's pixels to those of the image that it is cut from."""
    return np.array([*zip(x_step, y_step, origin, strict=True), (0.0, 0.0, 1.0)])


def scaling(x_factor: float, y_factor: float) -> Floats:
    """The map from an image's pixel centers to those of a copy resized by these factors."""
    return np.array(
        [(x_factor, 0, (x_factor - 1) / 2), (0, y_factor, (y_factor - 1) / 2), (0, 0, 1.0)]
    )


def about(matrix: Floats, center: Floats) -> Floats:
    """The same transform, with `center` as its origin."""
    to_center = affine(center, *np.eye(2))
    moved: Floats = to_center @ matrix @ np.linalg.inv(to_center)
    return moved


def transform(matrix: Floats, points: Floats) -> Floats:
    moved: Floats = points @ matrix[:2, :2].T + matrix[:2, 2]
    return moved


def cut(
    image: Image, to_image: Floats, size: tuple[int, int], interpolation: int = cv2.INTER_LINEAR
) -> Image:
    """Resample a patch of (width, height). Beyond the image, its edge pixels repeat."""
    return cv2.warpAffine(
        image,
        to_image[:2],
        size,
        flags=interpolation | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )


def shrink(image: Image, factor: float) -> tuple[Image, Floats]:
    """Reduce by `factor` without aliasing. Also returns the map back to `image`."""
    to_image = np.eye(3)
    # Exact halvings take OpenCV's fast path; what is left is too little to alias much.
    while factor >= 2 and min(image.shape[:2]) >= 4:
        height, width = image.shape[0] // 2, image.shape[1] // 2
        even = image[: 2 * height, : 2 * width]
        image = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
        to_image = to_image @ scaling(2, 2)
        factor /= 2
    height, width = image.shape[:2]
    size = max(round(width / factor), 1), max(round(height / factor), 1)
    if size == (width, height):
        return image, to_image
    resized = cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)
    return resized, to_image @ scaling(width / size[0], height / size[1])
