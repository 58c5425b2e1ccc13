"""Han's coarse gate (Eq. 1), and his fine check: PCA, two-center GLVQ and the optimal PBF."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA

from palmgate.recognition.features.profiles import SCALES
from palmgate.recognition.geometry import shrunk_variance
from palmgate.recognition.scoring.glvq import relative_distance, sato_gains
from palmgate.recognition.scoring.pbf import Pbf, all_pbfs, best_pbf, integrate
from palmgate.vision.arrays import Floats

COARSE_LIMIT = 4.0
COMPONENTS = 50
OTHER_PEOPLE = 20  # his N, which is also the number of bootstrap copies
LEARNING_RATE = 0.001  # his; in units of the mean squared distance, since Eq. 3 has none
EPOCHS = 5
ACCEPT_SCORE = 0.0
_PBFS = all_pbfs(SCALES)


def coarse_distances(enrolled: Sequence[Floats], probes: Floats) -> Floats:
    """Eq. 1 as a root mean square, for each probe and each person's samples."""
    pooled = np.mean([samples.var(axis=0, ddof=1) for samples in enrolled], axis=0) + 1e-9
    means = np.array([samples.mean(axis=0) for samples in enrolled])
    variances = np.array([shrunk_variance(samples, pooled) for samples in enrolled])
    distances: Floats = np.sqrt(np.mean((probes[:, None] - means) ** 2 / variances, axis=-1))
    return distances


class Eigenspaces:
    """One for each scale. Vectors have the shape (samples, scales, length)."""

    def __init__(self, vectors: Floats) -> None:
        count = min(COMPONENTS, len(vectors))
        self._pcas = [PCA(count, svd_solver="full").fit(vectors[:, scale]) for scale in SCALES]

    def project(self, vectors: Floats) -> Floats:
        return np.stack([pca.transform(vectors[:, s]) for s, pca in enumerate(self._pcas)], axis=1)


@dataclass(frozen=True)
class FineModel:
    centers: Floats  # (YES and NO, scales, components)
    pbf: Pbf[int]

    @classmethod
    def train(cls, own: Floats, others: Floats) -> "FineModel":
        centers = train_centers(own, others)
        scores = scale_scores(centers, np.concatenate([own, others]))
        genuine = np.arange(len(own) + len(others)) < len(own)
        return cls(centers, best_pbf(_PBFS, dict(enumerate(scores)), genuine, (-1, 1)))

    def scores(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Integrated, and for each scale."""
        by_scale = scale_scores(self.centers, vectors)
        return integrate(self.pbf, dict(enumerate(by_scale))), by_scale


def train_centers(own: Floats, others: Floats) -> Floats:
    """Sato's rule on both classes in turn: each sample pulls its center and pushes the other."""
    classes = own, others
    centers = np.array([samples.mean(axis=0) for samples in classes], float)
    rate = 4 * LEARNING_RATE * _distances(centers, np.concatenate(classes)).mean(axis=(0, 1))
    for turn in range(EPOCHS * max(map(len, classes))):
        for right, samples in enumerate(classes):
            offsets = samples[turn % len(samples)] - centers
            distances = (offsets**2).sum(axis=-1)
            pull, push = sato_gains(distances[right], distances[1 - right])
            centers[right] += (rate * pull)[:, None] * offsets[right]
            centers[1 - right] -= (rate * push)[:, None] * offsets[1 - right]
    return centers


def scale_scores(centers: Floats, vectors: Floats) -> Floats:
    """Shape (scales, samples): Eq. 3, negated so that higher is more alike."""
    yes, no = _distances(centers, vectors)
    scores: Floats = -relative_distance(yes, no).T
    return scores


def _distances(centers: Floats, vectors: Floats) -> Floats:
    distances: Floats = ((vectors - centers[:, None]) ** 2).sum(axis=-1)
    return distances
