from itertools import product

import numpy as np
import pytest

from palmgate.recognition.han import classifier
from palmgate.recognition.han.features import HanSample
from palmgate.recognition.scoring.pbf import all_pbfs, best_pbf, integrate
from palmgate.vision.arrays import length, transform
from palmgate.vision.wavelet_locator import edge_between, find_han_landmarks
from palmgate_hardware.sim.anatomy import anatomy
from palmgate_hardware.sim.hands import PX_PER_MM
from support import ALICE, hand

CORNERS = np.array(list(product((0, 1), repeat=4)))


def monotone_truth_tables():
    tables = (np.arange(2**16)[:, None] >> np.arange(16)) & 1
    below, above = np.nonzero((CORNERS[:, None] <= CORNERS).all(axis=-1))
    return tables[(tables[:, below] <= tables[:, above]).all(axis=1)]


def test_the_pbfs_are_all_monotone_functions_but_the_constants():
    tables = {tuple(table) for table in monotone_truth_tables()}
    assert len(tables) == 168
    ours = [tuple(integrate(pbf, dict(enumerate(CORNERS.T)))) for pbf in all_pbfs(range(4))]
    assert sorted(ours) == sorted(tables - {(0,) * 16, (1,) * 16})


@pytest.mark.parametrize("seed", range(5))
def test_the_optimal_pbf_is_the_one_that_brute_force_finds(seed):
    genuine = np.arange(30) < 15
    levels = np.random.default_rng(seed).integers(0, 800, (4, 30)) + 199 * genuine
    corners = np.tensordot([8, 4, 2, 1], levels[..., None] >= np.arange(1, 1000), 1)
    least = min(
        (table[corners] != genuine[:, None]).sum() for table in monotone_truth_tables()[1:-1]
    )
    scores = dict(enumerate(levels))
    output = integrate(best_pbf(all_pbfs(range(4)), scores, genuine, (0, 999)), scores)
    assert np.abs(999 * genuine - output).sum() == least


@pytest.mark.parametrize("edge_px", [20, 33, 47])
def test_a_zero_crossing_falls_on_a_known_edge(edge_px):
    image = np.tile(1 / (1 + np.exp(np.arange(80, dtype=np.float32) - edge_px)), (9, 1))
    assert edge_between(image, np.array([5.0, 4]), np.array([70.0, 4])) == pytest.approx(
        (edge_px, 4), abs=0.3
    )


@pytest.mark.parametrize("scene", [{}, {"background_level": 240, "tone": 1}])
def test_axes_end_at_the_fingertips_and_the_region_is_a_square_on_the_palm(scene):
    located = hand(ALICE, **scene)
    marks = find_han_landmarks(located)
    assert np.abs(marks.tips - located.shape.landmarks.tips[1:4]).max() < 3
    top, side = marks.region[:2, :2].T
    assert length(top) == pytest.approx(1.2 * length(marks.bases[2] - marks.bases[0]))
    assert (length(side), top @ side) == pytest.approx((length(top), 0), abs=1e-6)
    x, y = transform(marks.region, CORNERS[:4, 2:]).astype(int).T
    assert located.shape.mask[y, x].all()


def test_features_are_in_the_frames_pixels():
    sample = HanSample.of(hand(ALICE))
    assert (sample.geometry.shape, sample.vectors().shape) == ((11,), (4, 500))
    for finger, digit in enumerate(anatomy(ALICE).digits[1:4]):
        upper_mm, lower_mm = sample.geometry[3 * finger : 3 * finger + 2] / PX_PER_MM
        assert digit.tip_width_mm - 1 < upper_mm < lower_mm < digit.base_width_mm + 1


def test_the_coarse_distance_counts_standard_deviations():
    samples = np.array([[-1.0] * 11, [0] * 11, [1] * 11])
    assert classifier.coarse_distances([samples], np.full((1, 11), 3.0)) == pytest.approx(3)


def test_training_moves_both_centers_and_lowers_the_cost():
    rng = np.random.default_rng(0)
    own, others = rng.normal(1, 0.3, (60, 4, 5)), rng.normal(0, 1, (60, 4, 5))
    means = np.array([own.mean(axis=0), others.mean(axis=0)])
    centers = classifier.train_centers(own, others)

    def cost(centers):
        margins = np.hstack(
            [classifier.scale_scores(centers, own), -classifier.scale_scores(centers, others)]
        )
        return np.mean(1 / (1 + np.exp(margins)))

    assert (np.abs(centers - means).max(axis=(1, 2)) > 0.01).all()
    assert cost(centers) < cost(means)
