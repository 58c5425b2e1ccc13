"""The door's channels: the views of a hand that each get a GLVQ classifier of their own."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from palmgate.recognition.features.blocks import Layout
from palmgate.recognition.features.line_field import line_field
from palmgate.recognition.features.profiles import SCALES, profiles
from palmgate.recognition.marks.ink import bare_cells
from palmgate.vision.arrays import Floats, Image
from palmgate.vision.hand import Patches


@dataclass(frozen=True)
class Channel:
    name: str
    read: Callable[[Patches, Image | None], Floats]
    layout: Layout
    # The most that the distance to the NO class may be: about that from a real hand to the
    # nearest of 20 strangers. Without it, NO prototypes that are unlike this camera's pictures
    # would make every real hand look like the claimed one.
    no_distance_cap: float

    def field(self, patches: Patches, seen: Image | None = None) -> Floats:
        """`seen` says which of the palm's cells show skin, if not all do."""
        return self.read(patches, seen)

    def blocks(self, patches: Patches) -> Floats:
        return self.layout.blocks(self.field(patches))


def _palm_field(patches: Patches, seen: Image | None, wavelength_px: float) -> Floats:
    return line_field(patches.palm, wavelength_px, seen)[None]


def _bare_field(patches: Patches, seen: Image | None) -> Floats:
    return _palm_field(patches, bare_cells(patches.palm, seen), 4.5)


def _finger_field(patches: Patches, _seen: Image | None) -> Floats:
    return np.stack([line_field(finger, 6.0) for finger in patches.fingers])


def _profile_field(patches: Patches, _seen: Image | None, scale: int) -> Floats:
    # The palm's lines only, since fingers may be out of view. Slopes rather than levels, which
    # mostly tell where the lamp was.
    return np.diff(profiles(Patches(patches.palm, ()), scale))[:, None, :, None]


PALM_LAYOUT = Layout(grid=(4, 4), block=(10, 10), shift=(4, 4), slip=(2, 2))
_FINGER = Layout(grid=(4, 1), block=(10, 8), shift=(3, 1), slip=(1, 1))
_PROFILE = Layout(grid=(1, 1), block=(1, 45), shift=(0, 2), slip=(0, 0))

COARSE_PX = 9.0

PALM_FINE = Channel("palm-4.5", partial(_palm_field, wavelength_px=4.5), PALM_LAYOUT, 0.79)
PALM_MEDIUM = Channel("palm-6", partial(_palm_field, wavelength_px=6.0), PALM_LAYOUT, 0.765)
PALM_COARSE = Channel("palm-9", partial(_palm_field, wavelength_px=COARSE_PX), PALM_LAYOUT, 0.72)
BARE_SKIN = Channel("bare-skin", _bare_field, PALM_LAYOUT, 0.84)
FINGERS = Channel("fingers", _finger_field, _FINGER, 0.65)
PROFILES = tuple(
    Channel(f"profiles-{scale}", partial(_profile_field, scale=scale), _PROFILE, cap)
    for scale, cap in zip(SCALES, (0.7, 0.7, 0.65, 0.55), strict=True)
)
PALM_FIELDS = (PALM_FINE, PALM_MEDIUM, PALM_COARSE)
PALM_CHANNELS = (*PALM_FIELDS, BARE_SKIN)


def channels_for(patches: Patches) -> tuple[Channel, ...]:
    return (*PALM_CHANNELS, *PROFILES, *([FINGERS] if patches.fingers else []))
