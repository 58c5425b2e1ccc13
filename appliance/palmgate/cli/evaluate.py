"""The command that measures error rates."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from palmgate.cli.output import one_line, print_json, print_table, progress_bar
from palmgate.cli.photos import AsJson
from palmgate.evaluation.door import run_door
from palmgate.evaluation.metrics import Errors, Summary, summarize
from palmgate.evaluation.protocol import read_protocol


class Method(StrEnum):
    DOOR = "door"


def evaluate(
    folder: Annotated[Path, typer.Argument(metavar="SET")],
    method: Annotated[Method, typer.Option(help="Whose method to run.")] = Method.DOOR,
    crops: Annotated[bool, typer.Option("--crops", help="The images are ready-cut palms.")] = False,
    scores: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every comparison as CSV.")
    ] = None,
    json: AsJson = False,
) -> None:
    """Measure error rates on a folder with a protocol.csv, or with a subfolder for each hand."""
    samples = read_protocol(folder)
    if scores:
        scores.parent.mkdir(parents=True, exist_ok=True)
    trial = run_door(samples, crops=crops, progress=progress_bar)
    if scores:
        trial.write_scores(scores)
    summary = summarize(trial)
    print_json(summary) if json else _print_summary(summary)


def _print_summary(summary: Summary) -> None:
    unusable = ", ".join(f"{count} {code}" for code, count in summary.unusable.items())
    usable = summary.photos - sum(summary.unusable.values())
    print(f"{usable} of {summary.photos} photos usable" + (f" ({unusable})." if unusable else "."))
    print(f"{summary.hands - len(summary.not_enrolled)} of {summary.hands} hands enrolled.")
    for hand, why in summary.not_enrolled.items():
        print(one_line(f"  {hand}: {why}"))
    visits = {f"  visit {n}": e for n, e in summary.by_visit.items() if len(summary.by_visit) > 1}
    rows = {summary.method: summary.verification, **visits, **summary.parts}
    print()
    print_table(
        ("1:1", "False rejects", "False accepts", "EER", "Rank 1"),
        ((name, *_cells(errors)) for name, errors in rows.items()),
    )
    if search := summary.search:
        print(
            f"\n1:N: {search.missed} of {search.genuine} enrolled probes missed. "
            f"{search.false_accepts} false accepts in {search.searches} searches, and "
            f"{search.false_accepts_if_unenrolled} with each probe's own hand unenrolled."
        )


def _cells(errors: Errors) -> list[str]:
    counts = (errors.false_rejects, errors.genuine), (errors.false_accepts, errors.impostors)
    rates = ["" if rate is None else f"{rate:.2%}" for rate in (errors.eer, errors.rank_1)]
    return [f"{wrong:,} of {total:,}" for wrong, total in counts] + rates
