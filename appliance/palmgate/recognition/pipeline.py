"""The stages from a frame to a decision, shared by the door, the commands and evaluation.

locate -> quality -> geometry gate -> GLVQ per channel -> PBF -> camera marks -> decision
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from typing import Protocol

import numpy as np

from palmgate.recognition import rules
from palmgate.recognition.camera_marks import Placements, marks_explain_match
from palmgate.recognition.channels import PALM_COARSE, PALM_FIELDS, PALM_MEDIUM, Channel
from palmgate.recognition.decision import Decision, Outcome, RejectReason
from palmgate.recognition.geometry import GATE_LIMIT
from palmgate.recognition.glvq import relative_distance
from palmgate.recognition.model import HandModel
from palmgate.recognition.no_set import CANDIDATES, SITE_HANDS, generated_prototypes, no_distance
from palmgate.recognition.probe import Probe
from palmgate.recognition.search import Index
from palmgate.vision.arrays import Floats, Image
from palmgate.vision.hand import Hand, Pose
from palmgate.vision.locator import locate
from palmgate.vision.quality import check_quality
from palmgate.vision.retry import RetryReason

GATED_SCORE = -2.0  # and lower, the further the geometry is off; the fine check is not run


def acquire(frame: Image) -> Hand:
    """The hand in a frame, fit to be judged. Otherwise raises `UnusableError`."""
    hand = locate(frame)
    check_quality(hand)
    return hand


@dataclass(frozen=True)
class _Adapted:
    key: str
    prototypes: Mapping[str, Floats] = field(compare=False)


_Prototype = str | _Adapted | int  # a hand's as enrolled or as adapted, or a generated palm's


class HandSource(Protocol):
    def model(self, key: str) -> HandModel: ...

    def adapted(self, key: str) -> Mapping[str, Floats]:
        """The palm's prototypes once the hand has learned, and none before."""

    def placements(self, key: str) -> Placements: ...


@dataclass(frozen=True)
class Gallery:
    """The enrolled hands of a site."""

    index: Index
    source: HandSource
    tightening: float = 0.0  # added to every threshold

    def verify(self, probe: Probe, keys: Sequence[str]) -> Decision:
        """Is this one of the claimed person's hands?"""
        return self.decide(probe, keys, self.no_hands(), rules.ACCEPT_SCORE)

    def identify(self, probe: Probe, without: Collection[str] = ()) -> Decision:
        """Whose hand is this, if those in `without` were not enrolled?"""
        no_hands = self.no_hands(without)
        keys = self.contenders(probe, self.index.shortlist(probe, without), no_hands)
        return self.decide(probe, keys, no_hands, rules.search_threshold(len(self.index.keys)))

    def contenders(self, probe: Probe, keys: list[str], no_hands: Sequence[str]) -> list[str]:
        """Those that one channel does not already rule out, or else the nearest of them."""
        passed = list(compress(keys, self.index.gate_distances(probe, keys) <= GATE_LIMIT))
        if not passed:
            return keys
        margins = -relative_distance(*self.distances(probe, PALM_COARSE, passed, no_hands))
        least = min(rules.LEAST_PALM_MARGINS[PALM_COARSE.name], margins.max())
        return list(compress(passed, margins >= least))

    def decide(
        self, probe: Probe, keys: Sequence[str], no_hands: Sequence[str], threshold: float
    ) -> Decision:
        if not keys:
            return Decision(Outcome.REJECT, reason=RejectReason.NOT_ENROLLED)
        scores = self.scores(probe, keys, no_hands)
        best = float(scores.max())
        matches = list(compress(keys, scores >= threshold + self.tightening))
        if not matches:
            reason = RejectReason.GEOMETRY if best < GATED_SCORE else RejectReason.PALMPRINT
            return Decision(Outcome.REJECT, reason=reason, score=best)
        if any(self.marks_explain(probe, key) for key in matches):
            return Decision.retry(RetryReason.DIRTY_CAMERA)
        if len(matches) > 1:
            return Decision.retry(RetryReason.AMBIGUOUS)
        return Decision(Outcome.ACCEPT, hand=matches[0], score=best)

    def no_hands(self, without: Collection[str] = ()) -> list[str]:
        """The enrolled hands that serve as NO prototypes."""
        recent = self.index.keys[-SITE_HANDS - len(without) :]
        return [key for key in recent if key not in without][-SITE_HANDS:]

    def scores(self, probe: Probe, keys: Sequence[str], no_hands: Sequence[str]) -> Floats:
        """The probe's score as each of these hands: the gate, then GLVQ, then the hand's PBF."""
        distances = self.index.gate_distances(probe, keys)
        scores: Floats = GATED_SCORE * distances / GATE_LIMIT
        passed = np.flatnonzero(distances <= GATE_LIMIT).tolist()
        if passed:
            scores[passed] = self.fine_scores(probe, [keys[each] for each in passed], no_hands)
        return scores

    def fine_scores(self, probe: Probe, keys: Sequence[str], no_hands: Sequence[str]) -> Floats:
        """The fingers and profiles are read only where they could change the decision."""
        palm, adapted = self.palm_scores(probe, keys, no_hands)
        scores: Floats = np.maximum(palm, np.minimum(adapted, palm / rules.LEAST_PALM_SHARE))
        in_doubt = (palm >= rules.LEAST_PALM_SHARE) & (scores < rules.SUPPORTED_SCORE)
        if in_doubt.any():
            supported = self.rule_scores(probe, list(compress(keys, in_doubt)), no_hands)
            scores[in_doubt] = supported.clip(scores[in_doubt], rules.SUPPORTED_SCORE)
        return scores

    def palm_scores(
        self, probe: Probe, keys: Sequence[str], no_hands: Sequence[str]
    ) -> tuple[Floats, Floats]:
        """By the palm alone: against each hand as it was enrolled, and as it has adapted."""
        latest = [_Adapted(key, own) if (own := self.source.adapted(key)) else key for key in keys]
        no_class = self._no_class(probe, [*keys, *keys], no_hands, CANDIDATES)
        margins = {
            channel.name: -relative_distance(
                *self._distances(probe, channel, [*keys, *latest], *no_class)
            )
            for channel in PALM_FIELDS
        }
        scores = rules.rule_score((rules.CLEAR_PALM,), margins)
        return scores[: len(keys)], scores[len(keys) :]

    def rule_scores(self, probe: Probe, keys: Sequence[str], no_hands: Sequence[str]) -> Floats:
        """By each hand's whole PBF."""
        margins = {
            channel.name: -relative_distance(*self.distances(probe, channel, keys, no_hands))
            for channel in probe.channels
        }
        by_rule = defaultdict(list)
        for position, key in enumerate(keys):
            by_rule[self.source.model(key).rule].append(position)
        scores = np.empty(len(keys))
        for rule, positions in by_rule.items():
            scores[positions] = rules.rule_score(rule, margins)[positions]
        return scores

    def distances(
        self, probe: Probe, channel: Channel, keys: Sequence[str], no_hands: Sequence[str]
    ) -> tuple[Floats, Floats]:
        """GLVQ's distances to the YES and the NO class, for each claimed hand."""
        count = CANDIDATES if channel in PALM_FIELDS else None  # signatures know only the palm
        return self._distances(probe, channel, keys, *self._no_class(probe, keys, no_hands, count))

    def marks_explain(self, probe: Probe, key: str) -> bool:
        similarity = float(self._similarities(probe, PALM_MEDIUM, [key])[0])
        return marks_explain_match(probe, self.source.placements(key), similarity)

    def _no_class(
        self, probe: Probe, keys: Sequence[str], no_hands: Sequence[str], count: int | None
    ) -> tuple[list[_Prototype], Floats]:
        """The NO prototypes that most resemble the probe, and which of them serve each claim."""
        generated = probe.generated_resemblance
        names: list[_Prototype] = [*no_hands, *range(len(generated))]
        order = np.argsort(-np.append(self.index.resemblance(probe, no_hands), generated))
        ranked = [names[position] for position in order]
        serves = np.array(keys, object)[:, None] != np.array(ranked, object)
        serves &= serves.cumsum(axis=1) <= (count or len(ranked))
        needed = serves.any(axis=0)
        return list(compress(ranked, needed)), serves[:, needed]

    def _distances(
        self,
        probe: Probe,
        channel: Channel,
        claims: Sequence[_Prototype],
        no_class: Sequence[_Prototype],
        serves: Floats,
    ) -> tuple[Floats, Floats]:
        similarities = self._similarities(probe, channel, [*claims, *no_class])
        claimed, others = similarities[: len(claims)], similarities[len(claims) :]
        return 1 - claimed, no_distance(channel, np.where(serves, others, -1), probe.softness)

    def _similarities(self, probe: Probe, channel: Channel, names: Sequence[_Prototype]) -> Floats:
        return probe.similarities(channel, names, partial(self._prototype, probe, channel))

    def _prototype(self, probe: Probe, channel: Channel, name: _Prototype) -> Floats:
        if isinstance(name, _Adapted):
            return name.prototypes[channel.name]
        if isinstance(name, str):
            return self.source.model(name).prototypes[channel.name]
        generated: Floats = generated_prototypes(channel, probe.hand.shape is not None)[name]
        return generated


class _Decoded(list[Hand]):
    def poses(self) -> Iterable[Pose]:
        return (hand.shape for hand in self if hand.shape)


@dataclass(frozen=True)
class HandsInMemory:
    enrolled: Mapping[str, tuple[HandModel, Sequence[Hand]]]
    learned: dict[str, Mapping[str, Floats]] = field(default_factory=dict)

    def model(self, key: str) -> HandModel:
        return self.enrolled[key][0]

    def adapted(self, key: str) -> Mapping[str, Floats]:
        return self.learned.get(key, {})

    def placements(self, key: str) -> Placements:
        return _Decoded(self.enrolled[key][1])

    def gallery(self) -> Gallery:
        return Gallery(Index.of((key, self.model(key).entry) for key in self.enrolled), self)
