"""Run Sohel's method over a set, and rebuild the paper's tables by gallery size."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from palmgate.evaluation.metrics import equal_error_rate, genuine_ranks, split_scores
from palmgate.evaluation.protocol import ProtocolError, Sample
from palmgate.evaluation.trial import Acquisition, GalleryResult, Loader, Trial, load_photo
from palmgate.progress import Progress, map_parallel, silently
from palmgate.recognition.sohel.fusion import ACCEPT_SCORE, fuse, similarities
from palmgate.recognition.sohel.parts import Parts, cut_parts
from palmgate.vision.arrays import Floats
from palmgate.vision.skeleton_locator import locate_by_skeletons

GALLERY_SIZES = (20, 50, 100, 200, 500)  # the paper's
SUBSETS = 30  # random galleries of each size, averaged
FUSIONS = ("fusion 1", "fusion 2", "fusion 3")


def run_sohel(
    samples: Sequence[Sample],
    *,
    by_gallery_size: bool = False,
    load: Loader = load_photo,
    progress: Progress = silently,
) -> Trial:
    photos = Acquisition.run(samples, lambda f: cut_parts(locate_by_skeletons(f)), load, progress)
    enrollable, not_enrolled = photos.enrollable(at_least=1)
    enrolled = photos.acquired(enrollable)
    probes = [probe for probe in photos.probes if probe in photos.usable]
    if len(enrolled) < 3 or not probes:
        raise ProtocolError(
            "Sohel's method needs three hands that it can enroll, and a usable probe"
        )
    gallery = [parts for own in enrolled.values() for parts in own]
    owners = np.repeat(np.arange(len(enrolled)), [len(own) for own in enrolled.values()])
    scores = fuse(similarities([photos.usable[probe] for probe in probes], gallery), owners)
    matrices = {
        name: photos.matrix(probes, list(enrolled), each, each >= ACCEPT_SCORE)
        for name, each in {"sohel": scores.pop("fusion 3"), **scores}.items()
    }
    trial = photos.trial("sohel", not_enrolled, matrices)
    triples = [own[:3] for own in enrolled.values() if len(own) >= 3]
    if by_gallery_size and len(triples) >= 3:
        return replace(trial, by_gallery_size=_round_robin(triples, progress))
    return trial


def _round_robin(hands: list[list[Parts]], progress: Progress) -> list[GalleryResult]:
    """As in the paper: one or two of a hand's three photos enroll it, and the rest are probes."""

    def split(enrolling: tuple[int, ...]) -> dict[str, Floats]:
        probes = [hand[n] for n in range(3) if n not in enrolling for hand in hands]
        return similarities(probes, [hand[n] for n in enrolling for hand in hands])

    splits = [*combinations(range(3), 1), *combinations(range(3), 2)]
    rng, count, rates = np.random.default_rng(0), len(hands), defaultdict(list)
    for enrolling, by_matcher in zip(
        splits, map_parallel(split, splits, progress, "Galleries"), strict=True
    ):
        probe_owners, owners = (
            np.tile(np.arange(count), n) for n in (3 - len(enrolling), len(enrolling))
        )
        for size in [*(size for size in GALLERY_SIZES if size < count), count]:
            for _ in range(SUBSETS if size < count else 1):
                chosen = np.sort(rng.choice(count, size, replace=False))
                rows, columns = np.isin(probe_owners, chosen), np.isin(owners, chosen)
                scores = fuse(
                    {n: s[rows][:, columns] for n, s in by_matcher.items()}, owners[columns]
                )
                genuine = probe_owners[rows, None] == chosen
                for name in FUSIONS:
                    rank_1 = np.mean(genuine_ranks(scores[name], genuine) == 1)
                    eer = equal_error_rate(*split_scores(scores[name], genuine))
                    rates[name, len(enrolling), size].append((rank_1, eer))
    return [GalleryResult(*key, *np.mean(rates[key], axis=0).tolist()) for key in sorted(rates)]
