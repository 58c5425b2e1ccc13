"""Set the exposure by a sheet of white paper, and find out whether the lamps work."""

from dataclasses import dataclass

import numpy as np

from palmgate.errors import PalmgateError
from palmgate.service.processes.camera_link import CameraLink
from palmgate.vision.arrays import SATURATED_LEVEL, Image, affine
from palmgate.vision.liveness import GAMMA, Exposures, light
from palmgate_hardware.camera import EXPOSURE, Controls

PAPER_LEVEL = 230  # the palest skin then stays far from burning out, even in some daylight
GOOD_LEVELS, USABLE_LEVELS = (218, 240), (140, SATURATED_LEVEL - 1)
ROUNDS = 8
MIN_EVENNESS = 0.6
MIN_LAMP_LIGHT = 0.06  # on paper, where a lamp with no daylight beside it gives 0.4


@dataclass(frozen=True)
class Lighting:
    controls: Controls
    paper: Exposures | None  # none if no lamp answers


def measure_lighting(camera: CameraLink, controls: Controls) -> Lighting:
    camera.lock(controls)
    level = central_level(frame := camera.capture())
    for _ in range(ROUNDS if EXPOSURE in controls else 0):
        if GOOD_LEVELS[0] <= level <= GOOD_LEVELS[1]:
            break
        factor = 0.5 if level >= SATURATED_LEVEL else min((PAPER_LEVEL / max(level, 1)) ** GAMMA, 4)
        controls = controls | {EXPOSURE: controls[EXPOSURE] * factor}
        camera.lock(controls)
        level = central_level(frame := camera.capture())
    darkest, brightest = np.percentile(_middle(frame), (5, 95))
    if darkest < MIN_EVENNESS * brightest:
        raise PalmgateError("the light is uneven: cover the platform with blank white paper")
    if not USABLE_LEVELS[0] <= level <= USABLE_LEVELS[1]:
        problem = "dark" if level < PAPER_LEVEL else "bright"
        raise PalmgateError(f"the paper stays too {problem}: check the lamps and the hood")
    if not camera.setup.lamp_pins:
        return Lighting(controls, None)
    paper = camera.exposures()
    return Lighting(controls, paper if _lamps_work(paper) else None)


def central_level(frame: Image) -> float:
    return float(np.median(_middle(frame)))


def _middle(frame: Image) -> Image:
    height, width = frame.shape[:2]
    return frame[height // 4 : -height // 4 : 4, width // 4 : -width // 4 : 4, 1]


def _lamps_work(paper: Exposures) -> bool:
    size = np.array(paper.ambient.shape[1::-1])
    to_middle = affine(size / 4, *np.diag(size / 128))
    ambient, left, right = (np.median(each) for each in light(paper.patches(to_middle, (64, 64))))
    if max(left, right) < MIN_LAMP_LIGHT:
        return False
    if min(left, right) < max(left, right) / 3:
        raise PalmgateError(f"the {'left' if left < right else 'right'} lamp is dark or weak")
    if ambient > left + right:
        raise PalmgateError("the room outshines the lamps: close the hood")
    return True
