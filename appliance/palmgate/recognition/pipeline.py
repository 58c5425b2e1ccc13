"""The stages from a frame to a decision, shared by the door, the commands and evaluation.

locate -> quality -> geometry gate -> GLVQ per channel -> PBF -> camera marks -> decision
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from palmgate.recognition import rules
from palmgate.recognition.camera_marks import marks_explain_match
from palmgate.recognition.channels import PALM_MEDIUM, Channel
from palmgate.recognition.decision import Decision, Outcome, RejectReason
from palmgate.recognition.geometry import GATE_LIMIT
from palmgate.recognition.glvq import relative_distance
from palmgate.recognition.model import HandModel
from palmgate.recognition.no_set import SITE_HANDS, no_distance
from palmgate.recognition.pbf import integrate
from palmgate.recognition.probe import Probe
from palmgate.recognition.search import Index
from palmgate.vision.arrays import Floats, Image
from palmgate.vision.hand import Hand, locate
from palmgate.vision.quality import check_quality
from palmgate.vision.retry import RetryReason

GATED_SCORE = -2.0  # and lower, the further the geometry is off; the fine check is not run


def acquire(frame: Image) -> Hand:
    """The hand in a frame, fit to be judged. Otherwise raises `UnusableError`."""
    hand = locate(frame)
    check_quality(hand)
    return hand


class HandSource(Protocol):
    def model(self, key: str) -> HandModel: ...

    def placements(self, key: str) -> Sequence[Hand]: ...


@dataclass(frozen=True)
class Gallery:
    """The enrolled hands of a site."""

    index: Index
    source: HandSource

    def verify(self, probe: Probe, keys: Sequence[str]) -> Decision:
        """Is this one of the claimed person's hands?"""
        return self._decide(
            probe, keys, self.scores(probe, keys, self.no_hands()), rules.ACCEPT_SCORE
        )

    def identify(self, probe: Probe, without: Collection[str] = ()) -> Decision:
        """Whose hand is this, if those in `without` were not enrolled?"""
        keys = self.index.shortlist(probe, without)
        scores = self.scores(probe, keys, self.no_hands(without))
        return self._decide(probe, keys, scores, rules.search_threshold(len(self.index.keys)))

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
        margins = {
            channel.name: -relative_distance(*self.distances(probe, channel, keys, no_hands))
            for channel in probe.channels
        }
        demands = rules.demand_scores(rules.envelope(probe.channels), margins)
        by_rule = defaultdict(list)
        for position, key in enumerate(keys):
            by_rule[self.source.model(key).rule].append(position)
        scores = np.empty(len(keys))
        for rule, positions in by_rule.items():
            scores[positions] = integrate(rule, demands)[positions]
        return scores

    def distances(
        self, probe: Probe, channel: Channel, keys: Sequence[str], no_hands: Sequence[str]
    ) -> tuple[Floats, Floats]:
        """GLVQ's distances to the YES and the NO class, for each claimed hand."""
        similarities = self._similarities(probe, channel, [*keys, *no_hands])
        claimed, others = np.split(similarities, [len(keys)])
        is_claimed = np.array(keys, str)[:, None] == np.array(no_hands, str)
        generated = np.tile(probe.generated_similarities(channel), (len(keys), 1))
        no_class = np.hstack([np.where(is_claimed, -1, others), generated])
        return 1 - claimed, no_distance(channel, no_class, probe.softness)

    def marks_explain(self, probe: Probe, key: str) -> bool:
        similarity = float(self._similarities(probe, PALM_MEDIUM, [key])[0])
        return marks_explain_match(probe.hand, self.source.placements(key), similarity)

    def _similarities(self, probe: Probe, channel: Channel, keys: Sequence[str]) -> Floats:
        return probe.similarities(
            channel, keys, lambda key: self.source.model(key).prototypes[channel.name]
        )

    def _decide(
        self, probe: Probe, keys: Sequence[str], scores: Floats, threshold: float
    ) -> Decision:
        if not keys:
            return Decision(Outcome.REJECT, reason=RejectReason.NOT_ENROLLED)
        best = float(scores.max())
        matches = [key for key, score in zip(keys, scores, strict=True) if score >= threshold]
        if not matches:
            reason = RejectReason.GEOMETRY if best < GATED_SCORE else RejectReason.PALMPRINT
            return Decision(Outcome.REJECT, reason=reason, score=best)
        if any(self.marks_explain(probe, key) for key in matches):
            return Decision.retry(RetryReason.DIRTY_CAMERA)
        if len(matches) > 1:
            return Decision.retry(RetryReason.AMBIGUOUS)
        return Decision(Outcome.ACCEPT, hand=matches[0], score=best)


@dataclass(frozen=True)
class HandsInMemory:
    enrolled: Mapping[str, tuple[HandModel, Sequence[Hand]]]

    def model(self, key: str) -> HandModel:
        return self.enrolled[key][0]

    def placements(self, key: str) -> Sequence[Hand]:
        return self.enrolled[key][1]

    def gallery(self) -> Gallery:
        return Gallery(Index({key: self.model(key).entry for key in self.enrolled}), self)
