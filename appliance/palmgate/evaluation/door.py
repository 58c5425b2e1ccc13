"""Run the door's own pipeline over a set."""

from collections.abc import Sequence

import numpy as np

from palmgate.evaluation.protocol import Sample
from palmgate.evaluation.trial import Acquisition, Loader, Search, Trial, load_photo
from palmgate.progress import Progress, map_parallel, silently
from palmgate.recognition.classifier import Classifier
from palmgate.recognition.decision import Outcome
from palmgate.recognition.geometry import GATE_LIMIT
from palmgate.recognition.model import HandModel, train
from palmgate.recognition.pipeline import Fit, Gallery, HandsInMemory, acquire
from palmgate.recognition.placements import MIN_PLACEMENTS, EnrollmentError, choose_placements
from palmgate.recognition.probe import Probe
from palmgate.recognition.scoring import rules
from palmgate.recognition.scoring.pbf import integrate
from palmgate.vision.arrays import Floats, Image
from palmgate.vision.hand import Hand, from_palm_crop
from palmgate.vision.quality import check_quality

Row = tuple[Floats, Floats]  # scores, and which are accepted


def run_door(
    samples: Sequence[Sample],
    *,
    crops: bool = False,
    load: Loader = load_photo,
    progress: Progress = silently,
) -> Trial:
    photos = Acquisition.run(samples, acquire_crop if crops else acquire, load, progress)
    gallery, not_enrolled = enroll_all(photos, progress)
    return judge_all(photos, gallery, not_enrolled, progress)


def enroll_all(photos: Acquisition[Hand], progress: Progress) -> tuple[Gallery, dict[str, str]]:
    """As `enroll` does, but without its search for duplicates, which would hide false accepts."""

    samples, failed = photos.enrollable(at_least=MIN_PLACEMENTS)
    enrollable = photos.acquired(samples)
    enrolled = {}

    def enroll(hand: str) -> tuple[HandModel, list[Hand]] | EnrollmentError:
        try:
            kept = choose_placements(enrollable[hand], [each.name for each in samples[hand]]).kept
        except EnrollmentError as error:
            return error
        return train(kept), kept

    for hand, got in zip(
        enrollable, map_parallel(enroll, enrollable, progress, "Enrolling"), strict=True
    ):
        if isinstance(got, EnrollmentError):
            failed[hand] = str(got)
        else:
            enrolled[hand] = got
    return HandsInMemory(enrolled).gallery(), failed


def judge_all(
    photos: Acquisition[Hand], gallery: Gallery, not_enrolled: dict[str, str], progress: Progress
) -> Trial:
    def judge(sample: Sample) -> tuple[dict[str, Row], str | None, str | None]:
        if sample in photos.unusable or not gallery.index.keys:
            return {}, None, None
        probe = Probe(photos.usable[sample])
        own = [sample.hand] if sample.hand in gallery.index else []
        rows = _compare(gallery, probe, gallery.no_hands(own))
        return rows, gallery.identify(probe).hand, gallery.identify(probe, own).hand

    rows, named, named_if_unenrolled = zip(
        *map_parallel(judge, photos.probes, progress, "Comparing"), strict=True
    )
    matrices = {"door": photos.matrix([], [], np.empty((0, 0)), np.empty((0, 0), bool))}
    for name in dict.fromkeys(name for row in rows for name in row):
        # Not every probe has every part: its fingers may be out of view.
        judged = {p: row[name] for p, row in zip(photos.probes, rows, strict=True) if name in row}
        scores, accepted = map(np.array, zip(*judged.values(), strict=True))
        matrices[name] = photos.matrix(list(judged), gallery.index.keys, scores, accepted)
    return photos.trial(
        "door", not_enrolled, matrices, Search(list(named), list(named_if_unenrolled))
    )


def acquire_crop(frame: Image) -> Hand:
    hand = from_palm_crop(frame)
    check_quality(hand)
    return hand


def _compare(gallery: Gallery, probe: Probe, no_hands: list[str]) -> dict[str, Row]:
    keys = gallery.index.keys
    fits = gallery.fits(probe, keys, no_hands)
    rows = {
        "door": _decided(gallery, probe, fits),
        "enrolled alone": _decided(gallery, probe, gallery.fits(probe, keys, [])),
    }
    if probe.geometry is not None:
        distances = gallery.index.gate_distances(probe, keys)
        rows["gate"] = -distances, distances <= GATE_LIMIT
    return rows | _parts(gallery.classifier(probe, no_hands), probe, fits)


def _decided(gallery: Gallery, probe: Probe, fits: Sequence[Fit]) -> Row:
    """As the door decides when the probe claims each hand in turn."""
    decisions = [gallery.decide(probe, [fit]) for fit in fits]
    scores = np.array([decision.score for decision in decisions], float)
    return scores, np.array([decision.outcome is Outcome.ACCEPT for decision in decisions])


def _parts(classifier: Classifier, probe: Probe, fits: Sequence[Fit]) -> dict[str, Row]:
    """Terms and channels on their own, without the gate, each on the view that fitted best."""
    channels = probe.view.channels
    margins = classifier.margins(probe.view, channels, [fit.key for fit in fits])
    for position, fit in enumerate(fits):
        if fit.view is not probe.view:
            for name, margin in classifier.margins(fit.view, channels, [fit.key]).items():
                margins[name][position] = margin.item()
    widest = rules.envelope(channels)
    demands = rules.demand_scores(widest, margins)
    singles = {"palm terms only": rules.PALM_RULE, "every term": widest}
    for channel in channels:
        strictest = max(demand for demand in demands if demand.channel == channel.name)
        singles[channel.name] = ((strictest,),)
    scores = {name: integrate(rule, demands) for name, rule in singles.items()}
    return {name: (each, each >= rules.ACCEPT_SCORE) for name, each in scores.items()}
