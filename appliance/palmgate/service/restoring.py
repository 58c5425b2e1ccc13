"""Bring a site back from a backup or a snapshot. The caller holds the state's lock."""

import os
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from palmgate.service.backup import MANIFEST_FILE, Manifest
from palmgate.settings import SETTINGS_FILE
from palmgate.store.archive import BackupError, read_archive
from palmgate.store.audit import Event, Happening
from palmgate.store.database import DATABASE_FILE, check_integrity
from palmgate.store.files import make_private_folder, open_private, replacing
from palmgate.store.keys import KEYS_FOLDER, MASTER_KEY_FILE, Keyring
from palmgate.store.replacing import finish_replacing, replacement
from palmgate.store.snapshots import SNAPSHOTS_FOLDER, list_snapshots
from palmgate.store.state import State

_DATABASE_FILES = [DATABASE_FILE, f"{DATABASE_FILE}-journal"]
_TOP_FILES = (MANIFEST_FILE, DATABASE_FILE, MASTER_KEY_FILE, SETTINGS_FILE)


def restore_backup(state: Path, file: Path, passphrase: str, actor: str) -> Manifest:
    manifest = stage_backup(state, file, passphrase, actor)
    finish_replacing(state)
    return manifest


def stage_backup(state: Path, file: Path, passphrase: str, actor: str) -> Manifest:
    """Unpack and check it. It takes the site's place when the state is next opened."""
    replaced = [*_DATABASE_FILES, MASTER_KEY_FILE, KEYS_FOLDER, SETTINGS_FILE, SNAPSHOTS_FOLDER]
    with replacement(state, replaced) as draft:
        make_private_folder(draft / KEYS_FOLDER)
        for name, content in read_archive(file, passphrase):
            if name not in _TOP_FILES and not re.fullmatch(rf"{KEYS_FOLDER}/\w[\w.-]*", name):
                raise BackupError(f"{file} holds {name!r}, which this release does not know")
            with os.fdopen(open_private(draft / name, os.O_WRONLY), "wb") as output:
                shutil.copyfileobj(content, output)
        os.sync()  # once, rather than for each of thousands of keys
        manifest = Manifest.model_validate_json((draft / MANIFEST_FILE).read_bytes())
        (draft / MANIFEST_FILE).unlink()
        reason = f"backup of {manifest.made_at.isoformat(timespec='seconds')}"
        restored = Happening(
            datetime.now(UTC), Event.RESTORED, actor, reason=reason, clock_trusted=False
        )
        with closing(State(draft)) as opened, opened.change(restored):
            pass  # it opens, so it is fit to take the place of what is there
    return manifest


def recover_snapshot(state: Path) -> Path:
    """Put the newest sound snapshot in the database's place."""
    Keyring(state, may_create=False)  # without the key, a snapshot is no help
    for snapshot in reversed(list_snapshots(state)):
        if _is_sound(snapshot):
            with (
                replacement(state, _DATABASE_FILES) as draft,
                replacing(draft / DATABASE_FILE) as output,
                snapshot.open("rb") as source,
            ):
                shutil.copyfileobj(source, output)
            finish_replacing(state)
            return snapshot
    raise BackupError(f"{state} has no sound snapshot: run `palmgate restore FILE`")


def _is_sound(snapshot: Path) -> bool:
    try:
        with closing(sqlite3.connect(snapshot)) as connection:
            check_integrity(connection)
            connection.execute("SELECT * FROM people")
    except sqlite3.Error:
        return False
    return True
