"""The copy of the site from before an upgrade, and the way back to it."""

import json
import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from palmgate.store.files import StateLock, write_private
from palmgate.store.replacing import (
    DRAFT_FOLDER,
    PREVIOUS_FOLDER,
    READY_FOLDER,
    finish_replacing,
    replacement,
)
from palmgate.upgrade.progress import Progress
from palmgate.upgrade.withdrawn import DATABASE, LEDGER, Carried, carry_over

# The log's entries that going back took out of the database, until the daemon has stored them.
ENTRIES_FILE = "upgrade-entries.json"
_SNAPSHOTS = "snapshots"
_STREAMS = "nats"  # a hub fills these again from its database
# These are neither copied nor replaced.
_LEFT_ALONE = {"lock", "control.sock", _SNAPSHOTS, _STREAMS}
_LEFT_ALONE |= {PREVIOUS_FOLDER, DRAFT_FOLDER, READY_FOLDER}


class SiteCopy:
    def __init__(self, state: Path, folder: Path) -> None:
        self._state, self._folder = state, folder
        self._copy, self._first_ledger = folder / "state", folder / LEDGER
        self._snapshots = folder / "snapshots.txt"

    def size_bytes(self) -> int:
        folders = [each for each in self._members() if each.is_dir()]
        files = [*self._members(), *(file for each in folders for file in each.rglob("*"))]
        return sum(file.lstat().st_size for file in files)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """A command waits meanwhile, and never reports a change that would then be lost."""
        with self._as_owner():
            lock = StateLock(self._state)
        with closing(lock):
            while not lock.try_acquire():
                time.sleep(0.1)
            yield

    def take(self) -> None:
        self.discard()
        self._folder.mkdir(mode=0o700)
        shutil.chown(self._folder, self._state.stat().st_uid, self._state.stat().st_gid)
        with self._as_owner():
            finish_replacing(self._state)
            shutil.copytree(self._state, self._copy, symlinks=True, ignore=self._left_out)
            self._snapshots.write_text("\n".join(file.name for file in self._all_snapshots()))

    def note_rights(self) -> None:
        """Once, in the new release's format: what differs from this later was changed under it."""
        with self._as_owner(), suppress(FileNotFoundError):
            if not self._first_ledger.exists():
                write_private(self._first_ledger, (self._state / LEDGER).read_bytes())

    def put_back(self, before_it_counts: Callable[[Carried], object]) -> None:
        """What it replaces is set aside, as by a restore. It can be repeated after a power cut."""
        done = self._folder / "prepared"
        if not done.exists():
            with self._as_owner():
                carried = self._prepare()
            before_it_counts(carried)
            done.touch()
            os.sync()
        with self._as_owner():
            finish_replacing(self._state)

    def leave_outcome(self, progress: Progress) -> None:
        with self._as_owner():
            progress.save(self._state)

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _prepare(self) -> Carried:
        for name in (READY_FOLDER, _STREAMS):
            shutil.rmtree(self._state / name, ignore_errors=True)
        known = self._snapshots.read_text().split()
        for snapshot in self._all_snapshots():
            if snapshot.name not in known:  # it may be of a format that the old release refuses
                snapshot.unlink()
        with replacement(self._state, [each.name for each in self._members()]) as draft:
            shutil.copytree(self._copy, draft, symlinks=True, dirs_exist_ok=True)
            carried = carry_over(self._state, self._first_ledger, draft)
            entries = waiting_entries(self._state) + _newer_entries(self._state, draft)
            write_private(draft / ENTRIES_FILE, json.dumps(entries).encode())
            os.sync()
        return carried

    def _members(self) -> list[Path]:
        return [each for each in self._state.iterdir() if each.name not in _LEFT_ALONE]

    def _left_out(self, folder: str, _names: list[str]) -> set[str]:
        return _LEFT_ALONE if Path(folder) == self._state else set()

    def _all_snapshots(self) -> list[Path]:
        return list((self._state / _SNAPSHOTS).glob("*"))

    @contextmanager
    def _as_owner(self) -> Iterator[None]:
        """Root follows no link that the daemon could have made, and leaves no file of its own."""
        owner, user, group = self._state.stat(), os.geteuid(), os.getegid()
        os.setegid(owner.st_gid)
        os.seteuid(owner.st_uid)
        try:
            yield
        finally:
            os.seteuid(user)
            os.setegid(group)


def waiting_entries(state: Path) -> list[dict[str, Any]]:
    with suppress(OSError, ValueError):
        return list(json.loads((state / ENTRIES_FILE).read_bytes()))
    return []


def _newer_entries(failed: Path, old: Path) -> list[dict[str, Any]]:
    with closing(sqlite3.connect(old / DATABASE)) as database:
        newest = database.execute("SELECT ifnull(max(seq), 0) FROM log").fetchone()
    with suppress(sqlite3.Error), closing(sqlite3.connect(failed / DATABASE)) as database:
        database.row_factory = sqlite3.Row
        rows = database.execute("SELECT * FROM log WHERE seq > ? ORDER BY seq", newest)
        return [{key: each for key, each in dict(row).items() if key != "mac"} for row in rows]
    return []  # the failed release has damaged its database
