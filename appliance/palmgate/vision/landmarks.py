"""Find the fingertips, finger axes and valleys on a silhouette.

Lengths are in palm radii: the radius of the largest circle that fits in the hand.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from itertools import combinations, pairwise

import cv2
import numpy as np

from palmgate.vision.arrays import Floats, affine, cut, length, median, normal, transform, unit
from palmgate.vision.masks import outline_of
from palmgate.vision.retry import RetryReason, UnusableError
from palmgate.vision.segmentation import Silhouette

TIP_ARC_RADII = 0.65  # this far along the outline on both sides of a tip...
TIP_CHORD_RADII = 0.85  # ...a finger is narrower than this, and a wrist's corner is not
MAX_TIP_CANDIDATES = 7
GAP_SEARCH_RADII = 1.3  # how far past the outline's notch a gap may go on
HIDDEN_GAP_COST = 0.4  # per pixel where a peg or ring hides the gap; a visible pixel earns 1
PALM_CORE_RADII = 0.92  # within this, a dark line is a crease
MIN_FLANK = 0.35  # a gap has skin on both sides, unlike a plaster
FINGER_WIDTH_SPANS = (0.2, 0.58)
GAP_DEPTH = 0.42  # share of the fingers' contrast that a gap loses; creases lose less


class Side(StrEnum):
    LEFT = "left"
    RIGHT = "right"


@dataclass(frozen=True)
class Landmarks:
    """Points of a hand, thumb first."""

    tips: Floats  # (5, 2)
    valleys: Floats  # (4, 2)
    directions: Floats  # (5, 2), unit vectors from each tip down its finger

    def moved(self, matrix: Floats) -> "Landmarks":
        directions = self.directions @ matrix[:2, :2].T
        return Landmarks(
            transform(matrix, self.tips),
            transform(matrix, self.valleys),
            directions / np.linalg.norm(directions, axis=1, keepdims=True),
        )

    def finger_length(self, finger: int) -> float:
        """From the tip down the axis, to the level of the valleys between fingers beside it."""
        beside = self.valleys[max(finger - 1, 1) : finger + 1] if finger else self.valleys[:1]
        return float((beside.mean(axis=0) - self.tips[finger]) @ self.directions[finger])

    @property
    def span(self) -> float:
        """The distance between the outer finger valleys, the hand's unit of length."""
        return length(self.valleys[3] - self.valleys[1])

    @property
    def side(self) -> Side:
        """Seen from the palm with fingers up, a right hand has its thumb on the right."""
        across = self.valleys[3] - self.valleys[1]
        return Side.LEFT if normal(across) @ self.directions[2] > 0 else Side.RIGHT

    @property
    def axes(self) -> tuple[Floats, Floats]:
        """Unit vectors from the index finger toward the little one, and toward the wrist."""
        across = unit(self.valleys[3] - self.valleys[1])
        return across, normal(across) * (1 if self.side is Side.LEFT else -1)


def find_landmarks(silhouette: Silhouette) -> Landmarks:
    outline = outline_of(silhouette.mask)
    candidates = _tip_indices(outline, silhouette)
    readings = list(_readings(outline, candidates, silhouette))
    odd = [oddness(each, silhouette.center, silhouette.radius_px) for each in readings]
    if min(odd, default=1) < 1 and _is_clean(hand := readings[np.argmin(odd)], silhouette):
        return hand
    raise UnusableError(_why_not(outline, len(candidates), silhouette))


def _readings(
    outline: Floats, candidates: list[int], silhouette: Silhouette
) -> Iterator[Landmarks]:
    """Every way to take five of the candidates as a hand's tips; pegs and cuffs add others."""
    mask = silhouette.mask.astype(np.float32)

    @cache
    def axis(tip: int) -> tuple[Floats, Floats]:
        point, direction = outline[tip], _rough_direction(outline, tip, silhouette)
        for reach in (TIP_ARC_RADII, 1.1):
            point, direction = _fit_axis(mask, point, direction, reach, silhouette.radius_px)
        return point, direction

    @cache
    def notch(first: int, second: int) -> Floats:
        return _notch(outline, first, second)

    @cache
    def gap_end(first: int, second: int) -> Floats:
        down = unit(axis(first)[1] + axis(second)[1])
        return _gap_end(silhouette, notch(first, second), down)

    for five in combinations(sorted(candidates), 5):
        x, y = (outline[list(five)] - silhouette.center).T
        bearings = np.arctan2(y, x)
        arm = np.argmax((np.roll(bearings, 1) - bearings) % (2 * np.pi))
        run = five[arm:] + five[:arm]
        tips, directions = map(np.array, zip(*map(axis, run), strict=True))
        pairs = list(pairwise(run))
        for order in (slice(None), slice(None, None, -1)):
            thumb, *fingers = pairs[order]
            valleys = np.array([notch(*thumb), *(gap_end(*pair) for pair in fingers)])
            yield Landmarks(tips[order], valleys, directions[order])


def _on_edge(points: Floats, silhouette: Silhouette) -> Floats:
    far_corner = np.array(silhouette.mask.shape[::-1]) - 2
    on_edge: Floats = ((points < 1) | (points > far_corner)).any(axis=1)
    return on_edge


def _tip_indices(outline: Floats, silhouette: Silhouette) -> list[int]:
    radius = silhouette.radius_px
    arc = int(TIP_ARC_RADII * radius)
    before, after = np.roll(outline, arc, axis=0), np.roll(outline, -arc, axis=0)
    reach = np.hypot(*(outline - silhouette.center).T)
    jut = np.hypot(*(outline - (before + after) / 2).T)
    narrow = np.hypot(*(after - before).T) < TIP_CHORD_RADII * radius
    incoming, outgoing = outline - before, after - outline
    convex = incoming[:, 0] * outgoing[:, 1] < incoming[:, 1] * outgoing[:, 0]
    strength = np.where(narrow & convex & (reach > 1.3 * radius) & (jut > 0.25 * radius), reach, 0)
    on_edge = _on_edge(outline, silhouette)
    tips: list[int] = []
    while strength.any() and len(tips) < MAX_TIP_CANDIDATES:
        tip = int(strength.argmax())
        strength[np.arange(tip - arc, tip + arc + 1) % len(outline)] = 0
        if on_edge[np.arange(tip - arc, tip + arc) % len(outline)].mean() < 0.25:
            tips.append(tip)
    return tips


def _notch(outline: Floats, first_tip: int, second_tip: int) -> Floats:
    """The point of the outline between two tips that is furthest from both."""
    steps = np.arange((second_tip - first_tip) % len(outline))
    between = outline.take(first_tip + steps, axis=0, mode="wrap")
    detour = np.hypot(*(between - between[0]).T) + np.hypot(*(between - between[-1]).T)
    notch: Floats = between[detour.argmax()]
    return notch


def _rough_direction(outline: Floats, tip: int, silhouette: Silhouette) -> Floats:
    arc = int(TIP_ARC_RADII * silhouette.radius_px)
    near, far = (
        (outline[tip - step] + outline[(tip + step) % len(outline)]) / 2 for step in (arc // 3, arc)
    )
    return unit(far - near)


def oddness(hand: Landmarks, center: Floats, radius_px: float) -> float:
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


def finger_edges(
    mask: Floats, tip: Floats, direction: Floats, rows: int, half_width: int
) -> tuple[Floats, Floats]:
    """Distances from an axis to the edge on each side, for each pixel down from the tip."""
    across = normal(direction)
    to_mask = affine(tip - half_width * across, across, direction)
    strip = cut(mask, to_mask, (2 * half_width + 1, max(rows, 1)))
    # An erosion to one side is a running minimum, and ten times quicker than NumPy's.
    pen = np.ones((1, half_width + 1), np.uint8)
    left, right = (
        cv2.erode(half, pen, anchor=(anchor, 0)).sum(axis=1) - 0.5
        for half, anchor in ((strip[:, : half_width + 1], 0), (strip[:, half_width:], half_width))
    )
    return left, right


def _fit_axis(
    mask: Floats, tip: Floats, direction: Floats, reach_radii: float, radius_px: float
) -> tuple[Floats, Floats]:
    left, right = finger_edges(
        mask, tip, direction, int(reach_radii * radius_px), int(0.45 * radius_px)
    )
    rows = np.arange(int(0.15 * radius_px), len(left))
    widths = (left + right)[rows]
    if len(rows):  # pegs, rings and touching neighbors show as rows of unusual width
        usual = median(widths)
        rows = rows[np.abs(widths - usual) < 0.2 * usual]
    if len(rows) < 8:
        return tip, direction
    slope, offset = _line_through(rows, (right - left)[rows] / 2)
    tip = tip + offset * normal(direction)
    direction = unit(direction + slope * normal(direction))
    margin = int(0.15 * radius_px)
    along = cut(
        mask, affine(tip - margin * direction, direction, normal(direction)), (2 * margin, 1)
    )
    return tip + (margin - 0.5 - along.sum()) * direction, direction


def _line_through(x: Floats, y: Floats) -> tuple[float, float]:
    """The slope and offset by least squares, without the overhead of `np.polyfit`."""
    mean_x, mean_y = x.sum() / len(x), y.sum() / len(y)
    slope = (x - mean_x) @ y / ((x - mean_x) @ (x - mean_x))
    return slope, mean_y - slope * mean_x


def _gap_end(silhouette: Silhouette, notch: Floats, down: Floats) -> Floats:
    """Follow the gap between two fingers to its end, past pegs and where the fingers touch."""
    radius = silhouette.radius_px
    across = normal(down)
    lead, half_width = int(0.1 * radius), int(0.2 * radius)
    size = 2 * half_width + 1, lead + int(GAP_SEARCH_RADII * radius)
    to_close_up = affine(notch - lead * down - half_width * across, across, down)
    inner = slice(half_width // 2, -(half_width // 2))
    depths = []
    for values in (silhouette.skinness, silhouette.brightness):
        # Smoothing along the gap fades the creases that cross it.
        strip = cv2.blur(cut(values, to_close_up, size), (1, 5))
        flanks = np.minimum(strip[:, :half_width].max(axis=1), strip[:, half_width:].max(axis=1))
        depth = 1 - strip[:, inner] / np.clip(flanks, MIN_FLANK, 1.0)[:, None]
        depths.append(depth * (flanks > MIN_FLANK)[:, None])
    excess = np.clip(np.maximum(*depths) - GAP_DEPTH, 0, None)
    is_gap = excess.any(axis=1)
    path = notch + (np.arange(size[1]) - lead)[:, None] * down
    is_gap &= np.hypot(*(path - silhouette.center).T) > PALM_CORE_RADII * radius
    is_gap[: lead + 1] = True
    # A stretch without a gap must be made up for, or a highlight on the palm would prolong it.
    end = int(np.cumsum(np.where(is_gap, 1, -HIDDEN_GAP_COST)).argmax())
    weights = excess[max(end - 5, 0) : end + 1].sum(axis=0)
    columns = np.arange(size[0])[inner]
    column = weights @ columns / weights.sum() if weights.any() else half_width
    return transform(to_close_up, np.array([column, end]))


def _is_clean(hand: Landmarks, silhouette: Silhouette) -> bool:
    """Whether the landmarks rest on whole fingers, and not on shadows or the frame's edge."""
    mask, regular = silhouette.mask.astype(np.float32), []
    for finger in range(1, 5):
        rows = int(hand.finger_length(finger))
        edges = finger_edges(
            mask, hand.tips[finger], hand.directions[finger], rows, int(hand.span / 2)
        )
        widths = np.add(*edges) / hand.span
        regular.append(np.mean((widths > FINGER_WIDTH_SPANS[0]) & (widths < FINGER_WIDTH_SPANS[1])))
    in_view = not _on_edge(hand.valleys, silhouette).any()
    return in_view and bool(np.sort(regular)[1] > 0.55 and min(regular) > 0.25)


def _why_not(outline: Floats, tip_count: int, silhouette: Silhouette) -> RetryReason:
    on_edge = _on_edge(outline, silhouette)
    reach = np.hypot(*(outline - silhouette.center).T)
    if reach.max() < 2 * silhouette.radius_px and not tip_count:
        return RetryReason.NO_HAND
    # The arm alone crosses the edge once, and is narrower than the palm.
    crossings = np.count_nonzero(on_edge & ~np.roll(on_edge, 1))
    if crossings > 1 or on_edge.sum() > 2.2 * silhouette.radius_px:
        return RetryReason.CUT_OFF
    return RetryReason.FINGERS
