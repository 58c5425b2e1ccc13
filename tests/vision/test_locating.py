import cv2
import numpy as np
import pytest

from palmgate.recognition.pipeline import acquire
from palmgate.vision.retry import UnusableError
from palmgate_hardware.sim import defects
from palmgate_hardware.sim.hands import Scene, empty_platform, render
from support import ALICE, frame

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


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda image: empty_platform(), "no_hand"),
        (lambda image: np.full_like(image, 255), "no_hand"),
        (np.zeros_like, "dark"),
        (lambda image: image // 12, "dark"),
        (lambda image: cv2.multiply(image, (3, 3, 3, 0)), "glare"),
        (lambda image: defects.blur(image, 1.2), "blurred"),
        (lambda image: defects.haze(np.roll(image, (-70, 150), (0, 1)), 1), "blurred"),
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
        assert reason(cv2.resize(coarse, size[::-1])) in ("no_hand", "fingers", "cut_off", "dark")


def test_only_the_hand_is_kept_of_the_frame():
    hand = acquire(frame(ALICE))
    far_from_hand = cv2.dilate(hand.shape.mask, np.ones((31, 31), np.uint8)) == 0
    assert far_from_hand.mean() > 0.3
    assert not hand.image[far_from_hand].any()
