from functools import cache

import numpy as np
import pytest

from palmgate.recognition import search
from palmgate.recognition.features.view import Skin, View
from palmgate.recognition.model import train
from palmgate.recognition.pipeline import HandsInMemory
from palmgate.recognition.probe import Probe
from palmgate.recognition.same_hand import same_hand
from palmgate.store.model_format import dump_model, load_model
from palmgate.vision.hand import PALM_TO_IMAGE, Hand
from spoiled import cut_apart
from support import ALICE, STRANGER, hand

MEMBERS = range(1, 7)
ENROLLING_CUTS = ((-20, 10), -8, 1.08), ((18, 12), 9, 0.92), ((0, -20), 0, 1)
FAR_OFF = ((30, -25), 14, 1.12), ((-34, 0), -18, 0.88), ((5, 28), 0, 1)


@cache
def gallery():
    def enrolled(seed):
        crops = [cut_apart(hand(seed, n), *cut) for n, cut in enumerate(ENROLLING_CUTS)]
        return train(crops), crops

    return HandsInMemory({str(seed): enrolled(seed) for seed in MEMBERS}).gallery()


@pytest.mark.parametrize("cut", FAR_OFF)
def test_a_palm_that_was_cut_far_off_is_found_and_a_strangers_is_not(cut):
    for seed in MEMBERS:
        probe = Probe(cut_apart(hand(seed), *cut))
        assert gallery().classifier(probe, []).scores(probe.view, [str(seed)]) < 1
        assert gallery().verify(probe, [str(seed)]).outcome == "accept"
        assert gallery().identify(probe).hand == str(seed)
        assert gallery().identify(probe, [str(seed)]).outcome == "reject"


def test_a_large_site_tries_the_likeliest_poses_first(monkeypatch):
    monkeypatch.setattr(search, "WIDE_COMPARISONS", 300 * len(MEMBERS))
    monkeypatch.setattr(search, "WIDE_LONGLIST", 1)
    for seed in MEMBERS:
        probe = Probe(cut_apart(hand(seed), (-18, 10), 6, 1.03))
        assert list(gallery().index.wide_shortlist(probe)) == [str(seed)]


def test_a_palm_that_lies_well_is_not_searched_for_widely():
    probe = Probe(cut_apart(hand(ALICE), (0, 0), 0, 1))
    assert gallery().identify(probe).hand == str(ALICE)
    assert "surround" not in vars(probe)


def test_registering_recovers_a_perspective_to_about_a_pixel():
    alice = hand(ALICE)
    tilt = np.array([(1.02, 0.14, 8), (-0.12, 1.06, -9), (0.0006, -0.0004, 1)])
    wanted = View(Skin(alice), PALM_TO_IMAGE @ tilt)
    prototypes = {channel.name: wanted.blocks(channel) for channel in wanted.channels}
    probe = Probe(alice)
    found = next(probe.registration("tilted", prototypes).views())
    points = np.array([(20, 20, 1), (108, 20, 1), (20, 108, 1), (108, 108, 1)]).T
    ours, theirs = ((pose @ points)[:2] / (pose @ points)[2] for pose in (found.pose, wanted.pose))
    assert np.hypot(*(ours - theirs)).max() < 2


def test_enrollment_tells_one_hand_from_another_however_they_were_cut():
    anchor = cut_apart(hand(ALICE, 0), (-15, 10), -8, 1.05)
    assert same_hand(cut_apart(hand(ALICE), (20, -15), 10, 0.95), anchor)
    assert not same_hand(cut_apart(hand(STRANGER), (20, -15), 10, 0.95), anchor)


def test_less_overlap_is_less_evidence():
    palm = cut_apart(hand(ALICE), (0, 0), 0, 1).image

    def score(rows):
        image = palm.copy()
        image[rows:] = 255
        return gallery().verify(Probe(Hand(image, None)), [str(ALICE)]).score

    assert score(128) > score(64) > score(32) > score(8)
    assert score(8) < 1


def test_a_stored_model_remembers_how_much_of_each_block_was_seen():
    model = gallery().source.model(str(ALICE))
    loaded = load_model(dump_model(model), model.entry)
    for name, prototype in model.prototypes.items():
        assert loaded.prototypes[name] == pytest.approx(prototype, abs=0.005)
    assert np.linalg.norm(loaded.prototypes["bare-skin"], axis=-1).min() < 0.8
