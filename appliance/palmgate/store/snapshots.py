"""Copies of the database beside it, for when it is damaged. They hold no keys."""

import json
import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path

from palmgate.phrases import say
from palmgate.store.database import (
    COMPANION_SUFFIXES,
    Database,
    DatabaseError,
    check_integrity,
    connect,
)
from palmgate.store.files import make_private_folder, shred, sync
from palmgate.store.replacing import PREVIOUS_FOLDER

SNAPSHOTS_FOLDER = "snapshots"
_DISK_ERRORS = "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN"


def list_snapshots(state: Path) -> list[Path]:
    """The snapshots, oldest first. They are numbered, since the clock may be wrong."""
    return sorted((state / SNAPSHOTS_FOLDER).glob("[0-9]*-*.db"))


def is_sound(database: Path) -> bool:
    try:
        with closing(sqlite3.connect(database)) as connection:
            check_integrity(connection)
            connection.execute("SELECT * FROM people")
    except sqlite3.Error:
        return False
    return True


class Snapshots:
    def __init__(self, state: Path, database: Database) -> None:
        self._state = state
        self._database = database
        self.copy_lock = threading.RLock()  # so that no copy under way escapes an erasure

    def take(self, label: str) -> Path:
        with self.copy_lock:
            folder, older = self._state / SNAPSHOTS_FOLDER, list_snapshots(self._state)
            make_private_folder(folder)
            number = int(older[-1].name.partition("-")[0]) + 1 if older else 1
            draft = folder / "draft.db"
            try:
                self._database.copy_to(draft)
                snapshot = draft.rename(folder / f"{number:06}-{label}.db")
            finally:
                draft.unlink(missing_ok=True)
            sync(folder)
            return snapshot

    def keep_only(self, count: int) -> None:
        with self.copy_lock:
            for snapshot in list_snapshots(self._state)[:-count]:
                snapshot.unlink()

    def replaced_people(self, person_id: str) -> set[str]:
        """The UUIDs that have this ID in what a restore or a recovery has set aside."""
        uuids = set()
        for copy in (self._state / PREVIOUS_FOLDER).rglob("*.db"):
            with suppress(sqlite3.Error), closing(connect(copy)) as connection:
                rows = connection.execute("SELECT uuid FROM people WHERE id = ?", [person_id])
                uuids |= {uuid for (uuid,) in rows}
        return uuids

    def erase(self, *person_uuids: str, only_hands: bool) -> None:
        """Erase people from every old copy, including those that a restore set aside."""
        statement = "hands WHERE person_uuid" if only_hands else "people WHERE uuid"
        with self.copy_lock:
            for key in (self._state / PREVIOUS_FOLDER).rglob("*.key"):
                if key.stem in person_uuids:
                    shred(key)
            self._delete_everywhere(
                f"{statement} IN (SELECT value FROM json_each(?))", json.dumps(person_uuids)
            )

    def erase_hand(self, person_uuid: str, side: str) -> None:
        """Erase one hand from every old copy. The person's key stays, for their other hand."""
        with self.copy_lock:
            self._delete_everywhere("hands WHERE person_uuid = ? AND side = ?", person_uuid, side)

    def _delete_everywhere(self, rows: str, *values: str) -> None:
        for folder in (SNAPSHOTS_FOLDER, PREVIOUS_FOLDER):
            for copy in (self._state / folder).rglob("*.db"):
                try:
                    with closing(connect(copy)) as connection:
                        connection.execute(f"DELETE FROM {rows}", values)
                except sqlite3.Error as error:
                    if error.sqlite_errorname.startswith(_DISK_ERRORS):
                        raise DatabaseError(
                            say("copy_failed", "{copy}: {cause}", copy=copy, cause=error)
                        ) from error
                    copy.unlink()  # a damaged copy cannot be cleaned, so it must go
                    for suffix in COMPANION_SUFFIXES:
                        copy.with_name(copy.name + suffix).unlink(missing_ok=True)
