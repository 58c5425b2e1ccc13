"""Run Han's method over a set."""

from collections.abc import Sequence

import numpy as np

from palmgate.evaluation.protocol import ProtocolError, Sample
from palmgate.evaluation.trial import Acquisition, Loader, Trial, load_photo
from palmgate.progress import Progress, map_parallel, silently
from palmgate.recognition.han import classifier
from palmgate.recognition.han.features import HanSample
from palmgate.recognition.scoring.bootstrap import random_jitter
from palmgate.vision.arrays import Floats
from palmgate.vision.locator import locate


def run_han(
    samples: Sequence[Sample], *, load: Loader = load_photo, progress: Progress = silently
) -> Trial:
    photos = Acquisition.run(samples, lambda frame: HanSample.of(locate(frame)), load, progress)
    enrollable, not_enrolled = photos.enrollable(at_least=2)
    enrolled = photos.acquired(enrollable)
    probes = [probe for probe in photos.probes if probe in photos.usable]
    if len(enrolled) < 3 or not probes:
        raise ProtocolError("Han's method needs three hands that it can enroll, and a usable probe")
    hands = list(enrolled)
    plain = {hand: np.array([s.vectors() for s in own]) for hand, own in enrolled.items()}
    eigenspaces = classifier.Eigenspaces(np.concatenate(list(plain.values())))
    projected = {hand: eigenspaces.project(vectors) for hand, vectors in plain.items()}
    probe_vectors = eigenspaces.project(np.array([photos.usable[p].vectors() for p in probes]))
    probe_hands = np.array([probe.hand for probe in probes])

    def score(hand: str) -> Floats:
        """A row for the PBF, then one for each scale."""
        rng = np.random.default_rng(hands.index(hand))
        copies = [
            s.vectors(random_jitter(rng))
            for _ in range(classifier.OTHER_PEOPLE)
            for s in enrolled[hand]
        ]
        own = eigenspaces.project(np.array(copies))
        others = rng.permutation([other for other in hands if other != hand])
        # Two separate NO classes, so that no impostor meets a model that was trained against them.
        first, second = (half[: classifier.OTHER_PEOPLE] for half in np.array_split(others, 2))
        rows = []
        for people in (first, second):
            model = classifier.FineModel.train(own, np.concatenate([projected[p] for p in people]))
            rows.append(np.vstack(model.scores(probe_vectors)))
        return np.where(np.isin(probe_hands, first), rows[1], rows[0])

    fine, *by_scale = np.stack(map_parallel(score, hands, progress, "Training"), axis=-1)
    distances = classifier.coarse_distances(
        [np.array([s.geometry for s in own]) for own in enrolled.values()],
        np.array([photos.usable[probe].geometry for probe in probes]),
    )
    # Whatever the gate stops scores under -1, the least that the fine check gives.
    passes = distances <= classifier.COARSE_LIMIT
    results = {
        "han": (
            np.where(passes, fine, -distances / classifier.COARSE_LIMIT),
            classifier.ACCEPT_SCORE,
        ),
        "coarse": (-distances, -classifier.COARSE_LIMIT),
        "fine": (fine, classifier.ACCEPT_SCORE),
        **{f"scale {n}": (scores, classifier.ACCEPT_SCORE) for n, scores in enumerate(by_scale)},
    }
    parts = {
        name: photos.matrix(probes, hands, scores, scores >= threshold)
        for name, (scores, threshold) in results.items()
    }
    return photos.trial("han", not_enrolled, parts)
