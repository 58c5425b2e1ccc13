import cv2
import numpy as np

from palmgate_hardware.dimensions import RIG
from palmgate_hardware.sim.hands import PX_PER_MM, empty_platform


def test_the_simulator_shows_the_rigs_pegs_and_pad():
    blue = (empty_platform()[..., 0] > 100).astype(np.uint8)
    _, _, boxes, centers = cv2.connectedComponentsWithStats(blue)
    widths_mm = boxes[1:, cv2.CC_STAT_WIDTH] / PX_PER_MM
    order = np.lexsort((centers[1:, 0], widths_mm > 2 * RIG.pegs.diameter_mm))
    seen_mm = centers[1:][order] / PX_PER_MM * (1, -1)
    sensors_mm = np.array(RIG.sensors_mm)
    assert np.allclose(seen_mm - seen_mm[0], sensors_mm - sensors_mm[0], atol=0.5)
    diameters_mm = [RIG.pegs.diameter_mm] * len(RIG.pegs.places_mm) + [RIG.pad.diameter_mm]
    assert np.allclose(widths_mm[order], diameters_mm, atol=0.5)
