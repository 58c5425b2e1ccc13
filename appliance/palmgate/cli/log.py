"""The command that shows and checks the log."""

from typing import Annotated

import typer

from palmgate.cli.context import invoked
from palmgate.cli.output import one_line, print_json
from palmgate.cli.photos import AsJson
from palmgate.errors import PalmgateError
from palmgate.service.log import LogRecord, check_log, read_log


def log(
    context: typer.Context,
    json: AsJson = False,
    check: Annotated[
        bool, typer.Option("--check", help="Look for edited, removed or cut-off entries.")
    ] = False,
) -> None:
    """Show what has happened, oldest first."""
    with invoked(context).site() as call:
        if check:
            if problems := call(check_log):
                raise PalmgateError(f"the log was tampered with: {'; '.join(problems[:10])}")
            print_json({"intact": True}) if json else print("The log is intact.")
            return
        after_seq = 0
        while page := call(read_log, after_seq):
            for record in page:
                print_json(record) if json else print(describe(record))
            after_seq = page[-1].seq


def describe(record: LogRecord) -> str:
    details = ", ".join(filter(None, (record.person, record.reason, f"by {record.actor}")))
    at = record.at.astimezone().isoformat(" ", "seconds")
    return one_line(f"{record.seq:>5}  {at}  {record.event:<9} {details}")
