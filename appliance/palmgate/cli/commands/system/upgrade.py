"""Commands that install a newer release."""

import os
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from palmgate.cli.arguments import File
from palmgate.cli.context import APPLIANCE_STATE, invoked
from palmgate.cli.output import EXIT_REFUSED, print_json
from palmgate.errors import PalmgateError
from palmgate.service.upkeep.upgrading import describe
from palmgate.store.state import State
from palmgate.terminal import one_line
from palmgate.upgrade import offer, signatures
from palmgate.upgrade.progress import WORK_FOLDER, Stage, read_progress
from palmgate_hardware.host import LinuxHost

ROOT = Path("/")
upgrade_app = typer.Typer(no_args_is_help=True, help="Install a newer release, safely.")


@upgrade_app.command()
def trust(files: Annotated[list[Path], typer.Argument(metavar="KEY.pub...")]) -> None:
    """Choose the SSH keys that may sign upgrades, in place of any before."""
    _require_root()
    signatures.trust(ROOT, [file.read_text("utf-8-sig", errors="replace") for file in files])
    print("From now on, only a package signed with " + " or ".join(map(str, files)) + " upgrades.")


@upgrade_app.command()
def install(
    context: typer.Context,
    file: File,
    stick: Annotated[bool, typer.Option("--stick", help="FILE is on the USB stick.")] = False,
    wait: Annotated[bool, typer.Option(help="Follow it to its end.")] = True,
) -> None:
    """Check the signature in FILE.sig, install the package, and go back if it does not work."""
    _require_root()
    if (invocation := invoked(context)).state.resolve() != APPLIANCE_STATE:
        raise PalmgateError(f"only the package's site in {APPLIANCE_STATE} is upgraded this way")
    invocation.require_site()
    os.umask(0o022)  # for the system's files
    with LinuxHost().stick() if stick else nullcontext(Path()) as folder:
        offer.begin(ROOT, folder / file, APPLIANCE_STATE)
    print("The package is accepted. The upgrade goes on even if this command is ended.")
    stage = Stage.ACCEPTED
    while wait and not stage.is_final:
        time.sleep(1)
        if (progress := read_progress(ROOT / WORK_FOLDER)) and progress.stage is not stage:
            stage = progress.stage
            print(one_line(describe(progress)))
    if wait and stage is not Stage.DONE:
        raise typer.Exit(EXIT_REFUSED)


@upgrade_app.command()
def status(as_json: Annotated[bool, typer.Option("--json")] = False) -> None:
    """Show how the latest upgrade stands."""
    progress = read_progress(ROOT / WORK_FOLDER)
    if as_json:
        print_json(progress)
    else:
        print(one_line(describe(progress)) if progress else "There has been no upgrade.")


@upgrade_app.command(hidden=True)
def open_site(context: typer.Context) -> None:
    """For the release before this one, which holds the state's lock while it upgrades."""
    State(invoked(context).state).close()


def _require_root() -> None:
    if os.geteuid():
        raise PalmgateError("this changes the system: use sudo")
