"""Commands that import and export member lists.

They load their services only when they run, since every `people` command imports this file.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from palmgate.cli.arguments import File
from palmgate.cli.context import actor, invoked
from palmgate.dates import DateOrder
from palmgate.errors import PalmgateError
from palmgate.service.people import people
from palmgate.terminal import one_line

if TYPE_CHECKING:
    from palmgate.service.lists.preview import PersonChange, Value
    from palmgate.service.people.importing import ImportResult

_LEFT_ALONE = {
    "source": "the source {source} manages them; --take-over moves them to this one",
    "visitor": "that is a visitor's ID",
    "staff": "they are staff",
}


def import_list(
    context: typer.Context,
    file: File,
    source: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Where the list comes from. It manages only its own people."
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show what would change.")
    ] = False,
    suspend_missing: Annotated[
        bool, typer.Option("--suspend-missing", help="Suspend the source's people who are missing.")
    ] = False,
    take_over: Annotated[
        bool, typer.Option("--take-over", help="Move listed people here from other sources.")
    ] = False,
    mapping: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="FIELD=COLUMN",
            help="The column of id, name, first_name, last_name, group, card, facility, "
            "valid_from, valid_until, status, active or suspended; or one to ignore.",
        ),
    ] = None,
    status: Annotated[
        list[str] | None,
        typer.Option(metavar="WORD=MEANING", help="Whether a status is active or suspended."),
    ] = None,
    dates: Annotated[DateOrder | None, typer.Option(help="How to read 01/02/27.")] = None,
    encoding: Annotated[
        str | None, typer.Option(help="If a CSV file is not Unicode, such as cp1250.")
    ] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="If a workbook has several lists.")
    ] = None,
    group: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="For new people, if the list names no groups."),
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Confirm a sweeping change, and dates that are cleared.")
    ] = False,
    give_back: Annotated[
        bool, typer.Option("--give-back", help="Also what an admin has taken away.")
    ] = False,
) -> None:
    """Add and update people from a CSV, XLSX or ODS file, all or nothing.

    --map, --status, --dates, --encoding, --sheet and --group are remembered for the source.
    """
    from palmgate.csv_files import read_limited
    from palmgate.service.people.importing import ImportOptions, import_file

    data = read_limited(file)
    options = ImportOptions(
        dry_run=dry_run,
        suspend_missing=suspend_missing,
        confirmed=yes,
        source=source,
        take_over=take_over,
        dates=dates,
        encoding=encoding,
        sheet=sheet,
        mapping=mapping or [],
        statuses=status or [],
        group=group,
        give_back=give_back,
    )
    with invoked(context).site(create=True) as call:
        imported = call(import_file, data, str(file), options, actor())
    if imported.refusal:
        raise PalmgateError(imported.refusal.error)
    assert imported.result
    print("\n".join(map(one_line, _report(imported.result, imported.ignored_columns, dry_run))))


def export_list(context: typer.Context, file: File) -> None:
    """Write everyone but visitors as a CSV file that imports back unchanged."""
    from palmgate.csv_files import write_table
    from palmgate.service.lists.exporting import COLUMNS, member_rows, record_export

    with invoked(context).site() as call:
        rows = list(member_rows(people.all_people(lambda after: call(people.people_after, after))))
        write_table(file, COLUMNS, rows)
        call(record_export, len(rows), actor())
    print(f"Wrote {len(rows)} people to {file}.")


def _report(result: "ImportResult", ignored: list[str], dry_run: bool) -> Iterator[str]:
    yield from (f"! new group, allowed at any time: {group}" for group in result.new_groups)
    yield from map(_line, result.changes)
    yield from (f"keep the admin {person} as they are" for person in result.spared)
    for each in result.left_alone:
        why = _LEFT_ALONE[each.reason].format(source=each.source)
        yield f"leave {each.id} {each.name} alone: {why}"
    for held in result.held_back:
        yield f"held back {held.id} {held.name}: {held.why}; needs --{held.needs.replace('_', '-')}"
    yield from (f"no access for {each}: they are in no group" for each in result.without_group)
    yield from (f"ignored column: {column}" for column in ignored)
    if dry_run and result.sweeping:
        yield f"needs --yes: {result.sweeping}"
    counts = [
        f"{len(result.added)} added",
        f"{len(result.updated)} updated",
        f"{len(result.suspended)} suspended",
        f"{result.unchanged} unchanged",
    ]
    counts += [f"{len(result.left_alone)} left alone"] if result.left_alone else []
    counts += [f"{len(result.held_back)} held back"] if result.held_back else []
    yield f"{'Dry run, nothing saved' if dry_run else 'Imported'}: {', '.join(counts)}."


def _line(change: "PersonChange") -> str:
    if change.kind == "add":
        details = "; ".join(f"{each.field} {_shown(each.new)}" for each in change.fields)
        return f"add {change.id}: {change.name}" + (f" ({details})" if details else "")
    who = f"{'! ' if change.widens else ''}{change.kind} {change.id} {change.name}"
    if change.kind == "suspend":
        return f"{who}: not on the list"
    details = "; ".join(f"{c.field} {_shown(c.old)} -> {_shown(c.new)}" for c in change.fields)
    return f"{who}: {details}"


def _shown(value: "Value") -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (", ".join(value) if isinstance(value, list) else value) or "none"
