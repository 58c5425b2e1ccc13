"""Plot how the benchmark's figures grow with the site."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from palmgate.evaluation.bench.run import Measured

_PANELS = {
    "A whole placement": (
        "search for a member, median",
        "search for a stranger, median",
        "search for a hard placement, median",
    ),
    "Enrolling and starting": ("enrolling one more, median", "start to ready"),
    "Memory": ("daemon's peak memory",),
}


def plot_growth(steps: Sequence[Measured], file: Path) -> None:
    figure, sizes = Figure((11, 3.8), layout="constrained"), [step.hands for step in steps]
    for axes, (title, names) in zip(figure.subplots(1, 3), _PANELS.items(), strict=True):
        for name in names:
            figures = [step.totals[name] for step in steps]
            (line,) = axes.semilogx(sizes, [each.value for each in figures], "o-", label=name)
            axes.axhline(figures[0].target, color=line.get_color(), linestyle=":")
        axes.set(title=title, xlabel="Hands (dotted: target)", ylabel=figures[0].unit)
        axes.set_ylim(bottom=0)
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.22), frameon=False)
    figure.savefig(file, format="png", dpi=90)
