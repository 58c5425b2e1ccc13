"""The family of PBFs that may open the door, and the score that they give.

An input is a channel with a strictness: the margin, -(d1 - d2) / (d1 + d2), that it demands. Its
score is the channel's margin over that, so 0 is like a stranger and 1 is just enough.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from palmgate.recognition.features.channels import (
    BARE_SKIN,
    FINGERS,
    PALM_FIELDS,
    PROFILES,
    Channel,
)
from palmgate.recognition.scoring.pbf import Pbf, integrate
from palmgate.vision.arrays import Floats


class Demand(NamedTuple):
    channel: str
    margin: float


Rule = Pbf[Demand]

ACCEPT_SCORE = 1.0
SCORE_BOUNDS = (-2.0, 12.0)  # the range that Eq. 10's levels divide
MAX_COMPARISON_FAR = 1e-6
MAX_SEARCH_FAR = 1e-4
TAIL_SCALE = 0.07  # of impostor scores: this much more makes a false accept e times rarer
# Of a clear palm's margins, against the enrollment prototypes. A palm with less is rejected,
# however well its fingers or its adapted prototypes match.
LEAST_PALM_SHARE = 0.6
CLEAR_SCORE = 2.0  # over every threshold, so no more work is spent on a palm that reaches it

# Set so that the ceiling holds at the worst blur that the quality check allows. Sharp pictures
# are then far under it.
_PALM_MARGINS = (0.062, 0.074, 0.098)


def _palm(share: float) -> tuple[Demand, ...]:
    pairs = zip(PALM_FIELDS, _PALM_MARGINS, strict=True)
    return tuple(Demand(channel.name, round(share * margin, 4)) for channel, margin in pairs)


BARE = Demand(BARE_SKIN.name, 0.04)  # in every term, since ink can satisfy all other channels
CLEAR_PALM = (*_palm(1.0), BARE)
BARE_ALONE = (Demand(BARE_SKIN.name, 0.06),)  # for a palm whose lines ink or dirt has spoiled
PALM_RULE: Rule = (CLEAR_PALM, BARE_ALONE)
FINGER_TERM = (*_palm(LEAST_PALM_SHARE), BARE, Demand(FINGERS.name, 0.1))
PROFILE_TERMS = tuple((*_palm(0.9), BARE, Demand(channel.name, 0.14)) for channel in PROFILES)


def family(channels: Sequence[Channel]) -> list[Rule]:
    """The candidates, simplest first. A clear palm is always enough; no term lacks the palm."""
    bases: list[Rule] = [PALM_RULE]
    if FINGERS in channels:
        bases.append((*PALM_RULE, FINGER_TERM))
    return bases + [(*base, term) for base in bases for term in PROFILE_TERMS]


def envelope(channels: Sequence[Channel]) -> Rule:
    """Accepts whatever any candidate does. The false-accept ceiling is set on this."""
    return tuple(dict.fromkeys(term for rule in family(channels) for term in rule))


def demand_scores(rule: Rule, margins: Mapping[str, Floats]) -> dict[Demand, Floats]:
    return {demand: margins[demand.channel] / demand.margin for term in rule for demand in term}


def rule_score(rule: Rule, margins: Mapping[str, Floats]) -> Floats:
    return integrate(rule, demand_scores(rule, margins))


def search_threshold(hand_count: int) -> float:
    """The score that keeps a whole search under its ceiling, however many hands it covers."""
    excess = max(hand_count * MAX_COMPARISON_FAR / MAX_SEARCH_FAR, 1)
    return ACCEPT_SCORE + TAIL_SCALE * math.log(excess)
