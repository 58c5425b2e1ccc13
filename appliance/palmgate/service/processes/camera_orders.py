"""All that the main process asks of the camera's process."""

from dataclasses import dataclass
from enum import Enum, auto

from palmgate_hardware.camera import Controls
from palmgate_hardware.sim.camera import Exhibit


@dataclass(frozen=True)
class CameraSetup:
    simulate: bool
    device: str
    size_px: tuple[int, int]
    chip: int | None
    lamp_pins: tuple[int, ...]
    controls: Controls | None = None
    controls_for: str | None = None  # the camera's identity; any other settles by itself


class Ask(Enum):
    THUMBNAIL = auto()
    PICTURE = auto()  # small, for the screen
    FRAME = auto()
    EXPOSURES = auto()
    SETTLE = auto()
    FREEZE = auto()  # only the simulated camera


@dataclass(frozen=True)
class Lock:
    controls: Controls


@dataclass(frozen=True)
class Show:
    """Only the simulated camera. `None` clears its platform."""

    exhibit: Exhibit | None
