"""The benchmark's hardware: a camera that already has its frames, and a relay that is ready."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from palmgate.store.calibration import Calibration
from palmgate.vision.arrays import Image, transform
from palmgate.vision.liveness import MIN_HAND_RELIEF, Exposures, Limits
from palmgate.vision.locator import locate
from palmgate_hardware.sim.camera import Exhibit
from palmgate_hardware.sim.variations import shifted, tilted

HARD_TILT_DEGREES = 25
HARD_FINGER_SHARE = 0.6  # of the middle finger, that stays in the frame
CALIBRATION = Calibration(
    id="bench",
    made_at=datetime.min.replace(tzinfo=UTC),
    camera="bench",
    controls={},
    mirrored=False,
    view_width_mm=320,
    pegs=[],
    empty_view=b"",
    liveness=Limits(min_response=0.001, min_relief=MIN_HAND_RELIEF, toward_left_lamp=(-1, 0)),
)


@dataclass(frozen=True)
class ReadyCamera:
    picture: Image
    frames: list[Image]

    @classmethod
    def showing(cls, picture: Image) -> "ReadyCamera":
        """The photo as the two lamps would light it, on simulated relief."""
        exhibit, rng = Exhibit(picture), np.random.default_rng(0)
        lightings = (False, False), (True, False), (False, True)
        return cls(picture, [exhibit.seen(lit, 1, rng) for lit in lightings])

    def capture(self) -> Image:
        return self.picture

    def exposures(self) -> Exposures:
        return Exposures(*self.frames)


class ReadyDoor:
    def unlock(self, seconds: float, *, standing: bool = False) -> None:
        """The real one is a process of its own."""

    def lock(self) -> None:
        """As is this."""


def hard_placement(picture: Image) -> Image:
    """The same hand tilted, and pushed so far that its fingertips leave the frame."""
    picture = tilted(picture, HARD_TILT_DEGREES, axis_degrees=45)
    shape = locate(picture).shape
    assert shape
    marks = shape.landmarks
    last = marks.valleys[2] + HARD_FINGER_SHARE * (marks.tips[2] - marks.valleys[2])
    point, valley = transform(shape.to_frame, np.array([last, marks.valleys[2]]))
    axis, shift = np.abs(point - valley).argmax(), np.zeros(2)
    shift[axis] = (shape.frame_size_px[axis] if point[axis] > valley[axis] else 0) - point[axis]
    return shifted(picture, shift)
