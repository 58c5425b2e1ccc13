"""Back up a running site, by hand and on a schedule."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from pydantic import BaseModel

from palmgate.phrases import say
from palmgate.service.site.site import Site
from palmgate.service.upkeep.ledger_copies import door_code, enter_plan, mounted
from palmgate.settings import SETTINGS_FILE
from palmgate.store import facts
from palmgate.store.archive import (
    SALT_BYTES,
    BackupError,
    BackupKey,
    check_archive,
    write_archive,
)
from palmgate.store.audit import HEAD_FILE, Event
from palmgate.store.database import DATABASE_FILE
from palmgate.store.files import replacing
from palmgate.store.keys import KEYS_FOLDER, MASTER_KEY_FILE, TLS_FILE, seal, unseal

MANIFEST_FILE = "manifest.json"
_PLAN_KEY = facts.BACKUP_PLAN.name
DAMAGE_FAULT = "damage"
DAMAGED_SUFFIX = "-damaged"
NAMED_HANDS = 10


class Manifest(BaseModel):
    made_at: datetime
    clock_trusted: bool
    people: int


@dataclass(frozen=True)
class BackupStatus:
    folder: Path | None
    last_at: datetime | None
    due: bool
    overdue: bool


def back_up(site: Site, output: BinaryIO, passphrase: str, actor: str) -> list[str]:
    """Write a backup to a file that the caller opened, since the daemon may lack the right."""
    return write_backup(site, output, BackupKey.new(passphrase), actor)


def write_backup(site: Site, output: BinaryIO, key: BackupKey, actor: str) -> list[str]:
    """Write it, and read it back. Returns the hands in it that are damaged."""
    state = site.state
    with state.snapshots.copy_lock:  # also keeps every key from being destroyed meanwhile
        site.journal.flush()
        # Read first: a head that is older than the log is harmless, and a newer one is not.
        head = state.audit.sealed_head()
        heads = [(f"{KEYS_FOLDER}/{HEAD_FILE}", head)] if head else []
        with state.database.frozen() as (rows, content):
            damaged, now = state.templates.damaged(rows), site.clock.now()
            people = state.roster.count()
            manifest = Manifest(made_at=now.wall, clock_trusted=now.trusted, people=people)
            first: list[tuple[str, BinaryIO | bytes]] = [
                (MANIFEST_FILE, manifest.model_dump_json().encode()),
                (DATABASE_FILE, content),
            ]
            write_archive(output, key, chain(first, heads, _small_members(site)))
    check_archive(output, key)
    site.journal.record(site.journal.entry(Event.BACKUP, actor))
    site.journal.set_fault(DAMAGE_FAULT, describe_damage(damaged))
    return damaged


def describe_damage(hands: list[str]) -> str | None:
    named = ", ".join(hands[:NAMED_HANDS]) + (", …" if hands[NAMED_HANDS:] else "")
    return (
        say(
            "stored_hands_damaged",
            "{count} stored hands are damaged: {hands}",
            count=len(hands),
            hands=named,
        )
        if hands
        else None
    )


def plan_backups(site: Site, folder: Path | None, passphrase: str, actor: str) -> None:
    """Start automatic backups, making the first at once, or with `None` stop them."""
    plan = None
    if folder:
        if folder.resolve().is_relative_to(site.state.folder.resolve()):
            raise BackupError(
                say(
                    "backup_inside_state",
                    "{folder} is inside the state, and would be lost with it",
                    folder=folder,
                )
            )
        key = BackupKey.new(passphrase)
        _write_to_folder(site, folder, key, actor)
        sealed = seal(site.state.keyring.derive(_PLAN_KEY), key.salt + key.key, _PLAN_KEY)
        plan = facts.BackupPlan(folder=folder, sealed_key=sealed.hex(), since=site.clock.now().wall)
    reason = (
        say("backups_planned", "automatic backups to {folder}", folder=folder)
        if folder
        else say("backups_stopped", "automatic backups stopped")
    )
    with site.journal.transaction(site.journal.entry(Event.CHANGED, actor, reason=reason)):
        enter_plan(site.state, plan)


def backup_status(site: Site) -> BackupStatus:
    plan, last = site.state.facts.get(facts.BACKUP_PLAN), site.state.facts.get(facts.LAST_BACKUP)
    if plan is None:
        return BackupStatus(None, None, due=False, overdue=False)
    last_at = last or plan.since
    # Before or after, so that a clock which has gone back does not put backups off.
    periods = abs(site.clock.now().wall - last_at) / timedelta(
        hours=site.settings.backup.every_hours
    )
    return BackupStatus(plan.folder, last_at, due=periods >= 1, overdue=periods >= 2)


def back_up_if_due(site: Site) -> None:
    if (plan := site.state.facts.get(facts.BACKUP_PLAN)) and backup_status(site).due:
        secret = unseal(
            site.state.keyring.derive(_PLAN_KEY), bytes.fromhex(plan.sealed_key), _PLAN_KEY
        )
        _write_to_folder(
            site, plan.folder, BackupKey(secret[:SALT_BYTES], secret[SALT_BYTES:]), "door"
        )


def _write_to_folder(site: Site, folder: Path, key: BackupKey, actor: str) -> None:
    with mounted(site, folder):
        _rotate(site, folder, key, actor)


def _rotate(site: Site, folder: Path, key: BackupKey, actor: str) -> None:
    if not folder.is_dir():  # never made here: it would hide that the stick is gone
        raise BackupError(
            say(
                "backup_folder_missing",
                "{folder} is not there: is the stick plugged in and mounted?",
                folder=folder,
            )
        )
    # Named for this site and numbered, so that neither another kiosk's files nor a wrong clock
    # can confuse which to delete.
    prefix, now = f"palmgate-{door_code(site.state)}", site.clock.now().wall
    numbered = re.compile(rf"{prefix}-(\d{{6}})-[\d-]+\d({DAMAGED_SUFFIX})?\.backup")
    older = sorted(
        (int(m[1]), bool(m[2]), file)
        for file in folder.iterdir()
        if (m := numbered.fullmatch(file.name))
    )
    file = folder / f"{prefix}-{older[-1][0] + 1 if older else 1:06}-{now:%Y-%m-%d}.backup"
    with replacing(file) as output:
        is_damaged = bool(write_backup(site, output, key, actor))
    if is_damaged:
        file.rename(file.with_stem(file.stem + DAMAGED_SUFFIX))
    site.journal.record(backup=lambda: site.state.facts.set(facts.LAST_BACKUP, now))
    # One with damaged hands never takes the place of a whole one.
    replaceable = [old for _, damaged, old in older if damaged or not is_damaged]
    for old in replaceable[: max(len(replaceable) + 1 - site.settings.backup.keep, 0)]:
        old.unlink()


def _small_members(site: Site) -> Iterator[tuple[str, bytes]]:
    state = site.state
    yield MASTER_KEY_FILE, state.keyring.master  # the one in use, whatever became of its file
    for name, file in ((SETTINGS_FILE, site.settings_file), (TLS_FILE, state.folder / TLS_FILE)):
        if file.exists():
            yield name, file.read_bytes()
    for file in state.keyring.folder.iterdir():
        if file.name != HEAD_FILE and file.suffix != ".new":
            yield f"{KEYS_FOLDER}/{file.name}", file.read_bytes()
    for name in state.holds.mark_names():
        yield name, b""
