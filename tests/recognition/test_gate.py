from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import mahalanobis

from palmgate.recognition.geometry import GATE_LIMIT, PALM_ROWS, POOLED_SD, Gate, measure
from palmgate.recognition.pipeline import acquire
from palmgate.vision.hand import ORIGIN
from support import ALICE, frame, hand

SIZES = np.linspace(20, 150, 11)
PART = np.arange(11) // 3  # the three fingers, then the palm


def test_the_gate_is_a_mahalanobis_distance_that_ignores_the_cameras_scale():
    *samples, probe = SIZES * np.exp(np.random.default_rng(2).normal(0, POOLED_SD, (4, 11)))
    probe[PART == 0] *= 2  # so that this is the part that is left out
    gate, rest = Gate.fit(np.array(samples)), PART != 0
    best = min(
        mahalanobis(np.log(probe[rest]) - scale, gate.mean[rest], np.diag(1 / gate.variance[rest]))
        for scale in np.linspace(-0.2, 0.2, 4001)
    )
    assert gate.distance(probe) == pytest.approx(best / np.sqrt(rest.sum()), rel=1e-3)
    assert gate.distance(1.7 * probe) == pytest.approx(gate.distance(probe))


def test_the_gate_forgives_one_odd_finger_but_not_two():
    gate = Gate.fit(np.array([SIZES] * 3))
    assert gate.distance(SIZES * np.where(PART == 1, 1.4, 1)) < 0.01
    assert gate.distance(SIZES * np.where(PART < 2, 1.4, 1)) > GATE_LIMIT


def test_identical_samples_do_not_close_the_gate():
    probe = SIZES * np.exp(POOLED_SD * (-1) ** np.arange(11))
    assert Gate.fit(np.array([SIZES] * 3)).distance(probe) < 1.2


def test_what_either_side_did_not_show_counts_for_nothing():
    odd, hidden = SIZES * np.where(PART < 2, 1.4, 1), np.where(PART < 2, np.nan, SIZES)
    assert Gate.fit(np.array([odd] * 3)).distance(hidden) < 0.05
    assert Gate.fit(np.array([hidden] * 3)).distance(odd) < 0.05
    assert Gate.fit(np.full((3, 11), np.nan)).distance(odd) < 0.05
    assert Gate.fit(np.array([odd] * 3)).distance(np.full(11, np.nan)) < 0.05


def test_placements_that_show_different_parts_at_different_scales_make_one_gate():
    samples = [np.where(part == PART, np.nan, SIZES * (1 + part / 20)) for part in range(3)]
    assert Gate.fit(np.array(samples)).distance(SIZES) < 0.5


def test_only_what_is_visible_is_measured():
    whole = measure(hand(ALICE).shape)
    assert np.isfinite(whole).all()
    tips_out_of_frame = measure(acquire(frame(ALICE)[200:]).shape)
    assert np.isnan(tips_out_of_frame[PART < 3]).all()
    assert tips_out_of_frame[PART == 3] == pytest.approx(whole[PART == 3], rel=0.04)
    assert np.isnan(measure(hand(ALICE, missing_digit=2).shape)[PART == 1]).all()


@pytest.mark.parametrize(
    ("edge", "width"),
    [([0, 0, 2, 2, 4, 4, 6, 6, 8], 164), ([0, 8, 2, 12, 6, 0, 12, 2, 0], np.nan)],
    ids=["slanted", "ragged"],
)
def test_a_slanted_edge_is_measured_and_a_ragged_one_is_not(edge, width):
    shape, middle = hand(ALICE).shape, int(ORIGIN[0])
    mask = np.zeros_like(shape.mask)
    for row, further in enumerate(edge, PALM_ROWS[-1]):
        mask[row, middle - 80 - further : middle + 80] = 1
    assert measure(replace(shape, mask=mask))[-1] == pytest.approx(width, nan_ok=True)
