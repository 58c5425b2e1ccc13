"""Appearance and texture: ICA2, block DCT and directional lines (sections IV-C to IV-E)."""

import warnings

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dctn
from sklearn.decomposition import FastICA
from sklearn.exceptions import ConvergenceWarning

from palmgate.vision.arrays import Floats

BLOCK_PX = 16
STRIDE_PX = 12  # "4x4 overlaps"
DCT_SHARE = 0.125
ICA_COMPONENTS = 100


def fit_ica2(images: Floats, components: int = ICA_COMPONENTS) -> FastICA:
    """Architecture 2: after PCA, it is the images' coefficients that are made independent."""
    ica = FastICA(max(min(components, len(images) - 1), 1), max_iter=60, random_state=0)
    # Unmixing only rotates the whitened space, which changes no cosine: it need not converge.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return ica.fit(images.reshape(len(images), -1))


def dct_features(palm: Floats) -> Floats:
    """For each block, the standard deviation of its first coefficients in zigzag order."""
    rows, columns = zigzag(BLOCK_PX)[: int(DCT_SHARE * BLOCK_PX**2)].T
    coefficients = dctn(_blocks(palm), axes=(-2, -1), norm="ortho")[..., rows, columns]
    # Without the first, which is only the block's brightness and would swamp the rest.
    features: Floats = coefficients[..., 1:].std(axis=-1).ravel()
    return features


def line_features(palm: Floats) -> Floats:
    """For each block, the standard deviation of the strongest of four 5x5 line detectors."""
    flat = np.zeros((5, 5))
    flat[2] = 1
    lines = flat, np.eye(5), flat.T, np.fliplr(np.eye(5))
    combined = np.max(
        [cv2.filter2D(palm, -1, (1 - line) / 20 - line / 5) for line in lines], axis=0
    )
    features: Floats = _blocks(combined).std(axis=(-2, -1)).ravel()
    return features


def cosines(probes: Floats, gallery: Floats) -> Floats:
    """Eqs. 6 and 7."""
    ours, theirs = (
        each / (np.linalg.norm(each, axis=1, keepdims=True) + 1e-12) for each in (probes, gallery)
    )
    similarity: Floats = ours @ theirs.T
    return similarity


def zigzag(size: int) -> Floats:
    cells = sorted(np.ndindex(size, size), key=lambda at: (sum(at), at[1 - sum(at) % 2]))
    return np.array(cells)


def _blocks(image: Floats) -> Floats:
    return sliding_window_view(image, (BLOCK_PX, BLOCK_PX))[::STRIDE_PX, ::STRIDE_PX]
