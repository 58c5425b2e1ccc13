"""Train what the door knows about one hand.

Training sees only that hand and the generated palms. So a model holds no trace of anyone else,
and enrolling or removing one person never changes another's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from palmgate.recognition.features.blocks import Layout, Windows
from palmgate.recognition.features.channels import BARE_SKIN, PALM_COARSE, PALM_MEDIUM, Channel
from palmgate.recognition.features.signatures import signature
from palmgate.recognition.features.view import View
from palmgate.recognition.geometry import Gate, measure
from palmgate.recognition.marks.dirt import cleaned_placements
from palmgate.recognition.marks.ink import NO_BARE_SHARE, bare_share
from palmgate.recognition.probe import Probe
from palmgate.recognition.same_hand import merged, registered_views
from palmgate.recognition.scoring import rules
from palmgate.recognition.scoring.bootstrap import random_jitter
from palmgate.recognition.scoring.generated_palms import generated_palms
from palmgate.recognition.scoring.glvq import relative_distance, sato_gains
from palmgate.recognition.scoring.no_set import generated_prototypes, no_distance
from palmgate.recognition.scoring.pbf import best_pbf
from palmgate.recognition.search import IndexEntry
from palmgate.vision.arrays import Floats
from palmgate.vision.hand import Hand

MODEL_VERSION = 3  # raise it whenever training or a channel changes: stored models then rebuild
BOOTSTRAP_ROUNDS = 2
LEARNING_RATE = 0.1


@dataclass(frozen=True)
class HandModel:
    prototypes: Mapping[str, Floats]  # the YES prototype of each channel
    rule: rules.Rule
    entry: IndexEntry


def train(placements: Sequence[Hand]) -> HandModel:
    placements = cleaned_placements(placements)
    views = registered_views([Probe(hand) for hand in placements])
    rng = np.random.default_rng(0)
    copies = [view.jittered(random_jitter(rng)) for _ in range(BOOTSTRAP_ROUNDS) for view in views]
    samples = views + copies
    channels = min((view.channels for view in views), key=len)  # fingers only if all show them
    prototypes, margins = {}, {}
    for channel in channels:
        prototypes[channel.name], margins[channel.name] = _train_channel(
            channel, samples, len(views)
        )
    if bare_share(placements) < NO_BARE_SHARE:  # stored by a release that did not refuse it
        prototypes[BARE_SKIN.name] *= 0
    genuine = np.arange(len(margins[PALM_MEDIUM.name])) < len(samples)
    scores = rules.demand_scores(rules.envelope(channels), margins)
    rule = best_pbf(rules.family(channels), scores, genuine, rules.SCORE_BOUNDS)
    shapes = [hand.shape for hand in placements if hand.shape]
    entry = IndexEntry(
        signature(prototypes[PALM_COARSE.name]),
        Gate.fit(np.array([measure(shape) for shape in shapes])) if shapes else None,
        shapes[0].side if shapes else None,
    )
    return HandModel(prototypes, rule, entry)


def _train_channel(
    channel: Channel, samples: Sequence[View], placement_count: int
) -> tuple[Floats, Floats]:
    """The YES prototype, and the margins of the own samples and then the generated ones."""
    layout, no_prototypes = channel.layout, generated_prototypes(channel)
    own = [layout.windows(sample.field(channel)) for sample in samples]
    others = [layout.windows(each) for each in _generated_fields(channel)]
    own_d2 = no_distance(channel, np.array([each.similarity(no_prototypes) for each in own]))
    others_d2 = _generated_no_distances(channel)

    prototype = samples[0].blocks(channel)
    for _ in range(2):
        prototype = merged(layout, [each.aligned(prototype) for each in own[:placement_count]])
    # The classes take turns, as in Han's section 4.2. Only the YES prototype moves, because the
    # NO prototypes belong to the whole site.
    for turn, windows in enumerate(own):
        prototype = _sato_step(layout, prototype, windows, own_d2[turn], is_own=True)
        other = turn % len(others)
        prototype = _sato_step(layout, prototype, others[other], others_d2[other], is_own=False)

    # An own sample is judged against the other placements only: it has just been trained on.
    aligned = np.array([windows.aligned(prototype) for windows in own])
    total = aligned[:placement_count].sum(axis=0)
    own_d1 = [
        _distance(blocks, layout.weighted(total - aligned[index % placement_count]))
        for index, blocks in enumerate(aligned)
    ]
    others_d1 = [1 - windows.similarity(prototype[None])[0] for windows in others]
    return prototype, -relative_distance(np.array(own_d1 + others_d1), np.append(own_d2, others_d2))


@cache
def _generated_fields(channel: Channel) -> list[Floats]:
    return [channel.field(sample) for sample in generated_palms()]


@cache
def _generated_no_distances(channel: Channel) -> Floats:
    """Each generated palm's distance to the others."""
    prototypes = generated_prototypes(channel)
    windows = map(channel.layout.windows, _generated_fields(channel))
    similarities = np.array([each.similarity(prototypes) for each in windows])
    np.fill_diagonal(similarities, -1)
    return no_distance(channel, similarities)


def _sato_step(
    layout: Layout, prototype: Floats, sample: Windows, d_no: float, *, is_own: bool
) -> Floats:
    blocks = sample.aligned(prototype)  # unaligned updates would smear the creases
    d_yes = _distance(blocks, prototype)
    gain = sato_gains(d_yes, d_no)[0] if is_own else -sato_gains(d_no, d_yes)[1]
    step = layout.scaled(blocks - prototype, layout.seen(prototype) & layout.seen(blocks))
    return layout.weighted(prototype + LEARNING_RATE * float(gain) * step)


def _distance(blocks: Floats, prototype: Floats) -> float:
    """1 - cosine, which between unit vectors is half the squared Euclidean distance."""
    return 1 - float((blocks * prototype).sum(axis=-1).mean())
