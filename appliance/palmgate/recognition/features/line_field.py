"""Line fields: for each cell of a patch, how strongly a dark line runs in each direction."""

from functools import cache

import cv2
import numpy as np

from palmgate.vision.arrays import Floats, Image, median

ORIENTATIONS = 6
CELL_PX = 3
SIGMA_PX = {4.5: 1.4, 6.0: 1.8, 9.0: 2.5}  # of the Gabor filter, by its wavelength
ASPECT = 0.5  # a filter reaches twice as far along a line as across it
# Added to each pixel's strength, in medians. Small, so that faint creases count almost as much as
# the principal lines, which many people share.
SOFTNESS = 0.05
GRAIN_CELLS = 2.5  # a direction that prevails over this distance is grain or streaks, not a line
# From a cell's column sums to its mean in each direction, less the mean of all directions.
_CENTERED_MEAN = np.tile(np.eye(ORIENTATIONS, dtype="f") - 1 / ORIENTATIONS, (CELL_PX, 1))
_CENTERED_MEAN /= CELL_PX**2
_DOUBLED_ANGLES = 2 * np.pi * np.arange(ORIENTATIONS, dtype=np.float32) / ORIENTATIONS
_TO_DIRECTION = np.column_stack([np.cos(_DOUBLED_ANGLES), np.sin(_DOUBLED_ANGLES)])


def line_field(patch: Image, wavelength_px: float, seen: Image | None = None) -> Floats:
    """Shape (rows, columns, orientations). It ignores exposure and contrast.

    Cells that are not `seen` are zero, which every comparison takes as no evidence.
    """
    height, width = patch.shape
    edge, filters = _filters(wavelength_px, height, width)
    below, right = np.subtract(filters.shape[1:3], (height + edge, width + edge)).tolist()
    log = cv2.log(patch.astype(np.float32) + 4)
    log = cv2.copyMakeBorder(log - log[0, 0], edge, below, edge, right, cv2.BORDER_REFLECT_101)
    spectrum = cv2.dft(log, flags=cv2.DFT_COMPLEX_OUTPUT)
    pairs = np.empty((len(filters), height, width, 2), np.float32)
    for pair, each in zip(pairs, filters, strict=True):
        response = cv2.idft(cv2.mulSpectrums(spectrum, each, 0))
        cv2.threshold(response[edge:-below, edge:-right], 0, 0, cv2.THRESH_TOZERO, pair)
    squares = np.einsum("phwo,phwo->hwo", pairs, pairs)
    strength = np.sqrt(squares[..., 0] + squares[..., 1])
    scale = 1 / (strength + np.float32(SOFTNESS * median(strength[::2, ::2].ravel()) + 1e-6))
    pairs *= cv2.merge([scale, scale])
    cells = _cells(pairs)
    if seen is not None:
        cells[~seen] = 0
    field: Floats = cells - cv2.GaussianBlur(cells, (0, 0), GRAIN_CELLS)
    if seen is not None:
        field[~seen] = 0
    return field


def directions(field: Floats) -> Floats:
    """Each cell's prevailing direction as one complex number, whose angle is twice the line's."""
    pairs: Floats = field.reshape(-1, ORIENTATIONS) @ _TO_DIRECTION
    return pairs.view(np.complex64).reshape(field.shape[:-1])


def _cells(pairs: Floats) -> Floats:
    below, right = (-side % CELL_PX for side in pairs.shape[1:3])
    whole = (cv2.copyMakeBorder(each, 0, below, 0, right, cv2.BORDER_REFLECT_101) for each in pairs)
    bands = cv2.merge([each.reshape(-1, CELL_PX, *each.shape[1:]).sum(axis=1) for each in whole])
    cells: Floats = bands.reshape(-1, len(_CENTERED_MEAN)) @ _CENTERED_MEAN
    return cells.reshape(len(bands), -1, ORIENTATIONS)


@cache
def _filters(wavelength_px: float, height: int, width: int) -> tuple[int, Floats]:
    """The kernels' reach, and their spectra. Each complex one gives two real responses at once."""
    kernels = np.array(_kernels(wavelength_px))
    edge = len(kernels[0]) // 2
    padded = np.zeros((ORIENTATIONS, *(_dft_size(side + 2 * edge) for side in (height, width))))
    padded[:, : 2 * edge + 1, : 2 * edge + 1] = kernels - kernels.mean(axis=0)
    spectra = np.fft.fft2(np.roll(padded, -edge, axis=(1, 2)), norm="forward").real
    return edge, np.stack([spectra[::2], spectra[1::2]], axis=-1).astype(np.float32)


def _dft_size(at_least: int) -> int:
    return 16 * cv2.getOptimalDFTSize(-(-at_least // 16))


def _kernels(wavelength_px: float) -> list[Floats]:
    sigma = SIGMA_PX[wavelength_px]
    size = 2 * round(4 * sigma) + 1
    kernels = []
    for angle in np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS:
        gabor = cv2.getGaborKernel((size, size), sigma, angle, wavelength_px, ASPECT, 0)
        envelope = cv2.getGaborKernel((size, size), sigma, angle, 1e9, ASPECT, 0)
        kernels.append((envelope * gabor.sum() / envelope.sum() - gabor).astype(np.float32))
    return kernels
