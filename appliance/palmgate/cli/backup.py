"""Commands that back up a site and bring it back."""

import shutil
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from palmgate.cli import prompts
from palmgate.cli.context import actor, invoked
from palmgate.cli.people import File
from palmgate.errors import PalmgateError
from palmgate.service import backup as backups
from palmgate.service.restoring import recover_snapshot, restore_backup
from palmgate.settings import SETTINGS_FILE
from palmgate.store.audit import Event
from palmgate.store.files import replacing
from palmgate.store.replacing import PREVIOUS_FOLDER


def backup(context: typer.Context, file: File) -> None:
    """Write the whole site to one encrypted file. The door can keep running."""
    invocation, passphrase = invoked(context), prompts.passphrase(is_new=True)
    if file.is_dir() or not file.parent.is_dir():
        raise PalmgateError(f"{file}: give a file's name in a folder that exists")
    if file.resolve().is_relative_to(invocation.state.resolve()) and file.exists():
        raise PalmgateError(f"{file} is part of the state: give another name")
    with invocation.site() as call:
        prepared = invocation.state / call(backups.prepare_backup, passphrase, actor())
    try:
        with prepared.open("rb") as source, replacing(file) as output:
            shutil.copyfileobj(source, output)
    finally:
        prepared.unlink()
    print(f"Wrote {file}. It cannot be opened without the passphrase.")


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


def restore(context: typer.Context, file: File) -> None:
    """Bring back everything in a backup, settings included. Stop the daemon first."""
    invocation, passphrase = invoked(context), prompts.passphrase(is_new=False)
    with invocation.alone():
        manifest = restore_backup(invocation.state, file, passphrase, actor())
    age = datetime.now(UTC) - manifest.made_at
    old = (
        f"{age.days} days and {age.seconds // 3600} hours old"
        if age.days >= 0
        else "newer than this clock"
    )
    doubt = "" if manifest.clock_trusted else " by a clock that was not trusted"
    made = f"made {manifest.made_at:%Y-%m-%d %H:%M} UTC{doubt}"
    print(f"Restored {manifest.people} people. The backup is {old}: {made}.")
    print("Anyone removed or suspended since then is back.")
    if invocation.settings_file != invocation.state / SETTINGS_FILE:
        print(f"Its settings are in {invocation.state / SETTINGS_FILE}, not in the --config file.")
    _mention_previous(invocation.state)


def recover(context: typer.Context) -> None:
    """Replace a damaged database with its latest snapshot. Stop the daemon first."""
    invocation = invoked(context)
    invocation.require_site()
    with invocation.alone():
        snapshot = recover_snapshot(invocation.state)
        with closing(invocation.open_site()) as site:
            site.log(site.happening(Event.RESTORED, actor(), reason=f"snapshot {snapshot.stem}"))
    print(f"Recovered the snapshot {snapshot.stem}. People removed since then stay removed.")
    print("Every other change since then is lost: check suspensions, PINs and cards.")
    _mention_previous(invocation.state)


def _mention_previous(state: Path) -> None:
    if (state / PREVIOUS_FOLDER).exists():
        print(f"What was replaced stays in {state / PREVIOUS_FOLDER} for 30 days.")
