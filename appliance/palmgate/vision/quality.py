"""Refuse palms whose texture is not skin's. Such textures make strangers look alike."""

from functools import cache

import cv2
import numpy as np

from palmgate.vision.arrays import SATURATED_LEVEL, Floats, Image, median, transform
from palmgate.vision.hand import PALM_PX, PALM_TO_IMAGE, Hand, Shape, saturated_share
from palmgate.vision.retry import RetryReason, UnusableError

MIN_LEVEL = 18
MAX_SATURATED = 0.22  # a wet patch may hide a tenth of the palm, which is 18% of its square
# On over 4,000 real palms from three cameras, focus was 0.30 or more, grain under 0.96 and
# repetition under 0.15.
MIN_FOCUS = 0.275
FULL_FOCUS = 0.36  # 1 real palm in 300 has less
MAX_GRAIN = 1.15
MAX_REPETITION = 0.24
REPEAT_LAGS_PX = (12, 48)
EDGE_TOLERANCE_PX = 4


def check_quality(hand: Hand) -> None:
    """Raise `UnusableError` unless the palm is fit to be judged."""
    palm = hand.palm
    if hand.shape and not _palm_in_view(hand.shape):
        raise UnusableError(RetryReason.CUT_OFF)
    if median(palm[::2, ::2].ravel()) < MIN_LEVEL:
        raise UnusableError(RetryReason.DARK)
    if saturated_share(palm) > MAX_SATURATED:
        raise UnusableError(RetryReason.GLARE)
    detail = _detail(palm)
    if _focus(palm, *detail) < MIN_FOCUS:
        raise UnusableError(RetryReason.BLURRED)
    if _grain(*detail) > MAX_GRAIN or repetition(palm) > MAX_REPETITION:
        raise UnusableError(RetryReason.COVERED)


def focus(palm: Image) -> float:
    """Fine detail over coarse detail in the softest quarter, since a smear blurs only a part."""
    return _focus(palm, *_detail(palm))


def _focus(palm: Image, fine: Floats, coarse: Floats) -> float:
    ratios = fine / coarse
    if palm.max() >= SATURATED_LEVEL:  # the soft rim of a wet patch is not the camera's blur
        glaring = cv2.dilate((palm >= SATURATED_LEVEL).view(np.uint8), np.ones((25, 25), np.uint8))
        clear = _by_region(glaring.astype(np.float32)) < 0.25
        ratios = ratios[clear] if clear.mean() > 0.25 else ratios
    return float(np.percentile(ratios, 25))


def softness(palm: Image) -> float:
    """From 0 for a palm in focus, to 1 for the most blurred that is still usable."""
    return float(np.interp(focus(palm), (MIN_FOCUS, FULL_FOCUS), (1, 0)))


def grain(palm: Image) -> float:
    """Fine detail over coarse detail in the whole palm. Cloth has too much."""
    return _grain(*_detail(palm))


def _grain(fine: Floats, coarse: Floats) -> float:
    return float(fine.mean() / coarse.mean())


def repetition(palm: Image) -> float:
    """The highest correlation of the palm's texture with itself further away. Cloth repeats."""
    detail = band(palm, 1.0)
    detail /= np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 3)) + 1e-4
    wanted = _repeat_lags()
    spectrum = cv2.dft(cv2.copyMakeBorder(detail, *(0, len(wanted) - PALM_PX) * 2, 0))
    power = cv2.mulSpectrums(spectrum, spectrum, 0, conjB=True)
    correlation = cv2.idft(power, flags=cv2.DFT_REAL_OUTPUT)
    return float(cv2.minMaxLoc(correlation, wanted)[1] / (correlation[0, 0] + 1e-9))


@cache
def _repeat_lags() -> Image:
    nearest, furthest = REPEAT_LAGS_PX
    size = PALM_PX + 64
    lags = np.abs(np.fft.fftfreq(size, 1 / size))
    distance = np.hypot.outer(lags, lags)
    wanted: Image = (distance >= nearest) & (distance <= furthest)
    return wanted.view(np.uint8)


def band(palm: Image, sigma_px: float) -> Floats:
    """Relative changes of brightness, over one octave of sizes."""
    log = np.log(palm.astype(np.float32) + 4)
    return cv2.GaussianBlur(log, (0, 0), sigma_px) - cv2.GaussianBlur(log, (0, 0), 2 * sigma_px)


def _detail(palm: Image) -> list[Floats]:
    """The strength of a fine and a coarse band, by region."""
    return [_by_region(np.abs(band(palm, sigma_px)) + 1e-7) for sigma_px in (0.8, 2.5)]


def _by_region(values: Floats) -> Floats:
    return cv2.resize(values, (8, 8), interpolation=cv2.INTER_AREA)


def _palm_in_view(shape: Shape) -> bool:
    near, far = EDGE_TOLERANCE_PX, PALM_PX - EDGE_TOLERANCE_PX
    square = np.array([(near, near), (near, far), (far, near), (far, far)])
    corners = transform(shape.to_frame @ PALM_TO_IMAGE, square)
    return bool((corners >= 0).all() and (corners < shape.frame_size_px).all())
