import numpy as np
import pytest

from palmgate.vision.locator import shows_hand
from palmgate.vision.presence import BACKGROUND_AFTER_S, Presence, Sight, is_same_view, thumbnail
from palmgate_hardware.sim.hands import Scene, empty_platform
from palmgate_hardware.sim.variations import exposed
from support import ALICE, frame

EMPTY, BUSY, AT_REST = Sight.EMPTY, Sight.BUSY, Sight.HAND_AT_REST


def small(picture):
    return thumbnail(picture[::8, ::8, 1])


def sights(pictures, step_s=0.5):
    presence = Presence(still_s=0.8)
    return [
        presence.update(small(picture), step * step_s, lambda picture=picture: shows_hand(picture))
        for step, picture in enumerate(pictures)
    ]


@pytest.mark.parametrize("tone", [0.0, 1.0])
def test_a_hand_is_seen_once_it_rests(tone):
    empty, coming, placed = empty_platform(), frame(ALICE, 0, tone=tone), frame(ALICE, tone=tone)
    seen = sights([empty, coming, placed, placed, placed, empty])
    assert seen == [EMPTY, BUSY, BUSY, BUSY, AT_REST, EMPTY]


def test_a_change_of_light_is_no_hand():
    bright = empty_platform(Scene(background_level=60))
    assert sights([empty_platform(), *[bright] * 4]) == [EMPTY, BUSY, BUSY, EMPTY, EMPTY]


def test_a_hand_that_was_left_lying_is_seen_again_after_a_lift():
    empty, hand = empty_platform(), frame(ALICE)
    seen = sights([empty, hand, hand, hand, empty, hand, hand], BACKGROUND_AFTER_S * 0.6)
    assert seen == [EMPTY, BUSY, AT_REST, EMPTY, EMPTY, BUSY, AT_REST]


def test_a_view_is_the_same_in_other_light_but_not_once_the_camera_has_moved():
    empty = empty_platform()
    assert all(is_same_view(small(exposed(empty, stops)), small(empty)) for stops in (-1, 0, 1))
    assert not is_same_view(small(np.roll(empty, 24, axis=1)), small(empty))
    assert not is_same_view(small(empty[::-1, ::-1]), small(empty))
