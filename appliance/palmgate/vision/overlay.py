"""Draw what the locator found over its frame."""

import cv2
import numpy as np

from palmgate.vision.arrays import Floats, Image, transform
from palmgate.vision.hand import PALM_PX, PALM_TO_IMAGE, Shape

_GREEN, _BLUE, _YELLOW, _RED = (60, 200, 60), (255, 140, 0), (0, 210, 255), (40, 40, 230)


def draw_overlay(frame: Image, shape: Shape | None, caption: str) -> Image:
    overlay, pen = frame.copy(), max(round(max(frame.shape) / 500), 1)
    if shape:

        def pixels(points: Floats) -> Floats:
            return np.rint(transform(shape.to_frame, points)).astype(np.int32)

        contours, _ = cv2.findContours(shape.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        cv2.polylines(overlay, [pixels(contour[:, 0]) for contour in contours], True, _GREEN, pen)
        square = transform(PALM_TO_IMAGE, PALM_PX * np.array([(0, 0), (1, 0), (1, 1), (0, 1)]))
        cv2.polylines(overlay, [pixels(square)], True, _BLUE, pen)
        for points, color in ((shape.landmarks.tips, _RED), (shape.landmarks.valleys, _YELLOW)):
            for point in pixels(points):
                cv2.circle(overlay, point, 4 * pen, color, cv2.FILLED)
    cv2.putText(overlay, caption, (8 * pen, 28 * pen), cv2.FONT_HERSHEY_SIMPLEX, pen, _RED, pen)
    return overlay
