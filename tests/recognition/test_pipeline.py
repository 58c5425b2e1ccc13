from functools import cache

import cv2
import numpy as np
import pytest

from palmgate.recognition.marks import camera_marks
from palmgate.recognition.model import train
from palmgate.recognition.pipeline import GATED_SCORE, HandsInMemory, acquire
from palmgate.recognition.placements import EnrollmentError, check_placements
from palmgate.recognition.probe import Probe
from palmgate.vision.hand import PALM_AREA, Hand
from palmgate_hardware.sim.defects import smear
from support import ALICE, BOB, STRANGER, frame, hand, placements

MEMBERS = range(1, 21)  # more than a shortlist or the NO set holds


@cache
def enrolled(seed):
    return train(placements(seed)), placements(seed)


def gallery_of(*seeds):
    return HandsInMemory({str(seed): enrolled(seed) for seed in seeds}).gallery()


def test_members_are_found_and_strangers_are_not():
    gallery = gallery_of(*MEMBERS)
    for seed in MEMBERS:
        probe = Probe(hand(seed))
        assert gallery.identify(probe).hand == str(seed)
        assert gallery.verify(probe, [str(seed)]).outcome == "accept"
        assert gallery.verify(probe, [str(seed % 20 + 1)]).outcome == "reject"
        assert gallery.identify(probe, without=[str(seed)]).outcome == "reject"


def test_a_search_finds_whatever_a_claim_would():
    gallery, outcomes = gallery_of(*MEMBERS), set()
    for rows in range(0, 129, 16):  # from a stranger's palm to the owner's
        image = hand(ALICE).image.copy()
        image[PALM_AREA][rows:] = hand(STRANGER).palm[rows:]
        probe = Probe(Hand(image, hand(ALICE).shape))
        outcomes.add(claimed := gallery.verify(probe, [str(ALICE)]).hand)
        assert gallery.identify(probe).hand == claimed
    assert outcomes == {None, str(ALICE)}


def test_the_first_person_enrolled_is_safe_alone():
    gallery = gallery_of(ALICE)
    scores = [gallery.fits(Probe(hand(seed)), ["1"], [], gate=False)[0].score for seed in MEMBERS]
    assert scores[0] > 2
    assert max(scores[1:]) < 0.8


def test_the_gate_stops_another_shape_and_the_other_side():
    gallery = gallery_of(ALICE)
    assert gallery.verify(Probe(hand(BOB)), ["1"]).reason == "palmprint"
    stubby = acquire(cv2.resize(frame(ALICE), None, fx=1.3, fy=0.8))
    assert gallery.verify(Probe(stubby), ["1"]).reason == "geometry"
    mirrored = gallery.identify(Probe(hand(ALICE, left_hand=True)))
    assert (mirrored.reason, mirrored.score < GATED_SCORE) == ("geometry", True)


def test_an_empty_site_rejects():
    assert gallery_of().identify(Probe(hand(ALICE))).reason == "not_enrolled"


def test_a_hand_that_fits_two_people_names_neither():
    twice = HandsInMemory({"a": enrolled(ALICE), "b": enrolled(ALICE)}).gallery()
    decision = twice.identify(Probe(hand(ALICE)))
    assert decision.outcome != "accept"
    assert decision.hand is None


def test_training_is_repeatable_and_widens_the_margin():
    model, samples = enrolled(ALICE)
    again = train(samples)
    assert again.rule == model.rule
    probes = [Probe(hand(ALICE, placement)).view for placement in range(10, 14)]
    for channel in probes[0].channels[:3]:
        prototype = model.prototypes[channel.name]
        assert np.array_equal(again.prototypes[channel.name], prototype)
        untrained = [channel.blocks(sample.patches()) for sample in samples]
        both = np.array([prototype, *untrained])
        trained, *single = np.mean([each.windows(channel).similarity(both) for each in probes], 0)
        assert trained > np.mean(single)


def smeared(seed, placement, shift_px=0):
    return acquire(smear(np.roll(frame(seed, placement), shift_px, axis=1), 1.6))


def test_a_smear_that_makes_strangers_match_opens_for_none_of_them(monkeypatch):
    # A hand that hardly moved between photos, so that enrollment could not see the smear.
    samples = [smeared(ALICE, 0, shift_px) for shift_px in (0, 1, 2)]
    gallery = HandsInMemory({"alice": (train(samples), samples)}).gallery()
    strangers = [Probe(smeared(seed, 10)) for seed in MEMBERS[1:]]
    decisions = [gallery.identify(probe) for probe in strangers]
    assert {decision.outcome for decision in decisions} == {"reject", "retry"}
    assert "dirty_camera" in {decision.reason for decision in decisions}
    monkeypatch.setattr(camera_marks, "CHANCE_SIMILARITY", 1)
    assert "accept" in {gallery.identify(probe).outcome for probe in strangers}


def test_a_hand_laid_exactly_as_at_enrollment_is_not_taken_for_a_smear():
    assert gallery_of(ALICE).identify(Probe(hand(ALICE, 0))).outcome == "accept"


def test_a_dirty_camera_shows_between_placements_and_a_clean_one_does_not():
    shifts = (-25, 0, 25)
    assert camera_marks.camera_is_dirty([smeared(ALICE, 0, shift) for shift in shifts])
    clean = [acquire(np.roll(frame(ALICE, 0), shift, axis=1)) for shift in shifts]
    assert not camera_marks.camera_is_dirty(clean)


def resaved(image):
    return cv2.imdecode(cv2.imencode(".jpg", image)[1], cv2.IMREAD_COLOR)


@pytest.mark.parametrize(
    "copy",
    [
        np.copy,
        resaved,
        lambda image: cv2.rotate(image, cv2.ROTATE_180),
        lambda image: cv2.resize(image, None, fx=1.5, fy=1.5, interpolation=cv2.INTER_CUBIC),
        lambda image: cv2.convertScaleAbs(image, alpha=0.9),
    ],
)
def test_one_photo_cannot_count_twice(copy):
    with pytest.raises(EnrollmentError, match="c is the same photo as a"):
        check_placements([*placements(ALICE, 2), acquire(copy(frame(ALICE, 0)))], "abc")


@pytest.mark.parametrize("odd", [(BOB, {}), (ALICE, {"left_hand": True})])
def test_photos_of_two_hands_are_refused(odd):
    with pytest.raises(EnrollmentError, match="does not show the same hand"):
        check_placements([*placements(ALICE, 2), hand(odd[0], **odd[1])], "abc")


def test_two_pairs_are_not_one_hand():
    with pytest.raises(EnrollmentError, match="does not show the same hand"):
        check_placements(placements(ALICE, 2) + placements(BOB, 2), "abcd")
