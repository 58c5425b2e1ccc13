"""Back up a running site, by hand and on a schedule."""

import re
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from uuid import uuid4

from pydantic import BaseModel
from sqlalchemy import func, select

from palmgate.service.site import Site
from palmgate.settings import SETTINGS_FILE
from palmgate.store.archive import SALT_BYTES, BackupError, BackupKey, write_archive
from palmgate.store.audit import HEAD_FILE, Event
from palmgate.store.database import DATABASE_FILE
from palmgate.store.files import make_private_folder, replacing
from palmgate.store.keys import KEYS_FOLDER, MASTER_KEY_FILE, seal, unseal
from palmgate.store.tables import Fact, Person

MANIFEST_FILE = "manifest.json"
OUTGOING_FOLDER = "outgoing"
PLAN_FACT = "automatic backup"
LAST_BACKUP_FACT = "last automatic backup"


class Manifest(BaseModel):
    made_at: datetime
    clock_trusted: bool
    people: int


class _Plan(BaseModel):
    folder: Path
    sealed_key: str
    since: datetime


@dataclass(frozen=True)
class BackupStatus:
    folder: Path | None
    last_at: datetime | None
    due: bool
    overdue: bool


def prepare_backup(site: Site, passphrase: str, actor: str) -> str:
    """Returns the backup's path within the state: the daemon may not write anywhere else."""
    name = f"{OUTGOING_FOLDER}/{uuid4()}.backup"
    write_backup(site, site.state.folder / name, BackupKey.new(passphrase), actor)
    return name


def write_backup(site: Site, file: Path, key: BackupKey, actor: str) -> None:
    folder = site.state.folder
    make_private_folder(folder / OUTGOING_FOLDER)
    copy = folder / OUTGOING_FOLDER / "copy.db"
    with site.state.snapshots.copying:  # also keeps every key from being destroyed meanwhile
        site.flush()
        # Read first: a head that is older than the log is harmless, and a newer one is not.
        head = site.state.keyring.folder / HEAD_FILE
        members = {f"{KEYS_FOLDER}/{HEAD_FILE}": head.read_bytes()} if head.exists() else {}
        try:
            site.state.database.copy_to(copy)
            with replacing(file) as output:
                write_archive(output, key, [*_members(site, copy), *members.items()])
        finally:
            copy.unlink(missing_ok=True)
    site.note(site.happening(Event.BACKUP, actor))


def plan_backups(site: Site, folder: Path | None, passphrase: str, actor: str) -> None:
    """Start automatic backups, making the first at once, or with `None` stop them."""
    plan = None
    if folder:
        if folder.resolve().is_relative_to(site.state.folder.resolve()):
            raise BackupError(f"{folder} is inside the state, and would be lost with it")
        key = BackupKey.new(passphrase)
        _write_to_folder(site, folder, key, actor)
        sealed = seal(site.state.keyring.derive(PLAN_FACT), key.salt + key.key, PLAN_FACT)
        plan = _Plan(folder=folder, sealed_key=sealed.hex(), since=site.clock.now().wall)
    reason = f"automatic backups {f'to {folder}' if folder else 'stopped'}"
    with site.change(site.happening(Event.CHANGED, actor, reason=reason)) as change:
        change.session.merge(Fact(name=PLAN_FACT, value=plan.model_dump_json() if plan else ""))


def backup_status(site: Site) -> BackupStatus:
    plan, last = _plan(site), site.state.fact(LAST_BACKUP_FACT)
    if plan is None:
        return BackupStatus(None, None, due=False, overdue=False)
    last_at = datetime.fromisoformat(last) if last else plan.since
    # Either way, so that a clock which has gone back does not put backups off.
    periods = abs(site.clock.now().wall - last_at) / timedelta(
        hours=site.settings.backup.every_hours
    )
    return BackupStatus(plan.folder, last_at, due=periods >= 1, overdue=periods >= 2)


def back_up_if_due(site: Site) -> None:
    if (plan := _plan(site)) and backup_status(site).due:
        secret = unseal(
            site.state.keyring.derive(PLAN_FACT), bytes.fromhex(plan.sealed_key), PLAN_FACT
        )
        _write_to_folder(
            site, plan.folder, BackupKey(secret[:SALT_BYTES], secret[SALT_BYTES:]), "door"
        )


def _plan(site: Site) -> _Plan | None:
    saved = site.state.fact(PLAN_FACT)
    return _Plan.model_validate_json(saved) if saved else None


def _write_to_folder(site: Site, folder: Path, key: BackupKey, actor: str) -> None:
    host = site.host
    with host.stick() if host and folder == host.stick_folder else nullcontext():
        _rotate(site, folder, key, actor)


def _rotate(site: Site, folder: Path, key: BackupKey, actor: str) -> None:
    if not folder.is_dir():  # never made here: it would hide that the stick is gone
        raise BackupError(f"{folder} is not there: is the stick plugged in and mounted?")
    # Named for this site and numbered, so that neither another kiosk's files nor a wrong clock
    # can confuse which to delete.
    prefix, now = f"palmgate-{site.state.keyring.site_code}", site.clock.now().wall
    numbered = re.compile(rf"{prefix}-(\d{{6}})-[\d-]+\.backup")
    older = sorted(
        (int(m[1]), file) for file in folder.iterdir() if (m := numbered.fullmatch(file.name))
    )
    number = older[-1][0] + 1 if older else 1
    write_backup(site, folder / f"{prefix}-{number:06}-{now:%Y-%m-%d}.backup", key, actor)
    site.state.set_fact(LAST_BACKUP_FACT, now.isoformat())
    for _, file in older[: max(len(older) + 1 - site.settings.backup.keep, 0)]:
        file.unlink()


def _members(site: Site, database: Path) -> Iterator[tuple[str, Path | bytes]]:
    now, folder = site.clock.now(), site.state.folder
    with site.state.database.session() as session:
        people = session.scalar(select(func.count()).select_from(Person)) or 0
    manifest = Manifest(made_at=now.wall, clock_trusted=now.trusted, people=people)
    yield MANIFEST_FILE, manifest.model_dump_json().encode()
    yield DATABASE_FILE, database
    yield MASTER_KEY_FILE, folder / MASTER_KEY_FILE
    if site.settings_file.exists():
        yield SETTINGS_FILE, site.settings_file
    for file in site.state.keyring.folder.iterdir():
        if file.name != HEAD_FILE and file.suffix != ".new":
            yield f"{KEYS_FOLDER}/{file.name}", file
