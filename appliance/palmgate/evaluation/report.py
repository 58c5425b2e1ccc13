"""A trial as a page that people can read."""

from pathlib import Path

import cv2
import numpy as np
from pydantic_core import to_json

from palmgate.evaluation import html
from palmgate.evaluation.confidence import Rate, rate
from palmgate.evaluation.curves import curves
from palmgate.evaluation.metrics import Summary, extrapolated_far, split_scores
from palmgate.evaluation.protocol import Role, Sample
from palmgate.evaluation.trial import Trial, load_photo
from palmgate.recognition.scoring.rules import ACCEPT_SCORE
from palmgate.store.files import write_private
from palmgate.vision.arrays import Floats, Image

WORST_CASES = 6


def write_report(trial: Trial, summary: Summary, title: str, folder: Path) -> Path:
    plots = curves(trial)
    for name, png in plots.items():
        (folder / f"{name}.png").write_bytes(png)
    (folder / "summary.json").write_bytes(to_json(summary, indent=2))
    scores, (_, others) = trial.result.scores, split_scores(trial.result.scores, trial.genuine)
    page = html.render(
        "report.html",
        title=f"The {trial.method} method on {title}",
        summary=summary,
        rates=_rates(trial),
        extrapolated=extrapolated_far(others, ACCEPT_SCORE) if trial.method == "door" else None,
        curves={name.upper(): html.plot(png) for name, png in plots.items()},
        stages={trial.method: summary.verification, **summary.parts},
        unusable=trial.unusable,
        worst={
            "Worst genuine cases": _cases(trial, np.where(trial.genuine, scores, np.nan)),
            "Worst impostor cases": _cases(trial, np.where(trial.genuine, np.nan, -scores)),
        },
    )
    write_private(folder / "index.html", page)
    return folder / "index.html"


def _rates(trial: Trial) -> dict[str, Rate]:
    owners, hands = np.array([probe.hand for probe in trial.probes]), np.array(trial.hands)
    visits = np.array([[probe.visit] for probe in trial.probes])
    impostor = ~trial.genuine & ~np.isnan(trial.result.scores)
    is_stranger = ~trial.genuine.any(axis=1, keepdims=True)
    groups = {
        "False rejects": trial.genuine,
        **{f"False rejects, visit {n}": trial.genuine & (visits == n) for n in np.unique(visits)},
        "False accepts": impostor,
        "False accepts, strangers": impostor & is_stranger,
        "False accepts, enrolled hands (which serve as NO samples)": impostor & ~is_stranger,
    }
    rates = {}
    for name, cells in groups.items():
        rows, columns = np.nonzero(cells)
        if len(rows):
            wrong = (trial.result.accepted != trial.genuine)[cells]
            rates[name] = rate(wrong, owners[rows], hands[columns])
    photographed = np.array([sample.hand for sample in trial.samples])
    unusable = np.array([sample in trial.unusable for sample in trial.samples])
    rates["Failures to acquire"] = rate(unusable, photographed, photographed)
    rates["Failures to enroll"] = rate(np.isin(hands, list(trial.not_enrolled)), hands, hands)
    return rates


def _cases(trial: Trial, goodness: Floats) -> dict[str, str]:
    usable = [sample for sample in trial.samples if sample not in trial.unusable]
    enrolled_with = {s.hand: s for s in reversed(usable) if s.role is Role.ENROLL}
    cases = {}
    for cell in np.argsort(goodness, axis=None)[:WORST_CASES]:
        row, column = divmod(int(cell), len(trial.hands))
        if not np.isnan(goodness[row, column]):
            probe, claimed = trial.probes[row], trial.hands[column]
            caption = f"{probe.name} as {claimed}: {trial.result.scores[row, column]:.2f}"
            cases[caption] = html.picture(
                cv2.hconcat([_small(probe), _small(enrolled_with[claimed])])
            )
    return cases


def _small(sample: Sample) -> Image:
    return html.resized(load_photo(sample), 190)
