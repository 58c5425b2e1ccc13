"""The command that shows, exports and checks the log."""

from dataclasses import astuple
from pathlib import Path
from typing import Annotated

import typer

from palmgate.cli import prompts
from palmgate.cli.context import actor, invoked
from palmgate.cli.output import one_line, print_json
from palmgate.cli.photos import AsJson
from palmgate.errors import PalmgateError
from palmgate.service.log import (
    LOG_COLUMNS,
    LogFilter,
    LogRecord,
    all_pages,
    check_log,
    note_export,
    read_log,
)
from palmgate.store.audit import Event
from palmgate.tables import write_table

Day = Annotated[str | None, typer.Option(metavar="DATE", help="Included.")]


def log(
    context: typer.Context,
    json: AsJson = False,
    check: Annotated[
        bool, typer.Option("--check", help="Look for edited, removed or cut-off entries.")
    ] = False,
    person: Annotated[str | None, typer.Option(metavar="ID")] = None,
    event: Event | None = None,
    since: Day = None,
    until: Day = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write it as CSV.")] = None,
) -> None:
    """Show what has happened, oldest first."""
    wanted = LogFilter(
        person, event, *(prompts.day(each) if each else None for each in (since, until))
    )
    with invoked(context).site() as call:
        records = all_pages(lambda after_seq: call(read_log, wanted, after_seq))
        if check:
            if problems := call(check_log):
                raise PalmgateError(f"the log is not intact: {'; '.join(problems[:10])}")
            print_json({"intact": True}) if json else print("The log is intact.")
        elif csv:
            write_table(csv, LOG_COLUMNS, map(astuple, records))
            call(note_export, "log", actor())
            print(f"Wrote {csv}.")
        else:
            for record in records:
                print_json(record) if json else print(describe(record))


def describe(record: LogRecord) -> str:
    details = ", ".join(filter(None, (record.person, record.reason, f"by {record.actor}")))
    at = record.at.isoformat(" ", "seconds") + (" " if record.clock_trusted else "?")
    return one_line(f"{record.seq:>5}  {at} {record.event:<9} {details}")
