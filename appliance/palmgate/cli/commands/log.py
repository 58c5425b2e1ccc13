"""The command that shows, exports and checks the log."""

from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from palmgate.cli import prompts
from palmgate.cli.arguments import AsJson
from palmgate.cli.context import actor, invoked
from palmgate.cli.output import json_line, one_line, print_json
from palmgate.csv_files import write_table
from palmgate.errors import PalmgateError
from palmgate.service.site.log import (
    LOG_COLUMNS,
    LogFilter,
    LogRecord,
    all_pages,
    check_log,
    log_cells,
    read_log,
    record_export,
)
from palmgate.store.audit import Event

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
        pages = all_pages(lambda after_seq: call(read_log, wanted, after_seq))
        if check:
            if problems := call(check_log):
                raise PalmgateError(f"the log is not intact: {'; '.join(problems[:10])}")
            print_json({"intact": True}) if json else print("The log is intact.")
        elif csv:
            write_table(csv, LOG_COLUMNS, map(log_cells, chain.from_iterable(pages)))
            call(record_export, "log", actor())
            print(f"Wrote {csv}.")
        else:
            for page in pages:
                print("\n".join(map(json_line if json else describe, page)))


def describe(record: LogRecord) -> str:
    details = ", ".join(filter(None, (record.person, record.reason, f"by {record.actor}")))
    at = record.at.isoformat(" ", "seconds") + (" " if record.clock_trusted else "?")
    return one_line(f"{record.seq:>5}  {at} {record.event:<9} {details}")
