import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from palmgate.recognition.sohel import texture
from palmgate.recognition.sohel.fusion import FINGER_MATCHERS, PALM_MATCHERS, fuse
from palmgate.recognition.sohel.parts import PALM_PX, cut_parts
from palmgate.recognition.sohel.shape import icp, modified_hausdorff
from palmgate.vision.skeleton_locator import fit_circle, locate_by_skeletons
from palmgate.vision.skin import segment_skin
from palmgate_hardware.sim.hands import ORIGIN_PX, PEGS_MM, PX_PER_MM, Scene, render
from palmgate_hardware.sim.variations import turned
from support import ALICE, BOB, frame


def test_the_hausdorff_distance_equals_brute_force():
    rng = np.random.default_rng(0)
    first, seconds = rng.normal(size=(9, 2)), rng.normal(size=(5, 14, 2))
    tables = [cdist(first, second) for second in seconds]
    expected = [max(table.min(axis=0).mean(), table.min(axis=1).mean()) for table in tables]
    assert modified_hausdorff(first, seconds) == pytest.approx(expected)


@pytest.mark.parametrize(("degrees", "shift"), [(0, (0.2, 0)), (8, (0, 0)), (-6, (-0.15, 0.1))])
def test_icp_undoes_a_known_transform(degrees, shift):
    fixed = np.random.default_rng(1).uniform(-2, 2, (40, 2))
    moving = fixed @ cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2].T + shift
    assert icp(moving, fixed, rounds=20) == pytest.approx(fixed, abs=1e-9)


def test_ica_recovers_known_sources():
    rng = np.random.default_rng(2)
    sources = np.column_stack(
        [rng.uniform(-1, 1, 800), rng.laplace(size=800), rng.exponential(size=800)]
    )
    images = sources @ rng.normal(size=(3, 50))
    found = texture.fit_ica2(images, components=3).transform(images)
    assert (np.abs(np.corrcoef(sources.T, found.T)[:3, 3:]).max(axis=1) > 0.98).all()


def test_zigzag_is_the_order_that_jpeg_uses():
    assert texture.zigzag(3).tolist()[:7] == [
        [0, 0],
        [0, 1],
        [1, 0],
        [2, 0],
        [1, 1],
        [0, 2],
        [1, 2],
    ]


@pytest.mark.parametrize("features", [texture.dct_features, texture.line_features])
def test_a_line_shows_only_in_its_own_blocks(features):
    palm = np.full((PALM_PX, PALM_PX), 100.0)
    palm[32] = 60
    assert ((features(palm).reshape(10, 10) > 1e-6) == (np.arange(10) == 2)[:, None]).all()


def test_fusions_take_the_max_the_max_and_the_mean():
    rng = np.random.default_rng(3)
    raw = {name: rng.normal(size=(4, 10)) for name in FINGER_MATCHERS + PALM_MATCHERS}
    owners = np.arange(10) // 2
    fused = fuse(raw, owners)
    fingers = np.maximum(fused["finger shape"], fused["finger ICA"])
    palm = np.maximum.reduce([fused["palm DCT"], fused["palm lines"], fused["palm ICA"]])
    assert fused["fusion 3"] == pytest.approx((fingers + palm) / 2)
    rescaled = raw | {"finger shape": 100 * raw["finger shape"] - 7}
    assert fuse(rescaled, owners)["fusion 3"] == pytest.approx(fused["fusion 3"])


def test_the_skin_model_leaves_out_bright_pegs():
    x, y = (ORIGIN_PX + PEGS_MM * PX_PER_MM).astype(int)[3]
    mask = segment_skin(frame(ALICE))
    assert (mask[y, x], mask[450, 450]) == (0, 1)


@pytest.mark.parametrize(
    "scene", [Scene(), Scene(left_hand=True), Scene(tone=1, background_level=240)]
)
@pytest.mark.parametrize("seed", [ALICE, BOB])  # Bob wears a ring
def test_skeletons_find_the_tips_the_side_and_the_pose(seed, scene):
    picture = render(seed, 0, scene)
    located = locate_by_skeletons(picture.frame)
    marks = located.landmarks.moved(located.to_frame)
    assert np.linalg.norm(marks.tips - picture.tips, axis=1).max() < 12
    assert marks.side == ("left" if scene.left_hand else "right")
    assert located.pose[1] < -0.9


def test_a_circle_through_three_points():
    center, radius = fit_circle(np.array([(6.0, 2), (1, 7), (-2, -2)]))
    assert (*center, radius) == pytest.approx((1, 2, 5))


def test_parts_do_not_depend_on_the_pose_and_a_ring_does_not_cut_a_finger():
    upright, other = (cut_parts(locate_by_skeletons(turned(frame(BOB), d))) for d in (0, 90))
    assert modified_hausdorff(upright.contours, other.contours).max() < 0.02
    assert np.corrcoef(upright.palm.ravel(), other.palm.ravel())[0, 1] > 0.6
    assert (upright.fingers[3, 5:85, 20] > 0.4).all()
