"""The command tree, and how errors end it."""

import gc
import logging
import os
import sys
import traceback
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from palmgate.cli.output import EXIT_ERROR, complain
from palmgate.errors import PalmgateError, UnconfirmedError
from palmgate_hardware.errors import DeviceError

# Each command's module, where it is a function of its own name or a group with "_app" added.
_MODULES = {
    "enroll": "enroll",
    **dict.fromkeys(("verify", "identify", "locate"), "photos"),
    "explain": "explain",
    "evaluate": "evaluate",
    "bench": "bench",
    **dict.fromkeys(("log", "inside", "visits", "passback"), "log"),
    **dict.fromkeys(("staff", "tokens"), "staff"),
    **dict.fromkeys(
        ("status", "alarms", "clock", "retention", "setup-code"),
        "door",
    ),
    **dict.fromkeys(("backup", "autobackup", "restore", "recover"), "backup"),
    "serve": "serve",
    "demo": "demo",
    "doctor": "doctor",
    "selftest": "first_days.selftest",
    "trial": "first_days.trial",
    "provision": "provision",
    "upgrade": "system.upgrade",
    "master-key": "system.master_key",
    **dict.fromkeys(("unlock", "lock", "lockdown"), "locking"),
    **dict.fromkeys(("hub", "join"), "system.hub"),
    "people": "people",
    "matching": "matching",
    "panel": "panel",
    **dict.fromkeys(("groups", "holidays"), "groups"),
}


class _Commands(TyperGroup):
    """Imports only the command that is run: all of them together take a second."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in _MODULES:
            return None
        module, name = (
            import_module(f"palmgate.cli.commands.{_MODULES[cmd_name]}"),
            cmd_name.replace("-", "_"),
        )
        holder = typer.Typer(add_completion=False)
        if group := getattr(module, f"{name}_app", None):
            holder.add_typer(group, name=cmd_name)
        else:
            holder.command(cmd_name)(getattr(module, name))
        command = typer.main.get_group(holder).commands[cmd_name]
        for each in getattr(command, "commands", {"": command}).values():
            each.parse_args = partial(_parse_strictly, each)
        return command


def _parse_strictly(command: Any, context: Any, args: list[str]) -> Any:
    """An option that takes one value would otherwise keep only the last, without a word."""
    given = command.make_parser(context).parse_args(list(args))[2]
    for option in given:
        if given.count(option) > 1 and not getattr(option, "multiple", False):
            raise PalmgateError(
                f"give {' or '.join(option.opts + option.secondary_opts)} only once"
            )
    return type(command).parse_args(command, context, args)


app = typer.Typer(
    cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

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
    from palmgate.cli.context import Invocation, default_state

    gc.freeze()  # so that no collection, the one at exit included, looks through the libraries
    gc.enable()
    context.obj = Invocation(state or default_state(), config)
    if context.invoked_subcommand not in ("serve", "provision", "upgrade"):  # others read theirs
        os.umask(0o077)  # exports, reports and overlays hold names or hands
    if context.invoked_subcommand not in ("doctor", "provision", "upgrade"):  # which mend things
        context.obj.settings  # noqa: B018 (raises if they are wrong)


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
