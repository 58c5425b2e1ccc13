"""On simulated relief: this shows that the arithmetic holds, and nothing about real attacks."""

from itertools import permutations

import numpy as np
import pytest

from palmgate.errors import PalmgateError
from palmgate.recognition.model import train
from palmgate.recognition.pipeline import HandsInMemory
from palmgate.recognition.probe import Probe
from palmgate.service.kiosk.scanner import lit_hand, live_hand
from palmgate.vision.liveness import Exposures, fit_limits
from palmgate.vision.retry import RetryReason, UnusableError
from palmgate_hardware.sim.relief import Material
from support import ALICE, CAROL, exposures, frame, liveness_limits, placements

TONES = (0.0, 0.25, 0.5, 0.75, 1.0)
DAYLIGHTS = (0, 0.5, 1)


def refusal(taken):
    with pytest.raises(UnusableError) as refused:
        live_hand(taken, liveness_limits())
    return refused.value.reason


@pytest.mark.parametrize("tone", TONES)
def test_every_skin_passes_in_daylight_and_matches_an_enrollment_without_lamps(tone):
    enrolled = placements(ALICE, tone=tone)
    gallery = HandsInMemory({"alice": (train(enrolled), enrolled)}).gallery()
    for daylight in DAYLIGHTS:
        hand = live_hand(exposures(frame(ALICE, tone=tone), daylight=daylight), liveness_limits())
        assert gallery.identify(Probe(hand)).hand == "alice", daylight


def test_a_left_hand_passes_limits_that_were_set_with_right_ones():
    assert (
        live_hand(exposures(frame(CAROL, left_hand=True)), liveness_limits()).shape.side == "left"
    )


@pytest.mark.parametrize("material", [Material.PRINT, Material.CURLED_PRINT, Material.SCREEN])
@pytest.mark.parametrize("tone", [0.0, 1.0])
def test_a_picture_of_a_hand_is_refused(material, tone):
    for daylight in (0, 1):
        assert (
            refusal(exposures(frame(ALICE, tone=tone), material, daylight)) is RetryReason.NOT_LIVE
        )


@pytest.mark.parametrize("shift_px", [-6, -2, -1, 1, 2, 6])
def test_a_print_that_moves_between_frames_gains_no_relief(shift_px):
    still = exposures(frame(ALICE), Material.PRINT)
    moved = Exposures(still.ambient, still.left, np.roll(still.right, shift_px, axis=1))
    assert refusal(moved) in (RetryReason.NOT_LIVE, RetryReason.BLURRED)


def test_a_recording_fails_in_any_order_but_the_one_that_was_asked_for():
    live = exposures(frame(ALICE))
    for order in list(permutations((live.ambient, live.left, live.right)))[1:]:
        assert refusal(Exposures(*order))


def test_prints_cannot_set_the_limits():
    _, flat = lit_hand(exposures(frame(ALICE), Material.PRINT))
    with pytest.raises(PalmgateError, match="too little relief"):
        fit_limits([flat], [flat])
