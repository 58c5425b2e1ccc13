from itertools import product

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from palmgate.recognition.features.blocks import Layout
from palmgate.recognition.features.channels import BARE_SKIN, PALM_CHANNELS, channels_for
from palmgate.recognition.features.line_field import line_field
from palmgate.recognition.features.profiles import SCALES, profiles
from palmgate.recognition.scoring import rules
from palmgate.recognition.scoring.generated_palms import generated_palms
from palmgate.recognition.scoring.glvq import relative_distance, sato_gains
from palmgate.recognition.scoring.pbf import LEVELS, best_pbf, integrate, level_summed_error
from support import ALICE, hand


def test_satos_rule_follows_the_numeric_gradient():
    sample, *centers = np.random.default_rng(0).normal(size=(3, 6))

    def distances(centers):
        return [np.sum((sample - center) ** 2) for center in centers]

    def cost(centers):
        return 1 / (1 + np.exp(-relative_distance(*distances(centers))))

    pull, push = sato_gains(*distances(centers))
    nudges = 1e-6 * np.eye(12).reshape(12, 2, 6)
    gradient = [(cost(centers + nudge) - cost(centers - nudge)) / 2e-6 for nudge in nudges]
    steps = np.concatenate([pull * (sample - centers[0]), -push * (sample - centers[1])])
    assert 4 * steps == pytest.approx(-np.array(gradient), abs=1e-7)


PBFS = st.lists(st.sets(st.integers(0, 3), min_size=1).map(tuple), min_size=1, max_size=4)


@given(PBFS, st.integers(0, 1000))
def test_the_level_summed_error_equals_counting_every_level(pbf, seed):
    levels = np.random.default_rng(seed).integers(0, LEVELS, (4, 8))
    genuine = np.arange(8) < 4
    wrong = 0
    for level in range(1, LEVELS):
        accepts = np.any([(levels[list(term)] >= level).all(axis=0) for term in pbf], axis=0)
        wrong += (accepts != genuine).sum()
    error = level_summed_error(pbf, dict(enumerate(levels)), genuine, (0, LEVELS - 1))
    assert error == pytest.approx(wrong / 8)


def test_the_learned_pbf_uses_the_channel_that_tells_hands_apart():
    scores = {"good": np.array([0.9, 0.8, 0.1, 0.2]), "noise": np.array([0.3, 0.9, 0.8, 0.4])}
    family = [(("noise",),), (("good", "noise"),), (("good",),), (("good",), ("noise",))]
    assert best_pbf(family, scores, np.arange(4) < 2, (0, 1)) == (("good",),)


def test_every_rule_accepts_a_clear_palm_and_nothing_without_a_palm():
    channels = channels_for(hand(ALICE).patches())
    for rule in rules.family(channels):
        for palm, rest, accepted in ((0.1, -1.0, True), (0.03, 1.0, False)):
            margins = {c.name: np.array(palm if c in PALM_CHANNELS else rest) for c in channels}
            assert (integrate(rule, rules.demand_scores(rule, margins)) >= 1) == accepted


def test_no_rule_accepts_without_bare_skin():
    channels = channels_for(hand(ALICE).patches())
    margins = {each.name: np.array(0.03 if each is BARE_SKIN else 1.0) for each in channels}
    assert rules.rule_score(rules.envelope(channels), margins) < rules.ACCEPT_SCORE


def test_half_a_palm_is_as_similar_but_weighs_less():
    field = np.random.default_rng(0).normal(size=(1, 40, 40, 6))
    half = field * (np.arange(40) < 20)[:, None]
    layout = Layout(grid=(4, 4), block=(10, 10), shift=(2, 2), slip=(0, 0))
    for probe, enrolled in ((half, field), (field, half)):
        similarity, weight = layout.windows(probe).compare(layout.blocks(enrolled)[None])
        assert (similarity[0], weight[0]) == pytest.approx((1, 0.5**0.5), abs=0.03)
    similarity, weight = layout.windows(half).compare(layout.blocks(0 * field)[None])
    assert (similarity[0], weight[0]) == pytest.approx((0, 0), abs=0.01)


@pytest.mark.parametrize("hands", [1, 100, 300, 10_000])
def test_a_search_stays_under_its_ceiling_at_any_size(hands):
    extra = rules.search_threshold(hands) - rules.ACCEPT_SCORE
    assert extra >= 0
    assert hands * 1e-6 * np.exp(-extra / rules.TAIL_SCALE) <= 1.001e-4


def test_block_matching_equals_trying_every_shift_and_slip():
    layout = Layout(grid=(2, 2), block=(3, 3), shift=(2, 2), slip=(1, 1))
    probe, enrolled = np.random.default_rng(1).normal(size=(2, 1, 12, 12, 2))

    def cosine(row, column, down, right):
        ours = enrolled[0, row : row + 3, column : column + 3].ravel()
        theirs = probe[0, row + down : row + down + 3, column + right : column + right + 3].ravel()
        return ours @ theirs / np.linalg.norm(ours) / np.linalg.norm(theirs)

    slips = list(product((-1, 0, 1), repeat=2))
    expected = max(
        np.mean(
            [
                max(cosine(*at, y + dy, x + dx) for dy, dx in slips)
                for at in product((3, 6), repeat=2)
            ]
        )
        for y, x in product(range(-2, 3), repeat=2)
    )
    windows, prototype = layout.windows(probe), layout.blocks(enrolled)
    assert windows.similarity(prototype[None])[0] == pytest.approx(expected, abs=1e-5)
    assert (windows.aligned(prototype) * prototype).sum(-1).mean() == pytest.approx(
        expected, abs=1e-5
    )


def test_a_line_field_points_along_a_dark_line_at_any_exposure():
    patch = np.random.default_rng(0).normal(200, 2, (60, 60))
    cv2.line(patch, (0, 31), (59, 31), 150, 1)
    bright, dim = line_field(patch, 6.0), line_field(patch / 2, 6.0)
    assert (bright[10].argmax(axis=-1) == 3).all()
    assert np.abs(bright - dim).max() < 0.02


def test_profiles_are_ten_lines_of_fifty_that_get_smoother_with_scale():
    signals = [profiles(hand(ALICE).patches(), scale) for scale in SCALES]
    assert {each.shape for each in signals} == {(10, 50)}
    roughness = [np.square(np.diff(each, 2)).mean() for each in signals]
    assert roughness[3] < roughness[2] / 2 < roughness[0] / 4


def test_the_generated_no_palms_are_frozen():
    spreads = [palm.palm.std() for palm in generated_palms()[::3]]
    assert spreads == pytest.approx([7.757, 6.57, 5.978, 5.264], abs=0.01)
