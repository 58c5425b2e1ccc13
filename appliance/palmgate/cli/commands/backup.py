"""Commands that back up a site and bring it back."""

from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from palmgate.cli import prompts
from palmgate.cli.arguments import File, Widens
from palmgate.cli.context import Invocation, actor, invoked
from palmgate.errors import PalmgateError
from palmgate.service.people.removal import finish_removals
from palmgate.service.site.site import Site
from palmgate.service.upkeep import backup as backups
from palmgate.service.upkeep.giving_back import Wishes
from palmgate.service.upkeep.ledger_copies import remember_folder
from palmgate.service.upkeep.restoring import recover_snapshot, restore_backup
from palmgate.settings import SETTINGS_FILE, Settings
from palmgate.store.files import replacing
from palmgate.store.replacing import PREVIOUS_FOLDER
from palmgate.store.state import State
from palmgate.terminal import one_line
from palmgate_hardware.clock import SystemClock

_BY_A_COPY = "Access taken away since then stays so, if the backups' folder was at hand then."


def backup(context: typer.Context, file: File) -> None:
    """Write the whole site to one encrypted file. The door can keep running."""
    invocation, passphrase = invoked(context), prompts.passphrase(is_new=True)
    if file.is_dir() or not file.parent.is_dir():
        raise PalmgateError(f"{file}: give a file's name in a folder that exists")
    if file.resolve().is_relative_to(invocation.state.resolve()) and file.exists():
        raise PalmgateError(f"{file} is part of the state: give another name")
    with invocation.site() as call, replacing(file) as output:
        call(remember_folder, file.parent.resolve())
        damaged = call(backups.back_up, output, passphrase, actor())
    print(f"Wrote {file}, and read it back. It cannot be opened without the passphrase.")
    if damage := backups.describe_damage(damaged):
        raise PalmgateError(f"{damage}. The backup lacks them, so keep your older ones")


def autobackup(
    context: typer.Context,
    folder: Annotated[Path | None, typer.Argument(metavar="[FOLDER]")] = None,
    off: Annotated[bool, typer.Option("--off", help="Stop automatic backups.")] = False,
) -> None:
    """Have the daemon back up to a folder or a mounted stick, starting now."""
    if off == (folder is not None):
        raise PalmgateError("give either a folder or --off")
    passphrase = prompts.passphrase(is_new=True) if folder else ""
    with invoked(context).site() as call:
        call(backups.plan_backups, folder and folder.absolute(), passphrase, actor())
    print(f"Backed up to {folder}. The daemon will go on doing so." if folder else "Stopped.")


def restore(
    context: typer.Context,
    file: File,
    keep_tokens: Annotated[
        bool, typer.Option("--keep-tokens", help="Let all the backup's API tokens work again.")
    ] = False,
    as_it_was: Annotated[
        bool, typer.Option("--as-it-was", help="Also undo removals and suspensions made since.")
    ] = False,
    another_door: Annotated[
        bool, typer.Option("--another-door", help="The kiosk that made it stays in use too.")
    ] = False,
    yes: Widens = False,
) -> None:
    """Bring back everything in a backup, settings included. Stop the daemon first."""
    invocation, passphrase = invoked(context), prompts.passphrase(is_new=False)
    wishes = Wishes(keep_tokens, as_it_was, another_door, yes)
    with invocation.alone():
        restored = restore_backup(invocation.state, file, passphrase, actor(), wishes)
        _finish_removals(invocation)
    age = datetime.now(UTC) - restored.made_at
    old = (
        f"{age.days} days and {age.seconds // 3600} hours old"
        if age.days >= 0
        else "newer than this clock"
    )
    doubt = "" if restored.clock_trusted else " by a clock that was not trusted"
    made = f"made {restored.made_at:%Y-%m-%d %H:%M} UTC{doubt}"
    print(f"Restored {restored.people} people. The backup is {old}: {made}.")
    if restored.is_hub and not (as_it_was or restored.knows_withdrawals):
        print("Start the hub at its old address. Its doors then tell it who was removed since.")
    elif as_it_was or not restored.knows_withdrawals:
        print("Anyone removed or suspended since then is back.")
    elif not restored.is_same_site:
        print(_BY_A_COPY)
    _list("Not given back:", restored.withdrawn)
    _list("Given back:", restored.given_back)
    if restored.lockdown:
        print("The door is in lockdown.")
    if invocation.settings_file != invocation.state / SETTINGS_FILE:
        print(f"Its settings are in {invocation.state / SETTINGS_FILE}, not in the --config file.")
    _mention_previous(invocation.state)


def recover(
    context: typer.Context,
    yes: Annotated[
        bool, typer.Option("--yes", help="Even if it is not damaged, or access widens.")
    ] = False,
) -> None:
    """Replace a damaged database with its latest snapshot. Stop the daemon first."""
    invocation = invoked(context)
    invocation.require_site()
    with invocation.alone():
        snapshot, outcome = recover_snapshot(invocation.state, actor(), confirmed=yes)
        _finish_removals(invocation)
    print(f"Recovered the snapshot {snapshot.stem}.")
    if not outcome.knows_withdrawals:
        print("The ledger was damaged, so access taken away since then may be back.")
    elif not outcome.is_same_site:
        print(_BY_A_COPY)
    elif not outcome.given_back:
        print("Access taken away since then stays so.")
    print("Every other change since then is lost: check new people, PINs and cards.")
    _list("Not given back:", outcome.withdrawn)
    _list("Given back:", outcome.given_back)
    _mention_previous(invocation.state)


def _finish_removals(invocation: Invocation) -> None:
    """Now, so that nobody removed stays on the card until the next start."""
    with closing(Site(State(invocation.state), Settings(), SystemClock())) as site:
        finish_removals(site)


def _list(heading: str, lines: list[str]) -> None:
    if lines:
        print(heading, *(f"  {one_line(each)}" for each in lines), sep="\n")


def _mention_previous(state: Path) -> None:
    if (state / PREVIOUS_FOLDER).exists():
        print(f"What was replaced stays in {state / PREVIOUS_FOLDER} for 30 days.")
