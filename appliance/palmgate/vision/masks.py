"""Operations on binary masks of hands, which hold 0 and 1."""

import cv2
import numpy as np

from palmgate.vision.arrays import Floats, Image, normal, unit


def inscribed_circle(mask: Image) -> tuple[Floats, float]:
    left, top, width, height = cv2.boundingRect(mask)
    tight = mask[top : top + height or 1, left : left + width or 1]
    framed = cv2.copyMakeBorder(tight, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(0,))
    _, radius, _, center = cv2.minMaxLoc(cv2.distanceTransform(framed, cv2.DIST_L2, 5))
    return np.add(center, (left - 1.0, top - 1.0)), radius


def fill_holes(mask: Image, max_area_px: float = np.inf) -> Image:
    contours, links = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    holes = [contour for index, contour in enumerate(contours) if links[0, index, 3] >= 0]
    small = [hole for hole in holes if cv2.contourArea(hole) < max_area_px]
    return cv2.drawContours(mask.copy(), small, -1, (1,), cv2.FILLED)


def largest_part(mask: Image) -> Image:
    labels, parts = _parts(mask)
    return (labels == parts[0][0]).view(np.uint8) if len(parts) > 1 else mask


def _parts(mask: Image) -> tuple[Image, list[tuple[int, float]]]:
    """The mask with its parts numbered, and the largest few's numbers and areas, in that order."""
    count, labels = cv2.connectedComponents(mask, connectivity=4)
    if count <= 2:
        return labels, []
    areas = cv2.calcHist([labels.astype(np.float32)], [0], mask, [count], [0, count]).ravel()
    return labels, [(int(label), areas[label]) for label in np.argsort(-areas)[:6]]


def _all_but_specks(mask: Image, speck_area_px: float) -> Image | None:
    """The largest part, where one fill shows that the rest are specks. Numbering all is slower."""
    row = int(cv2.reduce(mask, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).argmax())
    if not len(columns := np.flatnonzero(mask[row])):
        return None
    area, filled, *_ = cv2.floodFill(
        mask.copy(), None, (int(columns[len(columns) // 2]), row), (2,)
    )
    is_all = np.count_nonzero(mask) - area < speck_area_px < area
    return (filled == 2).view(np.uint8) if is_all else None


def _centroid(mask: Image) -> Floats:
    moments = cv2.moments(mask)
    return np.array([moments[name] / moments["m00"] for name in ("m10", "m01")])


def rejoin_fingers(mask: Image, palm_radius_px: float) -> Image:
    """Keep the largest part, and bridge to it any finger that a ring or plaster cuts off."""
    least_area = 0.08 * palm_radius_px**2
    if (whole := _all_but_specks(mask, least_area)) is not None:
        return whole
    labels, parts = _parts(mask)
    if not parts:
        return mask
    largest = (labels == parts[0][0]).view(np.uint8)
    hand: Image = largest.copy()
    for label, area in parts[1:]:
        if area < least_area:
            break
        part = (labels == label).view(np.uint8)
        points = cv2.findNonZero(part).reshape(-1, 2)
        points = points - (center := points.mean(axis=0))
        spreads, axes = np.linalg.eigh(np.cov(points.T))
        inward = unit(_centroid(largest) - center)
        # A stub is too round to have a direction of its own.
        axis = axes[:, 1] * np.sign(axes[:, 1] @ inward) if spreads[1] > 2 * spreads[0] else inward
        width = np.ptp(points @ normal(axis))
        steps = (points @ axis).max() + np.arange(0.6 * palm_radius_px)
        ray = np.rint(center + steps[:, None] * axis).astype(int)
        ray = np.clip(ray, 0, np.array(mask.shape[::-1]) - 1)
        hits = np.flatnonzero(hand[ray[:, 1], ray[:, 0]])
        if len(hits) and width < 0.7 * palm_radius_px:
            hand |= part
            start = np.rint(ray[0] - axis * width / 2).astype(int)
            cv2.line(hand, start, ray[hits[0]], (1,), max(int(0.85 * width), 1))
    return hand


def groove_depth(values: Floats, palm_radius_px: float) -> Floats:
    """How far each pixel lies below its surroundings, where skin is 1. Fingers meet in grooves."""
    size = int(palm_radius_px / 5) | 1
    surroundings = cv2.morphologyEx(values, cv2.MORPH_CLOSE, np.ones((size, size), np.uint8))
    depth: Floats = 1 - values / np.clip(surroundings, 0.3, 1.1)
    return depth


def outline_of(mask: Image) -> Floats:
    """The outer contour, at steps of one pixel of arc whatever its direction."""
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    points = max(contours, key=len)[:, 0].astype(float)
    ring = points.take(np.arange(-2, len(points) + 2), axis=0, mode="wrap")
    points = cv2.blur(ring, (1, 5))[2:-2]
    arc = np.append(0, np.cumsum(np.hypot(*np.diff(points, axis=0).T)))
    steps = np.arange(arc[-1])
    return np.column_stack([np.interp(steps, arc, points[:, axis]) for axis in (0, 1)])
