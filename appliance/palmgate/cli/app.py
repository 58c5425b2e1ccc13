"""The command tree, and how errors end it."""

import logging
import os
import sys
import traceback
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from palmgate.cli import (
    backup,
    bench,
    demo,
    doctor,
    door,
    enroll,
    evaluate,
    explain,
    groups,
    log,
    matching,
    panel,
    people,
    photos,
    provision,
    serve,
)
from palmgate.cli.context import Invocation, default_state
from palmgate.cli.output import EXIT_ERROR, complain
from palmgate.errors import PalmgateError, UnconfirmedError
from palmgate_hardware.errors import DeviceError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"palmgate {version('palmgate')}")
        raise typer.Exit


@app.callback()
def options(
    context: typer.Context,
    state: Annotated[
        Path | None,
        typer.Option(envvar="PALMGATE_STATE", metavar="DIR", help="The site's database and keys."),
    ] = None,
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Settings. By default, palmgate.toml in the state."),
    ] = None,
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """A door kiosk that recognizes hands."""
    context.obj = Invocation(state or default_state(), config)
    if context.invoked_subcommand not in ("serve", "provision"):  # whose files others must read
        os.umask(0o077)  # exports, reports and overlays hold names or hands
    if context.invoked_subcommand not in ("doctor", "provision"):  # which help with wrong ones
        context.obj.settings  # noqa: B018 (raises if they are wrong)


for command in (
    enroll.enroll,
    photos.verify,
    photos.identify,
    photos.locate,
    explain.explain,
    evaluate.evaluate,
    bench.bench,
    log.log,
    door.status,
    door.unlock,
    door.lockdown,
    door.alarms,
    door.clock,
    door.retention,
    door.setup_code,
    backup.backup,
    backup.autobackup,
    backup.restore,
    backup.recover,
    serve.serve,
    demo.demo,
    doctor.doctor,
    provision.provision,
):
    app.command()(command)
app.add_typer(people.app, name="people")
app.add_typer(matching.app, name="matching")
app.add_typer(panel.app, name="panel")
app.add_typer(groups.groups_app, name="groups")
app.add_typer(groups.holidays_app, name="holidays")


def run() -> None:
    logging.basicConfig(format="palmgate: %(message)s", level=logging.WARNING)
    sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)  # type: ignore[union-attr]
    try:
        sys.exit(app(prog_name="palmgate", standalone_mode=False))
    except typer.TyperException as error:
        complain(error.format_message())
    except UnconfirmedError as error:
        complain(f"{error}: confirm with --yes")
    except (PalmgateError, DeviceError) as error:
        complain(str(error))
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except typer.Abort:
        complain("stopped")
    except Exception as error:  # Python's own exit status of 1 would read as a rejection
        place = traceback.extract_tb(error.__traceback__)[-1]
        complain(f"unexpected {error!r} at {Path(place.filename).name}:{place.lineno}")
    sys.exit(EXIT_ERROR)
