"""Commands for groups, their hours, and holidays."""

from typing import Annotated

import typer

from palmgate.cli import prompts
from palmgate.cli.arguments import AsJson
from palmgate.cli.context import actor, invoked
from palmgate.cli.output import print_records
from palmgate.service.people import groups

groups_app = typer.Typer(no_args_is_help=True, help="Groups and their weekly hours.")
holidays_app = typer.Typer(no_args_is_help=True, help="Days on which only 'hol' hours apply.")
Name = Annotated[str, typer.Argument(metavar="NAME")]
Day = Annotated[str, typer.Argument(metavar="DATE")]


@groups_app.command("list")
def list_groups(context: typer.Context, json: AsJson = False) -> None:
    """List the groups."""
    with invoked(context).site() as call:
        records = call(groups.list_groups)
    print_records(
        records,
        ("Group", "Members", "Hours"),
        lambda g: (g.name, g.members, "; ".join(g.hours) or "at any time"),
        as_json=json,
    )


@groups_app.command("set")
def set_group(
    context: typer.Context,
    name: Name,
    hours: Annotated[list[str] | None, typer.Argument(metavar="[HOURS]...")] = None,
) -> None:
    """Make a group or replace its hours, such as 'mon-fri 08:00-18:00'. None means any time."""
    with invoked(context).site(create=True) as call:
        call(groups.set_group, name, hours or [], actor())
    print(f"{name} may come {'; '.join(hours or ['at any time'])}.")


@groups_app.command("remove")
def remove_group(context: typer.Context, name: Name) -> None:
    """Remove a group that has no members."""
    with invoked(context).site() as call:
        call(groups.remove_group, name, actor())
    print(f"Removed {name}.")


@holidays_app.command("list")
def list_holidays(context: typer.Context, json: AsJson = False) -> None:
    """List the holidays."""
    with invoked(context).site() as call:
        records = call(groups.list_holidays)
    print_records(records, ("Day", "Name"), lambda each: (each.day, each.name), as_json=json)


@holidays_app.command("add")
def add_holiday(context: typer.Context, day: Day, name: Name = "") -> None:
    """Make a day a holiday."""
    holiday = prompts.day(day)
    with invoked(context).site(create=True) as call:
        call(groups.add_holiday, holiday, name, actor())
    print(f"{holiday} is a holiday.")


@holidays_app.command("remove")
def remove_holiday(context: typer.Context, day: Day) -> None:
    """Make a holiday an ordinary day again."""
    with invoked(context).site() as call:
        call(groups.remove_holiday, prompts.day(day), actor())
    print(f"Removed {day}.")
