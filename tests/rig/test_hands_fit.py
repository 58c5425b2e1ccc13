"""The rig's dimensions, against hands from a child's to the largest adult's."""

import math

import cv2
import numpy as np
import pytest

from palmgate.recognition.pipeline import acquire
from palmgate.settings import Settings
from palmgate.vision.arrays import length
from palmgate.vision.hand import SPAN_PX
from palmgate.vision.side import Side
from palmgate_hardware.dimensions import RIG
from palmgate_hardware.sim.hands import ORIGIN_PX, PX_PER_MM, Scene, photograph
from palmgate_hardware.sim.relief import LAMP_DEGREES
from rig.hand_sizes import GENERATED_MM, LARGEST, SIZES, SMALLEST, place

DEFAULTS = Settings()
FRAME_PX = DEFAULTS.camera.width_px, DEFAULTS.camera.height_px
every_size = pytest.mark.parametrize("size", SIZES.values(), ids=SIZES)


def px_per_mm(height_mm):
    return FRAME_PX[0] / RIG.view_at(height_mm)[1]


def blur_mm(height_mm):
    """How wide a point on the skin is spread, with the lens focused at the view's height."""
    aperture_mm = RIG.camera.focal_length_mm / RIG.camera.f_number
    focused_mm = RIG.lens_height_mm - RIG.view.height_mm
    return aperture_mm * abs(height_mm - RIG.view.height_mm) / focused_mm


def test_the_view_is_what_the_cameras_maker_says_it_sees():
    distance_mm = RIG.lens_height_mm - RIG.view.height_mm
    degrees = 2 * math.degrees(math.atan(RIG.view.across_mm / 2 / distance_mm))
    assert degrees == pytest.approx(41, abs=0.5)  # Camera Module 3's vertical field of view
    assert RIG.view.along_mm / RIG.view.across_mm == pytest.approx(FRAME_PX[0] / FRAME_PX[1])
    assert distance_mm > RIG.camera.nearest_focus_mm


def test_the_camera_sees_nothing_but_the_platform():
    (across, along), (x, y) = RIG.view_at(0), RIG.view.center_mm
    assert abs(x) + across / 2 < RIG.platform.width_mm / 2
    assert along / 2 < y < RIG.platform.depth_mm - along / 2


def test_the_defaults_and_the_simulator_are_this_rigs():
    assert len(RIG.sensors_mm) == len(DEFAULTS.gpio.pegs)
    assert DEFAULTS.pegs.needed <= 3  # the pad, and the two pegs that every hand touches
    slope = RIG.lamps.from_middle_mm / (RIG.lamps.height_mm - RIG.view.height_mm)
    assert math.degrees(math.atan(slope)) == pytest.approx(LAMP_DEGREES, abs=1)


def test_a_left_hand_meets_the_same_rig_as_a_right_one():
    assert {(-x, y) for x, y in RIG.sensors_mm} == set(RIG.sensors_mm)
    assert RIG.view.center_mm[0] == 0


@every_size
def test_a_hand_lies_among_the_pegs_and_wholly_in_view(size):
    placement = place(size, RIG)
    assert placement
    seen_mm = np.array(RIG.view_at(max(size.palm_heights_mm)))
    assert (np.abs(placement.outline_mm - RIG.view.center_mm) < seen_mm / 2).all()
    assert np.abs(placement.outline_mm[:, 0]).max() < RIG.hood.opening_width_mm / 2


@pytest.mark.parametrize(("inner_mm", "size"), [(9, LARGEST), (70, SMALLEST)])
def test_pegs_that_are_too_close_or_too_far_apart_are_noticed(inner_mm, size):
    places = [(share * inner_mm, 200) for share in (-3, -1, 1, 3)]
    pegs = RIG.pegs.model_copy(update={"places_mm": places})
    assert place(size, RIG.model_copy(update={"pegs": pegs})) is None


@every_size
def test_a_palm_is_never_enlarged_nor_blurred_by_more_than_one_of_its_pixels(size):
    span_mm = size.breadth_mm / 2  # two fingers lie between the outer valleys
    for height_mm in size.palm_heights_mm:
        assert span_mm * px_per_mm(height_mm) >= SPAN_PX
        assert blur_mm(height_mm) <= span_mm / SPAN_PX


@pytest.mark.parametrize("side", Side)
@pytest.mark.parametrize("size", [SMALLEST, LARGEST], ids=["smallest", "largest"])
def test_the_door_reads_a_generated_hand_of_that_size_in_the_rigs_picture(size, side):
    height_mm = max(size.palm_heights_mm, key=blur_mm)
    scale = px_per_mm(height_mm)
    along, across = scale / PX_PER_MM * np.divide((size.length_mm, size.breadth_mm), GENERATED_MM)
    x, y = scale * (place(size, RIG).knuckles_mm - RIG.view.center_mm)
    turn = np.array([(0, -along), (across, 0)])  # the fingers point along the picture's long side
    shift = np.divide(FRAME_PX, 2) + np.array([y, x]) - turn @ ORIGIN_PX
    photo = photograph(3, 0, Scene(pegs=False))
    frame = cv2.warpAffine(
        photo, np.column_stack([turn, shift]), FRAME_PX, borderMode=cv2.BORDER_REPLICATE
    )
    frame = cv2.GaussianBlur(frame, (0, 0), scale * blur_mm(height_mm) / 4)  # a disc's deviation

    shape = acquire(frame if side is Side.RIGHT else cv2.flip(frame, 0)).shape

    assert shape.side is side
    span_mm = SPAN_PX * length(shape.to_frame[:2, 0]) / scale
    assert span_mm == pytest.approx(size.breadth_mm / 2, rel=0.2)
