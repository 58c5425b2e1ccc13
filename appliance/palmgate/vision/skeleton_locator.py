"""Sohel's landmarks (section III-A, steps 1 to 6), from the skeletons of hand and background."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import cv2
import numpy as np
from skimage.morphology import skeletonize

from palmgate.vision.arrays import Floats, Image, length, shrink, unit
from palmgate.vision.landmarks import Landmarks
from palmgate.vision.masks import fill_holes, groove_depth, inscribed_circle, rejoin_fingers
from palmgate.vision.retry import RetryReason, UnusableError
from palmgate.vision.skin import segment_skin

WORKING_PX = 800  # along the longer side
MIN_RADIUS_PX = 20
VALLEY_CANDIDATES = 9
MIN_ENCLOSURE = 0.57
ARM_COSINE = 0.5  # the arm lies within 60 degrees of straight down from the palm's center
# In palm radii.
PRUNING_RADII = 0.18  # bumps narrower than this get no branch
BRANCH_RADII = 0.2  # the stretch of skeleton that gives an end its direction
NEAR_RADII = 1.0  # background further from the hand holds no valley, and is slow to thin
APART_RADII = 0.3  # ends closer than this are one


@dataclass(frozen=True)
class SkeletonHand:
    """In the pixels of `grey`."""

    grey: Image
    mask: Image
    landmarks: Landmarks
    to_frame: Floats

    @property
    def pose(self) -> Floats:
        """Step 6: toward the fingers, from where the valleys' perpendicular bisectors meet."""
        valleys = self.landmarks.valleys
        return unit(valleys[2] - fit_circle(valleys[1:])[0])


def locate_by_skeletons(frame: Image) -> SkeletonHand:
    image, to_frame = shrink(frame, max(frame.shape) / WORKING_PX)
    if min(image.shape[:2]) < WORKING_PX / 8:
        raise UnusableError(RetryReason.NO_HAND)
    grey, mask = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), segment_skin(image)
    radius_px = inscribed_circle(fill_holes(mask))[1]
    if radius_px < MIN_RADIUS_PX or mask.all():
        raise UnusableError(RetryReason.NO_HAND)
    relative = grey.astype(np.float32) / np.float32(np.median(grey[mask > 0]) + 1)
    grooves = groove_depth(relative, radius_px)
    for max_depth in (np.inf, 0.45, 0.3):  # fingers that touch are parted along their shadow
        parted = rejoin_fingers(mask & (grooves < max_depth), radius_px)
        if landmarks := _find_landmarks(parted):
            return SkeletonHand(grey, fill_holes(parted), landmarks, to_frame)
    raise UnusableError(RetryReason.FINGERS)


def _find_landmarks(mask: Image) -> Landmarks | None:
    solid = fill_holes(mask)
    center, radius_px = inscribed_circle(solid)
    if radius_px < MIN_RADIUS_PX:
        return None
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(PRUNING_RADII * radius_px) | 1,) * 2)
    skeleton = _skeleton(cv2.morphologyEx(solid, cv2.MORPH_OPEN, disc))
    tips = _ends_on_contour(skeleton, solid, radius_px)
    # A slit that a peg closes is still background, so only small holes are filled here.
    background = 1 - fill_holes(mask, max_area_px=(0.12 * radius_px) ** 2)
    is_near = cv2.distanceTransform(background, cv2.DIST_L2, 5) < NEAR_RADII * radius_px
    ends = _ends_on_contour(_skeleton(background & is_near), background, radius_px)
    # Every bump of the outline has a branch, but only a valley is mostly surrounded by hand.
    enclosure = cv2.blur(solid.astype(np.float32), (int(0.5 * radius_px),) * 2)
    valleys = [
        _deepest_near(end, background, center, radius_px)
        for end in ends
        if cv2.getRectSubPix(enclosure, (1, 1), end.tolist()) > MIN_ENCLOSURE
    ]
    mass_center = np.argwhere(skeleton).mean(axis=0)[::-1]
    nearest = _apart(sorted(valleys, key=lambda end: length(end - center)), radius_px)
    nearest = sorted(nearest, key=lambda end: length(end - mass_center))[:VALLEY_CANDIDATES]
    furthest = _apart(sorted(tips, key=lambda end: -length(end - center)), radius_px)
    how_odd = partial(_oddness, center=center, radius_px=radius_px)
    best = min(_readings(nearest, furthest, center), key=how_odd, default=None)
    return best if best and how_odd(best) < 1 else None


def _skeleton(mask: Image) -> Image:
    """Thinned within the mask's bounds, since each pass visits every pixel."""
    left, top, width, height = cv2.boundingRect(mask)
    bounds, skeleton = np.s_[top : top + height, left : left + width], np.zeros(mask.shape, bool)
    skeleton[bounds] = skeletonize(mask[bounds] > 0)
    return skeleton


def _oddness(hand: Landmarks, center: Floats, radius_px: float) -> float:
    """Under 1 where every proportion is within what open human hands show.

    `center` and `radius_px` are those of the largest circle that fits in the palm.
    """
    across, down = hand.axes
    span = max(hand.span, 1e-9)
    origin = (hand.valleys[1] + hand.valleys[3]) / 2
    to_hand = np.column_stack([across, down]) / span
    tips, valleys = (hand.tips - origin) @ to_hand, (hand.valleys - origin) @ to_hand
    center = (center - origin) @ to_hand
    index, middle, ring, little = np.hypot(*(tips[1:] - valleys[[1, 2, 2, 3]]).T) + 1e-9
    lean = unit(hand.directions[2] + hand.directions[3]) @ across
    proportions = (  # in spans: the value, its least and its most
        (valleys[2, 0], -0.17, 0.17),
        (valleys[2, 1], -0.31, 0.0),
        (valleys[0, 0], -1.7, -0.35),
        (valleys[0, 1], 0.48, 1.7),
        (tips[0, 1], -0.6, 1.75),
        (length(tips[0] - valleys[0]), 0.5, 2.2),
        (middle, 1.05, 2.3),
        (index / middle, 0.68, 1.08),
        (ring / middle, 0.7, 1.08),
        (little / middle, 0.48, 0.92),
        (radius_px / span, 0.7, 1.27),
        (lean, -0.3, 0.6),
        (center[0], -0.6, 0.5),
        (center[1], 0.6, 1.8),
    )
    return float(
        max(abs(2 * value - low - high) / (high - low) for value, low, high in proportions)
    )


def fit_circle(points: Floats) -> tuple[Floats, float]:
    """The center and radius that fit best; through three points, exactly."""
    system = np.column_stack([2 * points, np.ones(len(points))])
    solution = np.linalg.lstsq(system, (points**2).sum(axis=1))[0]
    return solution[:2], float(np.sqrt(solution[2] + solution[:2] @ solution[:2]))


def _ends_on_contour(skeleton: Image, region: Image, radius_px: float) -> list[Floats]:
    """Step 5: each end of a skeleton, extended along its branch to the region's edge."""
    neighbors = cv2.filter2D(
        skeleton.astype(np.uint8), -1, np.ones((3, 3)), borderType=cv2.BORDER_CONSTANT
    )
    reach, ends = int(BRANCH_RADII * radius_px), []
    for row, column in np.argwhere(skeleton & (neighbors == 2)):
        top, left = max(row - reach, 0), max(column - reach, 0)
        window = skeleton[top : row + reach + 1, left : column + reach + 1].astype(np.uint8)
        branches = cv2.connectedComponents(window)[1]
        branch = np.argwhere(branches == branches[row - top, column - left])[:, ::-1] + (left, top)
        end = np.array([column, row], float)
        heading = unit(end - branch.mean(axis=0))
        ray = end + np.arange(8.0 * reach)[:, None] * heading
        pixels = np.clip(np.rint(ray).astype(int), 0, np.array(region.shape[::-1]) - 1)
        if len(outside := np.flatnonzero(region[pixels[:, 1], pixels[:, 0]] == 0)):
            ends.append(ray[outside[0]])
    return ends


def _deepest_near(end: Floats, background: Image, center: Floats, radius_px: float) -> Floats:
    """In a wide valley a branch ends in one corner or the other, so move it to the bottom."""
    reach = int(0.15 * radius_px)
    left, top = np.maximum(end.astype(int) - reach, 0)
    near = np.argwhere(background[top : top + 2 * reach, left : left + 2 * reach])[:, ::-1] + (
        left,
        top,
    )
    near = np.vstack([near, end])
    distances = np.hypot(*(near - center).T)
    deepest: Floats = near[distances < distances.min() + 1.5].mean(axis=0)
    return deepest


def _apart(points: list[Floats], radius_px: float) -> list[Floats]:
    kept: list[Floats] = []
    for point in points:
        if all(length(point - other) > APART_RADII * radius_px for other in kept):
            kept.append(point)
    return kept


def _readings(candidates: list[Floats], ends: list[Floats], center: Floats) -> Iterator[Landmarks]:
    """Steps 3 and 4, for each choice of four valleys."""
    for four in combinations(candidates, 4):
        valleys = _label(np.array(four))
        # The area of interest leaves out the arm, and whatever is worn on it.
        down = unit(center - valleys[2])
        tips = [end for end in ends if unit(end - center) @ down < ARM_COSINE][:5]
        if len(tips) == 5:
            yield _with_tips(valleys, np.array(tips))


def _label(four: Floats) -> Floats:
    """Thumb's first. It and the little finger's are furthest apart, and it has no near neighbor."""
    distances = np.linalg.norm(four[:, None] - four, axis=-1)
    outer = np.unravel_index(distances.argmax(), distances.shape)
    little = min(outer, key=lambda end: np.sort(distances[end])[1])
    labelled: Floats = four[np.argsort(-distances[little])]
    return labelled


def _with_tips(valleys: Floats, tips: Floats) -> Landmarks:
    across, down = unit(valleys[3] - valleys[1]), unit(valleys[0] - valleys[1])
    down = unit(down - (down @ across) * across)
    offsets = tips - (valleys[2] + 1.5 * length(valleys[3] - valleys[1]) * down)
    tips = tips[np.argsort(np.arctan2(offsets @ across, -offsets @ down))]
    bases = valleys[0], valleys[1], valleys[1:3].mean(axis=0), valleys[2:].mean(axis=0), valleys[3]
    return Landmarks(
        tips, valleys, np.array([unit(base - tip) for base, tip in zip(bases, tips, strict=True)])
    )
