"""Finger shape: ICP and the modified Hausdorff distance (sections IV-A and IV-B).

Point sets have the shape (..., points, 2), and leading axes broadcast.
"""

import numpy as np

from palmgate.vision.arrays import Floats

ICP_ROUNDS = 4  # the fingers are already upright and of one length


def icp(moving: Floats, fixed: Floats, rounds: int = ICP_ROUNDS) -> Floats:
    """The moving points, turned and shifted onto the fixed ones."""
    for _ in range(rounds):
        nearest = _squared_distances(moving, fixed).argmin(axis=-1)
        targets = np.broadcast_to(fixed, (*nearest.shape[:-1], *fixed.shape[-2:]))
        moving = _fit_rigidly(moving, np.take_along_axis(targets, nearest[..., None], axis=-2))
    return moving


def modified_hausdorff(first: Floats, second: Floats) -> Floats:
    """Eqs. 1 to 3."""
    squared = np.maximum(_squared_distances(first, second), 0)
    there, back = (np.sqrt(squared.min(axis=axis)).mean(axis=-1) for axis in (-1, -2))
    distance: Floats = np.maximum(there, back)
    return distance


def _squared_distances(first: Floats, second: Floats) -> Floats:
    """|a|² - 2ab + |b|², as one matrix product."""
    own, other = ((points**2).sum(axis=-1, keepdims=True) for points in (first, second))
    left = np.concatenate([-2 * first, own, np.ones_like(own)], axis=-1)
    right = np.concatenate([second, np.ones_like(other), other], axis=-1)
    squared: Floats = left @ right.swapaxes(-1, -2)
    return squared


def _fit_rigidly(points: Floats, targets: Floats) -> Floats:
    """The least-squares fit. In the plane, a rotation is a complex number of length 1."""
    ours, theirs = (each[..., 0] + 1j * each[..., 1] for each in (points, targets))
    ours = ours - ours.mean(axis=-1, keepdims=True)
    turn = (theirs * ours.conj()).sum(axis=-1, keepdims=True)
    moved = ours * turn / (np.abs(turn) + 1e-20) + theirs.mean(axis=-1, keepdims=True)
    return np.stack([moved.real, moved.imag], axis=-1)
