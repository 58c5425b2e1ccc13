"""Confidence intervals that respect repeated hands."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import beta

from palmgate.vision.arrays import Floats

RESAMPLES = 500


@dataclass(frozen=True)
class Rate:
    errors: int
    trials: int
    low: float
    high: float


def rate(wrong: Floats, first: Floats, second: Floats) -> Rate:
    """The 95% interval for trials that each involve two hands, or the same one twice.

    Resampling hands tells how many independent trials these are worth. The Clopper-Pearson
    interval is then taken at that number.
    """
    hands, numbers = np.unique(np.concatenate([first, second]), return_inverse=True)
    pairs = tuple(np.sort(numbers.reshape(2, -1), axis=0))
    trials, errors = np.zeros((2, len(hands), len(hands)))
    np.add.at(trials, pairs, 1)
    np.add.at(errors, pairs, wrong)
    share, worth = float(wrong.mean()), float(np.count_nonzero(trials))
    if 0 < share < 1:
        draws = np.random.default_rng(0).multinomial(
            len(hands), [1 / len(hands)] * len(hands), RESAMPLES
        )
        # A hand's trials with itself come along once for each time it is drawn, not once a pair.
        wrongs, totals = (
            ((draws @ np.triu(counts, 1)) * draws).sum(axis=1) + draws @ counts.diagonal()
            for counts in (errors, trials)
        )
        variance = np.var(wrongs[totals > 0] / totals[totals > 0])
        worth = min(share * (1 - share) / variance, len(wrong)) if variance > 1e-18 else worth
    low = beta.ppf(0.025, share * worth, (1 - share) * worth + 1) if share > 0 else 0
    high = beta.ppf(0.975, share * worth + 1, (1 - share) * worth) if share < 1 else 1
    return Rate(int(wrong.sum()), len(wrong), float(low), float(high))
