"""The door's channels: the views of a hand that each get a GLVQ classifier of their own."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from palmgate.recognition.blocks import Layout, Windows
from palmgate.recognition.line_field import line_field
from palmgate.recognition.profiles import SCALES, profiles
from palmgate.vision.arrays import Floats
from palmgate.vision.hand import Patches


@dataclass(frozen=True)
class Channel:
    name: str
    field: Callable[[Patches], Floats]
    layout: Layout
    # The most that the distance to the NO class may be: about that from a real hand to the
    # nearest of 20 strangers. Without it, NO prototypes that are unlike this camera's pictures
    # would make every real hand look like the claimed one.
    no_distance_cap: float

    def blocks(self, patches: Patches) -> Floats:
        return self.layout.blocks(self.field(patches))

    def windows(self, patches: Patches) -> Windows:
        return self.layout.windows(self.field(patches))


def _palm_field(patches: Patches, wavelength_px: float) -> Floats:
    return line_field(patches.palm, wavelength_px)[None]


def _finger_field(patches: Patches) -> Floats:
    return np.stack([line_field(finger, 6.0) for finger in patches.fingers])


def _profile_field(patches: Patches, scale: int) -> Floats:
    # Slopes rather than levels, which mostly tell where the lamp was.
    return np.diff(profiles(patches, scale))[:, None, :, None]


_PALM = Layout(grid=(4, 4), block=(10, 10), shift=(4, 4), slip=(2, 2))
_FINGER = Layout(grid=(4, 1), block=(10, 8), shift=(3, 1), slip=(1, 1))
_PROFILE = Layout(grid=(1, 1), block=(1, 45), shift=(0, 2), slip=(0, 0))

PALM_FINE = Channel("palm-4.5", partial(_palm_field, wavelength_px=4.5), _PALM, 0.79)
PALM_MEDIUM = Channel("palm-6", partial(_palm_field, wavelength_px=6.0), _PALM, 0.765)
PALM_COARSE = Channel("palm-9", partial(_palm_field, wavelength_px=9.0), _PALM, 0.72)
FINGERS = Channel("fingers", _finger_field, _FINGER, 0.65)
PROFILES = tuple(
    Channel(f"profiles-{scale}", partial(_profile_field, scale=scale), _PROFILE, cap)
    for scale, cap in zip(SCALES, (0.7, 0.7, 0.65, 0.55), strict=True)
)
PALM_FIELDS = (PALM_FINE, PALM_MEDIUM, PALM_COARSE)


def channels_for(patches: Patches) -> tuple[Channel, ...]:
    return (*PALM_FIELDS, *PROFILES, *([FINGERS] if patches.fingers else []))
