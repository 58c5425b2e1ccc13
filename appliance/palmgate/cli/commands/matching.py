"""Commands about how well recognition is doing at a site."""

from typing import Annotated

import typer

from palmgate.cli.arguments import AsJson
from palmgate.cli.context import actor, invoked
from palmgate.cli.output import print_json, print_table
from palmgate.errors import PalmgateError
from palmgate.service.hands import adapting, threshold_check
from palmgate.service.hands import matching as service

matching_app = typer.Typer(
    help="Show the chance that a stranger gets in, and whose scores are slipping."
)
LEAST_CHANCE = 1e-9  # an extrapolation says nothing useful beyond this


@matching_app.callback(invoke_without_command=True)
def show(context: typer.Context, json: AsJson = False) -> None:
    if context.invoked_subcommand:
        return
    with invoked(context).site() as call:
        now = call(service.matching)
    print_json(now) if json else _print(now)


@matching_app.command()
def check(
    context: typer.Context,
    reset: Annotated[
        bool, typer.Option("--reset", help="Drop any earlier tightening first.")
    ] = False,
) -> None:
    """Check the threshold on this site's hands now, as the daemon does each day."""
    with invoked(context).site() as call:
        call(threshold_check.reset_threshold if reset else threshold_check.check_threshold, actor())
        _print(call(service.matching))


@matching_app.command()
def undo(
    context: typer.Context,
    person_id: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    everyone: Annotated[bool, typer.Option("--everyone")] = False,
) -> None:
    """Drop what templates have learned since enrollment."""
    if everyone == (person_id is not None):
        raise PalmgateError("give an ID or --everyone")
    with invoked(context).site() as call:
        count = call(adapting.undo_adaptation, person_id, actor())
    print(f"Hands put back to their enrollment: {count}.")


def _print(now: service.Matching) -> None:
    odds = float(f"{1 / max(now.stranger_chance, LEAST_CHANCE):.0e}")
    basis = "assumed, for want of enough hands"
    if now.comparisons:
        basis = f"extrapolated from {now.comparisons:,} comparisons on {now.checked_at:%Y-%m-%d}"
    print(f"A stranger's hand matches about 1 time in {odds:,.0f}, or less ({basis}).")
    tightened = f", after tightening by {now.tightening:g}" if now.tightening else ""
    print(f"The threshold is {now.threshold:g}{tightened}. Adapted hands: {now.adapted_hands}.")
    if now.slipping:
        rows = [(each.id, each.first_score, each.recent_score) for each in now.slipping]
        print_table(("Should enroll again", "First scores", "Recent scores"), rows)
    else:
        print("Nobody's scores are slipping.")
