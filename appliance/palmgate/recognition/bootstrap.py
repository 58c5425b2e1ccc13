"""More training samples from few placements, by cutting the patches a little differently."""

from collections.abc import Sequence

import numpy as np

from palmgate.vision.arrays import Floats, affine, normal
from palmgate.vision.hand import Hand, Patches

# Han's section 4.3.
MAX_TURN_DEGREES = 5
MAX_RESIZE = 0.03
MAX_SHIFT_PX = 2


def random_jitter(rng: np.random.Generator) -> Floats:
    angle = np.radians(rng.uniform(-MAX_TURN_DEGREES, MAX_TURN_DEGREES))
    x_step = np.array([np.cos(angle), np.sin(angle)]) * (1 + rng.uniform(-MAX_RESIZE, MAX_RESIZE))
    return affine(rng.uniform(-MAX_SHIFT_PX, MAX_SHIFT_PX, 2), x_step, normal(x_step))


def bootstrap(placements: Sequence[Hand], rounds: int, rng: np.random.Generator) -> list[Patches]:
    """The placements as they are, then `rounds` jittered copies of them, in the same order."""
    copies = [hand.patches(random_jitter(rng)) for _ in range(rounds) for hand in placements]
    return [hand.patches() for hand in placements] + copies
