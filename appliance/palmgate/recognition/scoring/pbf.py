"""Positive Boolean functions, which integrate the channels (Han's section 4.3).

A function is a set of terms, and accepts when every input of some term accepts. By the stacking
property, on real-valued scores that is the maximum over terms of the minimum over inputs.
"""

from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations
from typing import TypeVar

import numpy as np

from palmgate.vision.arrays import Floats

Input = TypeVar("Input", bound=Hashable)
Pbf = tuple[tuple[Input, ...], ...]

LEVELS = 1000


def all_pbfs(inputs: Sequence[Input]) -> list[Pbf[Input]]:
    """Every PBF but the two constant ones: each set of terms of which none contains another."""
    terms = [term for size in range(len(inputs)) for term in combinations(inputs, size + 1)]
    pbfs: list[Pbf[Input]] = [()]
    for term in terms:
        pbfs += [(*pbf, term) for pbf in pbfs if not any(set(kept) <= set(term) for kept in pbf)]
    return pbfs[1:]


def term_scores(pbf: Pbf[Input], scores: Mapping[Input, Floats]) -> Floats:
    return np.array([np.min([scores[name] for name in term], axis=0) for term in pbf])


def integrate(pbf: Pbf[Input], scores: Mapping[Input, Floats]) -> Floats:
    integrated: Floats = term_scores(pbf, scores).max(axis=0)
    return integrated


def level_summed_error(
    pbf: Pbf[Input], scores: Mapping[Input, Floats], genuine: Floats, bounds: tuple[float, float]
) -> float:
    """Eq. 10: the mean number of threshold levels at which a sample is misjudged."""
    low, high = bounds
    level = np.rint(np.clip((integrate(pbf, scores) - low) / (high - low), 0, 1) * (LEVELS - 1))
    return float(np.mean(LEVELS - 1 - level[genuine]) + np.mean(level[~genuine])) / 2


def best_pbf(
    family: Sequence[Pbf[Input]],
    scores: Mapping[Input, Floats],
    genuine: Floats,
    bounds: tuple[float, float],
) -> Pbf[Input]:
    """The first of the family with the least error on these samples."""
    return min(family, key=lambda pbf: level_summed_error(pbf, scores, genuine, bounds))
