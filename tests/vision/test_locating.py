import cv2
import numpy as np
import pytest

from palmgate.recognition.pipeline import acquire
from palmgate.vision.arrays import transform
from palmgate.vision.locator import locate
from palmgate.vision.retry import UnusableError
from palmgate_hardware.sim import defects, variations
from palmgate_hardware.sim.hands import Scene, empty_platform, render
from support import ALICE, frame, hand

SCENES = {
    "pegs": Scene(),
    "left": Scene(left_hand=True),
    "dark skin on black": Scene(tone=1),
    "dark skin on white": Scene(tone=1, background_level=240, pegs=False),
    "pale skin on white": Scene(tone=0, background_level=250),
}


def found(image):
    shape = acquire(image).shape
    return shape.side, shape.landmarks.moved(shape.to_frame).tips


def reason(image):
    with pytest.raises(UnusableError) as caught:
        acquire(image)
    return caught.value.reason


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("scene", SCENES.values(), ids=SCENES)
def test_tips_and_side_are_where_the_generator_put_them(scene, grey):
    for seed in range(5):  # 0, 2 and 4 wear a ring
        picture = render(seed, 0, scene)
        image = picture.frame
        if grey:
            image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        side, tips = found(image)
        assert side == ("left" if scene.left_hand else "right")
        assert np.linalg.norm(tips - picture.tips, axis=1).max() < 9


@pytest.mark.parametrize("degrees", [20, 90, 135, 180, 250])
@pytest.mark.parametrize("scale", [0.7, 1.3])
def test_any_rotation_and_size_is_located(degrees, scale):
    picture = render(ALICE)
    turn = cv2.getRotationMatrix2D((480, 360), degrees, scale)
    turn[:, 2] += (220, 340)
    side, tips = found(cv2.warpAffine(picture.frame, turn, (1400, 1400), borderValue=(28,) * 3))
    assert side == "right"
    assert np.linalg.norm(tips - cv2.transform(picture.tips[None], turn)[0], axis=1).max() < 10


def on_clutter(image):
    rng = np.random.default_rng(0)
    patches = rng.integers(0, 256, (9, 12, 3), np.uint8)
    clutter = cv2.resize(patches, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    return np.where(image[..., 2:] > 50, image, clutter)


def floured(image):
    blotches = np.random.default_rng(0).uniform(0.2, 0.9, (30, 40)).astype(np.float32)
    flour = cv2.resize(blotches, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    flour *= cv2.GaussianBlur(cv2.circle(np.zeros_like(flour), (450, 470), 115, 1, -1), (0, 0), 5)
    return cv2.blendLinear(np.full_like(image, 235), image, flour, 1 - flour)


def palm_corners(shape):
    return transform(shape.to_frame, np.array([(176, 260), (304, 260), (176, 388), (304, 388)]))


HARD = {
    "fingers out of frame": lambda: variations.shifted(frame(ALICE), (0, -270)),
    "wrist out of frame": lambda: frame(ALICE)[:490],
    "closed fingers": lambda: frame(ALICE, spread=0, pegs=False),
    "no middle finger": lambda: frame(ALICE, missing_digit=2),
    "no little finger": lambda: frame(ALICE, missing_digit=4),
    "clutter": lambda: on_clutter(frame(ALICE)),
    "dim and grey": lambda: variations.grey(frame(ALICE)) // 4 + 20,
}


@pytest.mark.parametrize("name", HARD)
def test_a_palm_in_view_is_enough(name):
    shape = acquire(HARD[name]()).shape
    expected = palm_corners(hand(ALICE).shape) - (0, 270 * (name == "fingers out of frame"))
    assert (shape.side, shape.shows_back) == ("right", False)
    # A sixth of the palm's side, which registration makes up for.
    assert np.linalg.norm(palm_corners(shape) - expected, axis=1).mean() < 30


def test_the_mask_leaves_out_what_the_camera_did_not_see():
    cut_off = acquire(frame(ALICE)[:490])
    rows, columns = np.nonzero(cut_off.shape.mask)
    assert transform(cut_off.shape.to_frame, np.column_stack([columns, rows]))[:, 1].max() < 492
    assert 0.6 < cut_off.palm_mask.mean() < 0.9
    assert hand(ALICE).palm_mask.mean() > 0.98


def test_the_palm_is_cut_where_stored_hands_have_it():
    """These valleys are those that release 0.1.0 found, and stored its hands by."""
    shape = locate(frame(ALICE)).shape
    valleys = shape.landmarks.moved(shape.to_frame).valleys[1:]
    stored = [(517.7, 327.5), (450.2, 323.7), (380.0, 339.7)]
    assert np.linalg.norm(valleys - stored, axis=1).max() < 4


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda image: empty_platform(), "no_hand"),
        (lambda image: np.full_like(image, 255), "no_hand"),
        (np.zeros_like, "dark"),
        (lambda image: image // 12, "dark"),
        (lambda image: cv2.multiply(image, (3, 3, 3, 0)), "glare"),
        (lambda image: defects.blur(image, 1.2), "blurred"),
        (lambda image: defects.haze(np.roll(image, (-70, 150), (0, 1)), 1), "dusty"),
        (floured, "dusty"),
        (defects.glove, "covered"),
        (lambda image: image[:420], "cut_off"),
        (lambda image: cv2.resize(image, None, fx=0.35, fy=0.35), "too_small"),
    ],
)
def test_an_unusable_frame_says_why(spoil, expected):
    assert reason(spoil(frame(ALICE))) == expected


@pytest.mark.parametrize("size", [(1, 1), (2, 900), (900, 3), (40, 40), (480, 640)])
def test_noise_and_blots_of_any_size_are_no_hand(size):
    rng = np.random.default_rng(0)
    for grain in (1, 4, 20, 60, 150):
        coarse = rng.integers(0, 256, (size[0] // grain + 1, size[1] // grain + 1, 3), np.uint8)
        assert reason(cv2.resize(coarse, size[::-1])) in ("no_hand", "dark")


def test_only_the_hand_is_kept_of_the_frame():
    far_from_hand = cv2.dilate(hand(ALICE).shape.mask, np.ones((31, 31), np.uint8)) == 0
    assert far_from_hand.mean() > 0.3
    assert not hand(ALICE).image[far_from_hand].any()
