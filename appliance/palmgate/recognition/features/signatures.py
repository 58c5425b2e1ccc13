"""Compact forms of a palm, which rank hands cheaply and never decide.

A signature is the coarse line field, smoothed and thinned so that it needs no block alignment. A
sketch keeps only each cell's prevailing direction, in a third of the numbers.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from palmgate.recognition.features.blocks import normalized
from palmgate.recognition.features.channels import PALM_COARSE
from palmgate.recognition.features.line_field import ORIENTATIONS, directions
from palmgate.vision.arrays import Floats

SMOOTHING_CELLS = 1.3
THINNING_CELLS = 3
SHIFTS_CELLS = range(0, 13, 2)
_SIZE_CELLS = PALM_COARSE.layout.grid[0] * PALM_COARSE.layout.block[0]
SKETCH_SIDE = len(range(1, _SIZE_CELLS, THINNING_CELLS))
SIGNATURE_LENGTH = SKETCH_SIDE**2 * ORIENTATIONS


def signature(prototype: Floats) -> Floats:
    return _thinned(PALM_COARSE.layout.joined(prototype)[0], range(1)).ravel()


def shifted_signatures(field: Floats) -> Floats:
    """A probe's signature at each shift."""
    margin = SHIFTS_CELLS[-1] // 2 - (len(field) - _SIZE_CELLS) // 2
    return _thinned(cv2.copyMakeBorder(field, *(margin,) * 4, cv2.BORDER_CONSTANT), SHIFTS_CELLS)


def coarser(shifted: Floats) -> Floats:
    """Every other shift, as the black squares of a chessboard."""
    return shifted[::2]


def sketches(signatures: Floats) -> Floats:
    prevailing = directions(signatures.reshape(-1, SKETCH_SIDE**2, ORIENTATIONS))
    return normalized(prevailing.view(np.float32))


def _thinned(field: Floats, shifts: range) -> Floats:
    smooth = cv2.GaussianBlur(field, (0, 0), SMOOTHING_CELLS)
    windows = sliding_window_view(smooth, (_SIZE_CELLS, _SIZE_CELLS, ORIENTATIONS))
    at, kept = slice(0, shifts.stop, shifts.step), slice(1, None, THINNING_CELLS)
    return normalized(windows[at, at, 0, kept, kept].copy().reshape(-1, SIGNATURE_LENGTH))
