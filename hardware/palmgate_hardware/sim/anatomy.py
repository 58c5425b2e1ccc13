"""What stays the same about a generated hand: its proportions, creases and color.

Lengths are in millimeters, for a right hand seen from the palm: x runs toward the thumb and y
toward the wrist, from a point between the middle and ring fingers' bases.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Points = NDArray[Any]

# Palms from the palest to the darkest, as blue, green and red.
_SKIN_TONES = np.array([(178, 192, 232), (128, 152, 208), (88, 118, 172), (58, 80, 122)])


@dataclass(frozen=True)
class Crease:
    points: Points  # three, which a parabola passes through
    width_mm: float
    depth: float  # the share of light that it takes


@dataclass(frozen=True)
class Digit:
    base: Points
    lean_degrees: float  # from straight up, toward the thumb
    length_mm: float
    base_width_mm: float
    tip_width_mm: float
    creases: tuple[Crease, ...]  # x across the finger, y from its base toward its tip
    has_ring: bool


@dataclass(frozen=True)
class Anatomy:
    seed: int
    digits: tuple[Digit, ...]  # thumb first
    palm_outline: Points
    palm_creases: tuple[Crease, ...]
    skin_bgr: Points


def anatomy(seed: int, tone: float | None = None) -> Anatomy:
    """The hand with this seed. `tone`, from 0 (pale) to 1 (dark), replaces its own."""
    rng = np.random.default_rng([seed, 0])
    breadth, length = rng.uniform(0.93, 1.07), rng.uniform(0.92, 1.08)
    slimness, ring = rng.uniform(0.86, 1.0), rng.random() < 0.25
    typical = (  # base, lean, length, width
        ((31, 72), 43, 80, 26),
        ((31, 8), 9, 76, 20),
        ((10, 3), 1.5, 83, 20),
        ((-11, 5), -7, 78, 19),
        ((-31, 13), -19, 63, 17),
    )
    digits = []
    for index, (base, lean, reach, width) in enumerate(typical):
        reach_mm = reach * length * rng.normal(1, 0.03)
        width_mm = width * breadth * slimness * rng.normal(1, 0.03)
        digits.append(
            Digit(
                np.array(base) * (breadth, 1),
                lean,
                reach_mm,
                width_mm,
                width_mm * rng.uniform(0.72, 0.86),
                _finger_creases(rng, reach_mm, (0.42, 0.68) if index == 0 else (0.07, 0.38, 0.68)),
                has_ring=ring and index == 3,
            )
        )
    outline = [(40, 4), (21, -1), (0, -2), (-21, 3), (-39, 11), (-43, 45), (-40, 80), (-30, 106)]
    outline += [(-33, 220), (31, 220), (27, 106), (44, 86), (50, 62), (42, 42)]
    own_tone = rng.random()
    shade = (own_tone if tone is None else tone) * (len(_SKIN_TONES) - 1)
    skin = [np.interp(shade, range(len(_SKIN_TONES)), channel) for channel in _SKIN_TONES.T]
    palm_outline = np.array(outline) * (breadth, 1)
    return Anatomy(seed, tuple(digits), palm_outline, _palm_creases(rng), np.array(skin))


def _finger_creases(
    rng: np.random.Generator, length_mm: float, joints: tuple[float, ...]
) -> tuple[Crease, ...]:
    creases = []
    for joint in joints:
        level = length_mm * rng.normal(joint, 0.015)
        for _ in range(rng.integers(1, 4)):
            heights = level + rng.normal(0, 1.1) + rng.normal(0, 0.6, 3)
            points = np.column_stack([(-11, 0, 11), heights])
            creases.append(Crease(points, 0.6, rng.uniform(0.15, 0.35)))
    creases += [_wrinkle(rng, rng.uniform((-6, 5), (6, 0.7 * length_mm)), 3) for _ in range(16)]
    return tuple(creases)


def _palm_creases(rng: np.random.Generator) -> tuple[Crease, ...]:
    principal = (
        ((-43, 31), (-12, 25), (16, 11)),  # heart
        ((42, 29), (8, 37), (-26, 54)),  # head
        ((42, 31), (12, 56), (5, 97)),  # life
        ((-30, 104), (0, 101), (28, 104)),  # wrist
    )
    creases = [
        Crease(
            points + rng.normal(0, (3.5, 3.5), (3, 2)),
            rng.uniform(0.8, 1.3),
            rng.uniform(0.25, 0.4),
        )
        for points in principal
    ]
    for count, reach_mm in ((7, 13), (220, 4)):
        centers = rng.uniform((-42, 3), (50, 100), (count, 2))
        creases += [_wrinkle(rng, center, reach_mm) for center in centers]
    return tuple(creases)


def _wrinkle(rng: np.random.Generator, center: Points, reach_mm: float) -> Crease:
    half, bend = rng.normal(0, reach_mm, 2), rng.normal(0, reach_mm / 10, 2)
    return Crease(
        np.array([center - half, center + bend, center + half]), 0.4, rng.uniform(0.06, 0.22)
    )
