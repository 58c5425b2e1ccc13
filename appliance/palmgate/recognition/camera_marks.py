"""Tell texture that moves with the hand from texture that stays with the camera.

Scratches, smears and sensor patterns lie on every palm alike, and would let strangers match. They
give themselves away by standing still: two photos then agree at the same place in the frame,
although the hands in them lie differently.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Protocol

import cv2
import numpy as np

from palmgate.recognition.channels import PALM_MEDIUM
from palmgate.recognition.probe import Probe
from palmgate.vision.arrays import Floats, cut, scaling
from palmgate.vision.hand import PALM_PX, PALM_TO_IMAGE, Hand, Patches, Pose

# Similarities are cosines of the medium line field. Measured on COEP with simulated marks.
CHANCE_SIMILARITY = 0.06  # a clean camera gives 0, give or take 0.025
OWN_SIMILARITY = 0.33  # what a match must have left once the marks' share is taken off
UNMOVED_SIMILARITY = 0.45  # a hand that has not moved scores over this, even with a plaster
DIRTY_SIMILARITY = 0.2  # too much to enroll with
UNMOVED_PX = 3.5  # mean distance between landmarks; no two different hands came within 5
MOVED_PX = 8.0  # distance between palms beyond which no skin lies over itself
MIN_OVERLAP = 0.6


class Placements(Protocol):
    """An enrolled hand's. Their poses cost much less to read than their pictures."""

    def __iter__(self) -> Iterator[Hand]: ...

    def poses(self) -> Iterable[Pose]: ...


def marks_explain_match(probe: Probe, placements: Placements, similarity: float) -> bool:
    """Whether the camera's own marks could account for the probe's match with an enrolled hand."""
    if (shape := probe.hand.shape) is None:
        return False
    moves_px = (_moved_px(shape, pose) for pose in placements.poses())
    if similarity > UNMOVED_SIMILARITY and any(moved < UNMOVED_PX for moved in moves_px):
        return False
    overlapped = False
    for placement in placements:
        still = _still_similarity(probe, placement)
        if still is not None:
            if still < CHANCE_SIMILARITY or similarity - still > OWN_SIMILARITY:
                return False
            overlapped = True
    return overlapped


def camera_is_dirty(placements: Sequence[Hand]) -> bool:
    """Whether placements of one hand share texture that did not move when the hand did."""
    similarities = [
        _still_similarity(Probe(first), second)
        for first, second in combinations(placements, 2)
        if first.shape and second.shape and _palm_moved_px(first.shape, second.shape) > MOVED_PX
    ]
    return min((each for each in similarities if each is not None), default=0) > DIRTY_SIMILARITY


def through_camera(first: Pose, second: Pose) -> Floats:
    """Maps a pixel of the first standard image to where the camera puts it in the second."""
    resize = scaling(*np.divide(second.frame_size_px, first.frame_size_px))
    return np.linalg.inv(second.to_frame) @ resize @ first.to_frame


def _still_similarity(first: Probe, second: Hand) -> float | None:
    """Compare the first palm with the same part of the second frame, if a hand covers it."""
    assert first.hand.shape and second.shape
    to_second = through_camera(first.hand.shape, second.shape) @ PALM_TO_IMAGE
    size = PALM_PX, PALM_PX
    if cut(second.shape.mask, to_second, size).mean() < MIN_OVERLAP:
        return None
    ours = PALM_MEDIUM.layout.blocks(first.field(PALM_MEDIUM))
    theirs = PALM_MEDIUM.blocks(Patches(cut(second.image, to_second, size, cv2.INTER_CUBIC), ()))
    return float((ours * theirs).sum(axis=-1).mean())


def _offsets_px(first: Pose, second: Pose) -> tuple[Floats, Floats]:
    ours, theirs = first.landmarks.moved(through_camera(first, second)), second.landmarks
    tips, valleys = (ours.tips - theirs.tips)[1:], (ours.valleys - theirs.valleys)[1:]
    return np.hypot(*tips.T), np.hypot(*valleys.T)


def _moved_px(first: Pose, second: Pose) -> float:
    return float(np.concatenate(_offsets_px(first, second)).mean())


def _palm_moved_px(first: Pose, second: Pose) -> float:
    return float(_offsets_px(first, second)[1].min())
