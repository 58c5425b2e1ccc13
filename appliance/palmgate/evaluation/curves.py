"""The plots of a trial."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import norm

from palmgate.evaluation.html import png_of
from palmgate.evaluation.metrics import error_curve, genuine_ranks, split_scores
from palmgate.evaluation.trial import Trial
from palmgate.vision.arrays import Floats

_DET_TICKS = np.array([1e-6, 1e-4, 1e-3, 1e-2, 0.05, 0.2, 0.5])
MAX_RANK = 20


def curves(trial: Trial) -> dict[str, bytes]:
    """PNG files by name."""
    files = {}
    for name, draw in (("det", _det), ("cmc", _cmc), ("scores", _histograms)):
        figure = Figure((5.6, 4.4), layout="constrained")
        axes = figure.subplots()
        draw(axes, trial)
        axes.grid(alpha=0.3)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(fontsize=8)
        files[name] = png_of(figure)
    return files


def _series(trial: Trial) -> list[tuple[Floats, dict[str, Any]]]:
    parts = [(part.scores, {"label": name, "linewidth": 1}) for name, part in trial.parts.items()]
    return [
        *parts,
        (trial.result.scores, {"label": trial.method, "linewidth": 2.5, "color": "black"}),
    ]


def _det(axes: Axes, trial: Trial) -> None:
    for scores, style in _series(trial):
        own, others = split_scores(scores, trial.genuine)
        if len(own) and len(others):
            axes.plot(*norm.ppf(np.clip(error_curve(own, others), 1e-6, 0.99)), **style)
    ticks, labels = norm.ppf(_DET_TICKS), ["0", *(f"{100 * tick:g}" for tick in _DET_TICKS[1:])]
    limits = ticks[0] - 0.1, ticks[-1]
    axes.set(
        xticks=ticks, xticklabels=labels, yticks=ticks, yticklabels=labels, xlim=limits, ylim=limits
    )
    axes.set(title="Detection error tradeoff", xlabel="False accepts, %", ylabel="False rejects, %")


def _cmc(axes: Axes, trial: Trial) -> None:
    ranks = np.arange(1, min(len(trial.hands), MAX_RANK) + 1)
    for scores, style in _series(trial) if trial.genuine.any() else ():
        found = genuine_ranks(scores, trial.genuine)[:, None] <= ranks
        axes.plot(ranks, 100 * found.mean(axis=0), **style)
    axes.set(title="Cumulative match", xlabel="Rank", ylabel="Probes found, %", xticks=ranks[::2])


def _histograms(axes: Axes, trial: Trial) -> None:
    scores = trial.result.scores
    scored = ~np.isnan(scores)
    is_stranger = ~trial.genuine.any(axis=1, keepdims=True)
    groups = {
        "Enrolled impostors": ~trial.genuine & ~is_stranger,
        "Strangers": ~trial.genuine & is_stranger,
        "Genuine": trial.genuine,
    }
    edges = np.histogram_bin_edges(scores[scored], 80).tolist()
    for label, cells in groups.items():
        if (cells & scored).any():
            axes.hist(scores[cells & scored], edges, label=label, alpha=0.6, log=True)
    axes.set(title="Scores", xlabel="Score", ylabel="Comparisons")
