"""The command that measures speed, memory and disk on this machine."""

import os
import tempfile
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from palmgate.cli.arguments import AsJson
from palmgate.cli.output import print_json, print_records, print_table, progress_bar
from palmgate.errors import PalmgateError

if TYPE_CHECKING:
    from palmgate.evaluation.bench.run import Figure, Measured
    from palmgate.evaluation.bench.visitors import Visitor

GROWTH_SIZES = (100, 1000, 10_000)
ON_DISK = "/var/tmp"  # a Pi's /tmp is in memory


def bench(
    hands: Annotated[int, typer.Option(min=1, max=50_000, help="The site's size.")] = 10_000,
    keep: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Leave the site there, as a demo state.")
    ] = None,
    photos: Annotated[
        Path | None, typer.Option(metavar="SET", help="Real photos in place of generated ones.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Measure smaller sites too, and plot.")
    ] = None,
    people: Annotated[
        int | None,
        typer.Option(min=10, max=50_000, help="Time administration instead, among so many."),
    ] = None,
    json: AsJson = False,
) -> None:
    """Measure speed, memory and disk on a generated site. Your own site is not touched."""
    from palmgate.evaluation.bench import run, visitors  # other commands need none of it

    if keep and keep.exists() and any(keep.iterdir()):
        raise PalmgateError(f"{keep} is not empty: --keep needs a new folder")
    if plot and not plot.parent.is_dir():
        raise PalmgateError(f"there is no folder {plot.parent}")
    sizes, steps = [*(size for size in GROWTH_SIZES if plot and size < hands), hands], []
    parent = os.environ.get("TMPDIR", ON_DISK)
    with tempfile.TemporaryDirectory(prefix="palmgate-bench-", dir=parent) as name:
        folder = Path(name)
        comers = visitors.visitors_of_set(photos) if photos else visitors.generated_visitors(folder)
        if people:
            _time_administration(folder / "site", people, next(comers), as_json=json)
            return
        for step in run.run_bench(keep or folder / "state", sizes, comers, progress_bar):
            print_json(step) if json else _print(step, photos)
            steps.append(step)
    if plot:
        from palmgate.evaluation.bench.growth import plot_growth

        plot_growth(steps, plot)


def _time_administration(folder: Path, people: int, admin: "Visitor", *, as_json: bool) -> None:
    from palmgate.evaluation.bench.administration import time_administration

    header = "Work", "ms", "D", "CPU ms", "Peak MB", "Times idle"
    print_records(time_administration(folder, people, admin), header, astuple, as_json=as_json)


def _print(step: "Measured", photos: Path | None) -> None:
    source = f"photos from {photos}" if photos else "generated photos"
    print(f"{step.hands:,} hands, on one core, with {source}. D, to decode one, is {step.d_ms} ms.")
    print("Decisions:", ", ".join(f"{count} {kind}" for kind, count in step.decisions.items()))
    for title, figures in (("Stage", step.stages), ("Total", step.totals)):
        rows = [(name, *_cells(each)) for name, each in figures.items()]
        print()
        print_table((title, "", "ms", "Processor", "Target" * (figures is step.totals)), rows)
    print()


def _cells(figure: "Figure") -> tuple[str, ...]:
    target = figure.target
    verdict = f"{target:g}: {'met' if figure.value <= target else 'MISSED'}" if target else ""
    ms = f"{figure.ms:,.1f}" if figure.ms else ""
    processor = f"{figure.processor:g} D" if figure.processor else ""
    return f"{figure.value:g} {figure.unit}", ms, processor, verdict
