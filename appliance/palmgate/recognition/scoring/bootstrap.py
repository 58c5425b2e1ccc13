"""More training samples from few placements, by cutting the patches a little differently."""

import numpy as np

from palmgate.vision.arrays import Floats, affine, normal

# Han's section 4.3.
MAX_TURN_DEGREES = 5
MAX_RESIZE = 0.03
MAX_SHIFT_PX = 2


def random_jitter(rng: np.random.Generator) -> Floats:
    angle = np.radians(rng.uniform(-MAX_TURN_DEGREES, MAX_TURN_DEGREES))
    x_step = np.array([np.cos(angle), np.sin(angle)]) * (1 + rng.uniform(-MAX_RESIZE, MAX_RESIZE))
    return affine(rng.uniform(-MAX_SHIFT_PX, MAX_SHIFT_PX, 2), x_step, normal(x_step))
