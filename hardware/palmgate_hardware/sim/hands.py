"""Photographs of hands that belong to no one, for the demo and the tests.

The same seeds give the same picture. They are far easier to tell apart than real hands, so an
error rate measured on them is not an accuracy.
"""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from palmgate_hardware.dimensions import RIG
from palmgate_hardware.frames import Frame
from palmgate_hardware.sim.anatomy import Anatomy, Crease, Digit, Points, anatomy

PX_PER_MM = RIG.generated.px_per_mm
FRAME_SIZE_PX = round(RIG.view.along_mm * PX_PER_MM), round(RIG.view.across_mm * PX_PER_MM)
# Where the anatomy's origin lies on the platform, and the pegs around it.
ORIGIN_PX = np.array(RIG.generated.origin_px)
_SENSORS_MM = (np.array(RIG.sensors_mm) - RIG.generated.origin_mm) * (1, -1)
PEGS_MM, _PAD_MM = _SENSORS_MM[:-1], _SENSORS_MM[-1]
_PEG_RADIUS_PX = round(RIG.pegs.diameter_mm / 2 * PX_PER_MM)
_PAD_RADIUS_PX = round(RIG.pad.diameter_mm / 2 * PX_PER_MM)
_PEG_BGR = (170, 120, 30)
_RING_BGR = (175, 190, 200)


@dataclass(frozen=True)
class Scene:
    left_hand: bool = False
    tone: float | None = None  # from 0 (pale) to 1 (dark); by default the hand's own
    background_level: int = 28
    pegs: bool = True
    spread: float = 1.0  # of the fingers; 0 holds them together
    missing_digit: int | None = None


@dataclass(frozen=True)
class Picture:
    """A frame, and the truth about it."""

    frame: Frame
    tips: Points


def empty_platform(scene: Scene = Scene()) -> Frame:
    return _expose(_platform(scene.background_level, scene.pegs), np.random.default_rng(0))


def photograph(hand_seed: int, placement_seed: int = 0, scene: Scene = Scene()) -> Frame:
    return render(hand_seed, placement_seed, scene).frame


def render(hand_seed: int, placement_seed: int = 0, scene: Scene = Scene()) -> Picture:
    hand = anatomy(hand_seed, scene.tone)
    rng = np.random.default_rng([hand_seed, 1, placement_seed])
    leans = [digit.lean_degrees * scene.spread + rng.normal(0, 1) for digit in hand.digits]
    cover, color, tips = _paint(hand, leans, scene.missing_digit)
    color *= _shading(cover, rng)[..., None]

    pose: Points = cv2.getRotationMatrix2D(tuple(ORIGIN_PX), rng.normal(0, 2), rng.normal(1, 0.008))
    pose[:, 2] += rng.normal(0, 1.5 * PX_PER_MM, 2)
    # Skin stretches a little differently each time.
    nodes = np.stack(np.meshgrid(*(np.arange(side) for side in FRAME_SIZE_PX)), -1).astype(
        np.float32
    )
    stretch = cv2.resize(
        rng.normal(0, 1.0, (6, 8, 2)).astype(np.float32), FRAME_SIZE_PX, None, 0, 0, cv2.INTER_CUBIC
    )
    source = cv2.transform(nodes, cv2.invertAffineTransform(pose)) + stretch
    color, cover = (
        cv2.remap(
            layer, source[..., 0], source[..., 1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
        for layer in (color, cover)
    )
    platform = _platform(scene.background_level, scene.pegs)
    frame = _expose(cv2.blendLinear(color, platform, cover, 1 - cover), rng)
    tips = tips @ pose[:, :2].T + pose[:, 2]
    if scene.left_hand:
        frame, tips[:, 0] = cv2.flip(frame, 1), FRAME_SIZE_PX[0] - 1 - tips[:, 0]
    return Picture(frame, tips)


def _paint(hand: Anatomy, leans: list[float], missing: int | None) -> tuple[Frame, Frame, Points]:
    """The hand lying straight: how much of each pixel it covers, its color, and its tips."""
    cover, ink, ring = (np.zeros(FRAME_SIZE_PX[::-1], np.uint8) for _ in range(3))
    _fill(cover, _rounded(hand.palm_outline))
    creases, tips = list(hand.palm_creases), []
    for index, (digit, lean) in enumerate(zip(hand.digits, leans, strict=True)):
        sine, cosine = np.sin(np.radians(lean)), np.cos(np.radians(lean))
        axes = np.array([(cosine, sine), (sine, -cosine)])
        tips.append(digit.base + digit.length_mm * axes[1])
        if index == missing:
            continue
        _fill(cover, digit.base + _digit_outline(digit) @ axes)
        creases += [
            Crease(digit.base + c.points @ axes, c.width_mm, c.depth) for c in digit.creases
        ]
        if digit.has_ring:
            half = digit.base_width_mm / 2
            _fill(
                ring,
                digit.base + np.array([(-half, 12), (half, 12), (half, 16), (-half, 16)]) @ axes,
            )
    for crease in sorted(creases, key=lambda crease: crease.depth):
        curve = np.polyval(
            np.polyfit([0, 0.5, 1], crease.points, 2), np.linspace(0, 1, 14)[:, None]
        )
        thickness = max(round(crease.width_mm * PX_PER_MM), 1)
        # Drawn whole and faint, then shorter and darker, so that it fades toward its ends.
        for trim, share in ((0, 0.4), (1, 0.7), (3, 1.0)):
            stretch, level = (
                _fixed_point(curve[trim : len(curve) - trim]),
                255 * crease.depth * share,
            )
            cv2.polylines(
                ink, [stretch], False, (level,), thickness if trim > 1 else 1, cv2.LINE_AA, 4
            )
    lightness = _mottling(hand.seed) * (
        1 - cv2.GaussianBlur(ink.astype(np.float32), (0, 0), 1.0) / 255
    )
    color = cv2.merge([lightness * np.float32(level) for level in hand.skin_bgr])
    color[ring > 127] = _RING_BGR
    # Blurring and sharpening again rounds the corners, as webs of skin do.
    soft = cv2.GaussianBlur(cover.astype(np.float32) / 255, (0, 0), 1.6)
    return np.clip(3 * soft - 1, 0, 1), color, ORIGIN_PX + np.array(tips) * PX_PER_MM


def _rounded(outline: Points) -> Points:
    """Cut each corner a little, three times over."""
    for _ in range(3):
        edges = np.roll(outline, -1, axis=0) - outline
        outline = np.stack([outline + 0.2 * edges, outline + 0.8 * edges], axis=1).reshape(-1, 2)
    return outline


def _digit_outline(digit: Digit) -> Points:
    radius, angles = digit.tip_width_mm / 2, np.linspace(0, np.pi, 12)
    tip = radius * np.column_stack([np.cos(angles), np.sin(angles)]) + (0, digit.length_mm - radius)
    half = digit.base_width_mm / 2
    side = np.array([(0.8 * half, -14), (half, 0), (0.97 * half, 0.38 * digit.length_mm)])
    return np.vstack([side, tip, side[::-1] * (-1, 1)])


def _fixed_point(points_mm: Points) -> Points:
    fixed: Points = np.rint((ORIGIN_PX + points_mm * PX_PER_MM) * 16).astype(np.int32)
    return fixed


def _fill(layer: Frame, outline_mm: Points) -> None:
    cv2.fillPoly(layer, [_fixed_point(outline_mm)], (255,), cv2.LINE_AA, 4)


def _mottling(seed: int) -> Frame:
    rng = np.random.default_rng([seed, 2])
    mottling = np.ones(FRAME_SIZE_PX[::-1], np.float32)
    for grain_px, strength in ((3, 0.012), (8, 0.014), (40, 0.02)):
        size = FRAME_SIZE_PX[1] // grain_px, FRAME_SIZE_PX[0] // grain_px
        noise = strength * rng.standard_normal(size, np.float32)
        mottling += cv2.resize(noise, FRAME_SIZE_PX, interpolation=cv2.INTER_CUBIC)
    return mottling


def _shading(cover: Frame, rng: np.random.Generator) -> Frame:
    """The hand rounds away toward its edges, under a lamp that is never quite the same."""
    inside_px = cv2.distanceTransform((cover > 0.5).astype(np.uint8), cv2.DIST_L2, 5)
    roundness = 1 - 0.38 * np.exp(-cv2.blur(inside_px, (5, 5)) / 11)
    lamp = rng.normal(rng.uniform(0.85, 1.05), 0.05, (2, 2)).astype(np.float32)
    shading: Frame = roundness * cv2.resize(lamp, FRAME_SIZE_PX, interpolation=cv2.INTER_CUBIC)
    return shading


@lru_cache(maxsize=4)
def _platform(level: int, pegs: bool) -> Frame:
    platform = np.full((*FRAME_SIZE_PX[::-1], 3), level, np.float32)
    if pegs:
        x, y = (ORIGIN_PX + _PAD_MM * PX_PER_MM).astype(int)
        cv2.circle(platform, (x, y), _PAD_RADIUS_PX, _PEG_BGR, cv2.FILLED)
        for x, y in (ORIGIN_PX + PEGS_MM * PX_PER_MM).astype(int):
            cv2.circle(platform, (x, y), _PEG_RADIUS_PX, _PEG_BGR, cv2.FILLED)
            cv2.circle(platform, (x - 2, y - 2), 2, (240, 220, 190), cv2.FILLED)
    return cv2.GaussianBlur(platform, (0, 0), 0.8)


def _expose(light: Frame, rng: np.random.Generator) -> Frame:
    noise = 1.2 * rng.standard_normal(light.shape[:2], np.float32)
    frame: Frame = np.clip(light + noise[..., None], 0, 255).astype(np.uint8)
    return frame
