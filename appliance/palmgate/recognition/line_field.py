"""Line fields: for each cell of a patch, how strongly a dark line runs in each direction."""

from functools import cache

import cv2
import numpy as np

from palmgate.vision.arrays import Floats, Image

ORIENTATIONS = 6
CELL_PX = 3
SIGMA_PX = {4.5: 1.4, 6.0: 1.8, 9.0: 2.5}  # of the Gabor filter, by its wavelength
ASPECT = 0.5  # a filter reaches twice as far along a line as across it
# Added to each pixel's strength, in medians. Small, so that faint creases count almost as much as
# the principal lines, which many people share.
SOFTNESS = 0.05
GRAIN_CELLS = 2.5  # a direction that prevails over this distance is grain or streaks, not a line


def line_field(patch: Image, wavelength_px: float) -> Floats:
    """Shape (rows, columns, orientations). It ignores exposure and contrast."""
    log = np.log(patch.astype(np.float32) + 4)
    responses = np.stack([cv2.filter2D(log, -1, kernel) for kernel in _kernels(wavelength_px)])
    responses = np.maximum(responses - responses.mean(axis=0), 0)
    strength = np.sqrt(np.einsum("ohw,ohw->hw", responses, responses))
    responses /= strength + SOFTNESS * np.median(strength[::2, ::2]) + 1e-6
    smooth = [cv2.blur(plane, (CELL_PX, CELL_PX))[1::CELL_PX, 1::CELL_PX] for plane in responses]
    cells = np.stack(smooth, axis=-1)
    cells -= cells.mean(axis=-1, keepdims=True)
    field: Floats = cells - cv2.GaussianBlur(cells, (0, 0), GRAIN_CELLS)
    return field


@cache
def _kernels(wavelength_px: float) -> list[Floats]:
    sigma = SIGMA_PX[wavelength_px]
    size = 2 * round(4 * sigma) + 1
    kernels = []
    for angle in np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS:
        gabor = cv2.getGaborKernel((size, size), sigma, angle, wavelength_px, ASPECT, 0)
        envelope = cv2.getGaborKernel((size, size), sigma, angle, 1e9, ASPECT, 0)
        kernels.append((envelope * gabor.sum() / envelope.sum() - gabor).astype(np.float32))
    return kernels
