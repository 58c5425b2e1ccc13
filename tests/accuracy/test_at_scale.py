from dataclasses import replace
from itertools import compress

import numpy as np

from accuracy.real_hands import FULL_RUN, NEEDS_HANDS, door_trial, enrolled
from palmgate.evaluation.bench.filler import filler
from palmgate.progress import map_parallel, silently
from palmgate.recognition import rules
from palmgate.recognition.adaptation import LEARNING_SCORE, adapted
from palmgate.recognition.pipeline import HandsInMemory
from palmgate.recognition.probe import Probe
from palmgate.recognition.search import Index
from palmgate.recognition.tail import Tail
from palmgate.vision.hand import Hand

pytestmark = [*NEEDS_HANDS, FULL_RUN]


def each(work, items):
    return map_parallel(work, items, silently, "")


def test_the_index_finds_tongji_among_ten_thousand():
    (photos, gallery, _), trial = enrolled("tongji"), door_trial("tongji")
    # Without sides, which would rule half of them out for nothing.
    entries = each(lambda n: (f"filler {n}", replace(filler(n)[0].entry, side=None)), range(10_000))
    large = Index.joined([Index.of(entries), gallery.index])

    def listed(sample):
        probe = Probe(photos.usable[sample])
        return sample.hand in large.shortlist(probe) or sample.hand in large.wide_shortlist(probe)

    # An exhaustive search finds no more than these, since a score does not depend on the list.
    matches = trial.result.scores[trial.genuine] >= rules.search_threshold(len(large.keys))
    lost = (matches & ~np.array(each(listed, trial.probes))).sum()
    print(f"lost {lost} of {matches.sum()} matches")
    assert matches.sum() > 2900
    assert lost <= 0.001 * matches.sum()


def test_adaptation_widens_the_margin_on_a_later_visit():
    (photos, before, _), trial = enrolled("tongji"), door_trial("tongji")
    assert list(trial.hands) == before.index.keys
    keys, hands = before.index.keys, HandsInMemory(before.source.enrolled)
    after = replace(before, source=hands)
    later = {key: [photos.usable[s] for s in photos.probes if s.hand == key] for key in keys}
    for key in keys:
        for hand in later[key][:5]:
            if learned := adapted(after, Probe(hand), key):
                hands.learned[key] = learned

    def scores(sample):
        fits = after.fits(Probe(photos.usable[sample]), keys, after.no_hands([sample.hand]))
        return [fit.score for fit in fits]

    is_tested = trial.genuine.cumsum(axis=0)[trial.genuine] > 5
    old, is_own = trial.result.scores[is_tested], trial.genuine[is_tested]
    new = np.array(each(scores, compress(trial.probes, is_tested)))
    print(f"{len(hands.learned)} of {len(keys)} hands adapted")
    for matrix in (old, new):
        print("genuine lowest, 1%, median:", np.percentile(matrix[is_own], (0, 1, 50)).round(2))
        print(f"highest of {(~is_own).sum()} impostors: {matrix[~is_own].max():.2f}")
    # A clear score ends the registering, which might have raised it further.
    assert (new[is_own] > np.minimum(old[is_own], rules.CLEAR_SCORE) - 1e-4).all()
    assert np.median(new[is_own]) > 1.2 * np.median(old[is_own])
    assert np.percentile(new[is_own], 1) > np.percentile(old[is_own], 1)
    assert new[~is_own].max() < rules.LEAST_PALM_SHARE


def test_impostors_and_near_misses_move_no_template():
    (photos, gallery, _), trial = enrolled("tongji"), door_trial("tongji")
    scores, keys = trial.result.scores, trial.hands
    likest = np.where(trial.genuine, -np.inf, scores).argmax(axis=1)
    owners = {sample.hand: photos.usable[sample] for sample in trial.probes}
    attempts = [(photos.usable[s], keys[key]) for s, key in zip(trial.probes, likest, strict=True)]
    # A quarter of the owner's own palm on the likest stranger's, and the owner's own poor days.
    blends = [
        (Hand(np.vstack([owners[k].palm[:32], h.palm[32:]]), None), k) for h, k in attempts[::3]
    ]
    poor = [
        (photos.usable[sample], sample.hand)
        for sample, score in zip(trial.probes, scores[trial.genuine], strict=True)
        if score < 0.9 * LEARNING_SCORE
    ]
    print(f"{len(attempts)} impostors, {len(blends)} blends and {len(poor)} poor genuine attempts")
    assert not any(each(lambda a: adapted(gallery, Probe(a[0]), a[1]), attempts + blends + poor))


def test_sound_sites_would_not_be_tightened():
    for name in ("coep", "tongji"):
        trial = door_trial(name)
        scores = trial.parts["every term"].scores[~trial.genuine]
        sample = np.random.default_rng(0).choice(scores[~np.isnan(scores)], 5000)
        assert Tail.fit(sample).excess(len(trial.hands)) < 0
