"""Generalized learning vector quantization, by Sato and Yamada's rule (Han's section 4.2)."""

from typing import TypeVar

import numpy as np

from palmgate.vision.arrays import Floats

Distance = TypeVar("Distance", float, Floats)


def relative_distance(d1: Distance, d2: Distance) -> Distance:
    """Eq. 3: from -1, on the first prototype, to 1, on the second."""
    relative: Distance = (d1 - d2) / (d1 + d2 + 1e-12)
    return relative


def sato_gains(d_right: Distance, d_wrong: Distance) -> tuple[Distance, Distance]:
    """Eqs. 4 and 5: how far a sample pulls its own class's prototype and pushes the other's.

    Times (sample - prototype), they are a quarter of the gradient of the sigmoid of Eq. 3.
    """
    sigmoid = 1 / (1 + np.exp(-relative_distance(d_right, d_wrong)))
    gain: Distance = sigmoid * (1 - sigmoid) / ((d_right + d_wrong) ** 2 + 1e-12)
    return gain * d_wrong, gain * d_right
