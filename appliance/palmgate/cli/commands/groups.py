"""Commands for groups, their hours, and holidays."""

from typing import Annotated

import typer

from palmgate.access.policy import EVERY_DOOR
from palmgate.cli import prompts
from palmgate.cli.arguments import AsJson, Widens
from palmgate.cli.context import actor, invoked
from palmgate.cli.output import print_records
from palmgate.errors import PalmgateError
from palmgate.service.people import groups, holidays
from palmgate.terminal import one_line

groups_app = typer.Typer(
    no_args_is_help=True, help="Groups, with the doors and hours that they grant."
)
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
        ("Group", "Members", "Grants"),
        lambda g: (g.name + " (default)" * g.is_default, g.members, _grants(g)),
        as_json=json,
    )


@groups_app.command("set")
def set_group(
    context: typer.Context,
    name: Name,
    hours: Annotated[list[str] | None, typer.Argument(metavar="[HOURS]...")] = None,
    door: Annotated[
        list[str] | None,
        typer.Option(help="Whose hours these are. By default, each door that is for everyone."),
    ] = None,
    any_time: Annotated[bool, typer.Option("--any-time", help="In place of hours.")] = False,
    no_doors: Annotated[bool, typer.Option("--no-doors", help="Grant nothing.")] = False,
    offline: Annotated[
        bool | None,
        typer.Option(
            "--offline/--no-offline", help="Admit them also at a door that is long out of touch."
        ),
    ] = None,
    yes: Widens = False,
) -> None:
    """Make a group or replace its hours, such as 'mon-fri 08:00-18:00'.

    A new group without hours may come at any time.
    """
    if no_doors and (hours or door or any_time):
        raise PalmgateError("--no-doors takes neither hours nor --door")
    if any_time and hours:
        raise PalmgateError("give either hours or --any-time")
    keeps_hours = no_doors or (offline is not None and not (hours or door or any_time))
    wanted = groups.GroupChange(
        doors={} if no_doors else None,
        hours=None if keeps_hours else hours or [],
        at=door or [EVERY_DOOR],
        offline=offline,
    )
    _change(context, name, wanted, yes=yes, names_hours=bool(hours) or any_time)


@groups_app.command()
def revoke(
    context: typer.Context, name: Name, door: Annotated[str, typer.Argument(metavar="DOOR")]
) -> None:
    """Take a door from a group. '*' takes those that it has because they are for everyone."""
    _change(context, name, groups.GroupChange(without=[door]), yes=False, names_hours=True)


def _change(
    context: typer.Context, name: str, wanted: groups.GroupChange, *, yes: bool, names_hours: bool
) -> None:
    with invoked(context).site(create=True) as call:
        group = call(groups.set_group, name, wanted, actor(), yes, names_hours)
    print(f"{group.name} may come: {_grants(group)}.")


def _grants(group: groups.GroupRecord) -> str:
    return groups.describe_grants(group.doors) + ", also offline" * group.offline


@groups_app.command()
def default(
    context: typer.Context, name: Annotated[str | None, typer.Argument(metavar="[NAME]")] = None
) -> None:
    """Show or choose the group that someone joins who is added without any. '' is none."""
    with invoked(context).site(create=True) as call:
        chosen = (
            call(groups.default_group)
            if name is None
            else call(groups.set_default_group, name or None, actor())
        )
    print(one_line(chosen) if chosen else "There is none: new people need --group.")


@groups_app.command()
def move(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="FROM")],
    to: Annotated[str, typer.Argument(metavar="TO")],
) -> None:
    """Move all the members of one group to another, in one step."""
    with invoked(context).site() as call:
        count = call(groups.move_members, name, to, actor())
    print(f"People moved from {name} to {to}: {count}.")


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
        records = call(holidays.list_holidays)
    print_records(records, ("Day", "Name"), lambda each: (each.day, each.name), as_json=json)


@holidays_app.command("add")
def add_holiday(context: typer.Context, day: Day, name: Name = "", yes: Widens = False) -> None:
    """Make a day a holiday."""
    holiday = prompts.day(day)
    with invoked(context).site(create=True) as call:
        call(holidays.add_holiday, holiday, name, actor(), yes)
    print(f"{holiday} is a holiday.")


@holidays_app.command("remove")
def remove_holiday(context: typer.Context, day: Day, yes: Widens = False) -> None:
    """Make a holiday an ordinary day again."""
    with invoked(context).site() as call:
        call(holidays.remove_holiday, prompts.day(day), actor(), yes)
    print(f"Removed {day}.")
