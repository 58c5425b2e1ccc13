"""Error rates of a trial. A probe that got no score counts as rejected."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from palmgate.evaluation.trial import GalleryResult, Matrix, Search, Trial
from palmgate.recognition.scoring.tail import TAIL_SHARE, Tail
from palmgate.vision.arrays import Floats


@dataclass(frozen=True)
class Errors:
    genuine: int
    false_rejects: int
    impostors: int  # comparisons that got a score; one that was never made proves nothing
    false_accepts: int
    frr: float | None
    far: float | None
    eer: float | None
    rank_1: float | None
    lowest_genuine_score: float | None
    highest_impostor_score: float | None


@dataclass(frozen=True)
class SearchErrors:
    genuine: int
    missed: int
    searches: int
    false_accepts: int
    false_accepts_if_unenrolled: int


@dataclass(frozen=True)
class Summary:
    method: str
    photos: int
    unusable: dict[str, int]
    hands: int
    not_enrolled: dict[str, str]
    verification: Errors
    by_visit: dict[int, Errors]
    search: SearchErrors | None
    parts: dict[str, Errors]
    parts_by_visit: dict[int, dict[str, Errors]]
    by_gallery_size: Sequence[GalleryResult]


def summarize(trial: Trial) -> Summary:
    visits = np.array([probe.visit for probe in trial.probes])
    return Summary(
        trial.method,
        len(trial.samples),
        dict(Counter(str(failure.code) for failure in trial.unusable.values())),
        len(trial.hands),
        trial.not_enrolled,
        errors(trial.result, trial.genuine),
        {int(v): errors(trial.result, trial.genuine, visits == v) for v in np.unique(visits)},
        _search_errors(trial, trial.search) if trial.search else None,
        {name: errors(matrix, trial.genuine) for name, matrix in trial.parts.items()},
        {
            int(v): {name: errors(m, trial.genuine, visits == v) for name, m in trial.parts.items()}
            for v in np.unique(visits)
        },
        trial.by_gallery_size,
    )


def errors(matrix: Matrix, genuine: Floats, rows: Floats | slice = slice(None)) -> Errors:
    scores, accepted, genuine = matrix.scores[rows], matrix.accepted[rows], genuine[rows]
    own, others = split_scores(scores, genuine)
    false_rejects, false_accepts = (
        int((genuine & ~accepted).sum()),
        int((accepted & ~genuine).sum()),
    )
    ranks = genuine_ranks(scores, genuine)
    return Errors(
        len(own),
        false_rejects,
        len(others),
        false_accepts,
        false_rejects / len(own) if len(own) else None,
        false_accepts / len(others) if len(others) else None,
        equal_error_rate(own, others) if len(own) and len(others) else None,
        float(np.mean(ranks == 1)) if len(ranks) else None,
        float(own[np.isfinite(own)].min()) if np.isfinite(own).any() else None,
        float(others.max()) if len(others) else None,
    )


def split_scores(scores: Floats, genuine: Floats) -> tuple[Floats, Floats]:
    """Genuine scores, with minus infinity for those missing, and the impostor scores there are."""
    missing = np.isnan(scores)
    return np.where(missing, -np.inf, scores)[genuine], scores[~genuine & ~missing]


def error_curve(own: Floats, others: Floats) -> tuple[Floats, Floats]:
    """FAR and FRR as the threshold rises."""
    scores = np.concatenate([own[np.isfinite(own)], others, [np.inf]])
    thresholds = np.unique(scores)
    far = 1 - np.searchsorted(np.sort(others), thresholds) / len(others)
    return far, np.searchsorted(np.sort(own), thresholds) / len(own)


def equal_error_rate(own: Floats, others: Floats) -> float:
    """The least that the worse of FAR and FRR can be."""
    return float(np.maximum(*error_curve(own, others)).min())


def genuine_ranks(scores: Floats, genuine: Floats) -> Floats:
    """Where each genuine probe's own hand stands. Ties count against it."""
    rows = genuine.any(axis=1)
    own = scores[genuine]
    return np.where(np.isnan(own), np.inf, (scores[rows] >= own[:, None]).sum(axis=1))


def extrapolated_far(others: Floats, threshold: float) -> float | None:
    """The FAR that the tail predicts, where there are enough scores to publish one."""
    tail = Tail.fit(others)
    return tail.far(threshold) if tail and tail.share <= TAIL_SHARE else None


def _search_errors(trial: Trial, search: Search) -> SearchErrors:
    truth = [probe.hand for probe in trial.probes]
    pairs = list(zip(truth, search.named, strict=True))
    return SearchErrors(
        genuine=int(trial.genuine.sum()),
        missed=sum(hand in trial.hands and named != hand for hand, named in pairs),
        searches=len(truth),
        false_accepts=sum(named not in (None, hand) for hand, named in pairs),
        false_accepts_if_unenrolled=sum(named is not None for named in search.named_if_unenrolled),
    )
