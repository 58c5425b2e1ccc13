"""Train what the door knows about one hand.

Training sees only that hand and the generated palms. So a model holds no trace of anyone else,
and enrolling or removing one person never changes another's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from palmgate.recognition import rules
from palmgate.recognition.blocks import Windows, normalized
from palmgate.recognition.bootstrap import bootstrap
from palmgate.recognition.channels import PALM_COARSE, PALM_MEDIUM, Channel, channels_for
from palmgate.recognition.geometry import Gate, measure
from palmgate.recognition.glvq import relative_distance, sato_gains
from palmgate.recognition.no_set import generated_prototypes, generated_samples, no_distance
from palmgate.recognition.pbf import best_pbf
from palmgate.recognition.search import IndexEntry
from palmgate.recognition.signatures import signature
from palmgate.vision.arrays import Floats
from palmgate.vision.hand import Hand, Patches

MODEL_VERSION = 2  # raise it whenever training or a channel changes: stored models then rebuild
BOOTSTRAP_ROUNDS = 2
LEARNING_RATE = 0.1


@dataclass(frozen=True)
class HandModel:
    prototypes: Mapping[str, Floats]  # the YES prototype of each channel
    rule: rules.Rule
    entry: IndexEntry


def train(placements: Sequence[Hand]) -> HandModel:
    samples = bootstrap(placements, BOOTSTRAP_ROUNDS, np.random.default_rng(0))
    channels = channels_for(samples[0])
    anchor = samples[most_typical(placements)]
    prototypes, margins = {}, {}
    for channel in channels:
        prototypes[channel.name], margins[channel.name] = _train_channel(
            channel, samples, len(placements), anchor
        )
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


def most_typical(placements: Sequence[Hand]) -> int:
    """The position of the placement that agrees best with the rest."""
    fields = [PALM_MEDIUM.field(hand.patches()) for hand in placements]
    blocks = np.array([PALM_MEDIUM.layout.blocks(field) for field in fields])
    agreement = [PALM_MEDIUM.layout.windows(field).similarity(blocks).sum() for field in fields]
    return int(np.argmax(agreement))


def _train_channel(
    channel: Channel, samples: Sequence[Patches], placement_count: int, anchor: Patches
) -> tuple[Floats, Floats]:
    """The YES prototype, and the margins of the own samples and then the generated ones."""
    with_fingers = bool(anchor.fingers)
    no_prototypes = generated_prototypes(channel, with_fingers)
    own = [channel.windows(sample) for sample in samples]
    others = [channel.layout.windows(each) for each in _generated_fields(channel, with_fingers)]
    own_d2 = no_distance(channel, np.array([each.similarity(no_prototypes) for each in own]))
    others_d2 = _generated_no_distances(channel, with_fingers)

    prototype = channel.blocks(anchor)
    for _ in range(2):
        prototype = normalized(np.sum([w.aligned(prototype) for w in own[:placement_count]], 0))
    # The classes take turns, as in Han's section 4.2. Only the YES prototype moves, because the
    # NO prototypes belong to the whole site.
    for turn, windows in enumerate(own):
        prototype = _sato_step(prototype, windows, own_d2[turn], is_own=True)
        other = turn % len(others)
        prototype = _sato_step(prototype, others[other], others_d2[other], is_own=False)

    # An own sample is judged against the other placements only: it has just been trained on.
    aligned = np.array([windows.aligned(prototype) for windows in own])
    total = aligned[:placement_count].sum(axis=0)
    own_d1 = [
        _distance(blocks, normalized(total - aligned[index % placement_count]))
        for index, blocks in enumerate(aligned)
    ]
    others_d1 = [1 - windows.similarity(prototype[None])[0] for windows in others]
    return prototype, -relative_distance(np.array(own_d1 + others_d1), np.append(own_d2, others_d2))


@cache
def _generated_fields(channel: Channel, with_fingers: bool) -> list[Floats]:
    return [channel.field(sample) for sample in generated_samples(with_fingers)]


@cache
def _generated_no_distances(channel: Channel, with_fingers: bool) -> Floats:
    """Each generated palm's distance to the others."""
    prototypes = generated_prototypes(channel, with_fingers)
    windows = map(channel.layout.windows, _generated_fields(channel, with_fingers))
    similarities = np.array([each.similarity(prototypes) for each in windows])
    np.fill_diagonal(similarities, -1)
    return no_distance(channel, similarities)


def _sato_step(prototype: Floats, sample: Windows, d_no: float, *, is_own: bool) -> Floats:
    blocks = sample.aligned(prototype)  # unaligned updates would smear the creases
    d_yes = _distance(blocks, prototype)
    gain = sato_gains(d_yes, d_no)[0] if is_own else -sato_gains(d_no, d_yes)[1]
    return normalized(prototype + LEARNING_RATE * float(gain) * (blocks - prototype))


def _distance(blocks: Floats, prototype: Floats) -> float:
    """1 - cosine, which between unit vectors is half the squared Euclidean distance."""
    return 1 - float((blocks * prototype).sum(axis=-1).mean())
