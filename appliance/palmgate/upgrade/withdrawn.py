"""Carry into the old release's data what was taken away while the new release ran.

A release that keeps the same ledger is simply given it. For an earlier one, this only asks who lost
something, and errs on the side of a shut door: that person is suspended, and a loss that concerns
everyone starts a lockdown.
"""

import json
import sqlite3
import tomllib
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from palmgate.store.files import write_private

# Spelled out, since the store's own modules need libraries that are being replaced.
DATABASE, LEDGER, SETTINGS = "palmgate.db", "ledger.txt", "palmgate.toml"
_REMOVED = "keys/removed"
_LOCKDOWN = "held-lockdown.door"
_DOOR_RULES = ("door", "liveness")  # the sections of the settings that say who gets in


@dataclass(frozen=True)
class Carried:
    suspended: list[str]  # IDs
    lockdown: bool  # which nobody ordered


def carry_over(failed: Path, first_ledger: Path, old: Path) -> Carried:
    """`first_ledger` is the ledger as it was before the new release served."""
    marks = {file.name for file in failed.glob("held-*.*")}
    news, changed = _news(first_ledger, failed / LEDGER), set()
    is_doubtful = news is None or _door_rules(failed) != _door_rules(old)
    with closing(sqlite3.connect(old / DATABASE)) as database, database:
        database.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
        ids = dict(database.execute("SELECT uuid, id FROM people"))
        if news and _first_line(old / LEDGER) == _first_line(failed / LEDGER):
            write_private(old / LEDGER, (failed / LEDGER).read_bytes())
            news = []
        removed = {
            subject
            for subject, key, _, value, _ in news or ()
            if key == "removed" and value != "false"
        }
        removed |= {mark.suffix[1:] for mark in failed.glob("held-removal.*")}
        for subject, key, _, value, taken_by in news or ():
            kind, _, name = key.partition(" ")
            if kind == "token":
                marks |= {f"held-revocation.{name}"} if value == "null" else set()
            elif subject == "rules":
                is_doubtful |= bool(taken_by)
            elif taken_by:
                changed |= {subject} & ids.keys() - removed
                database.execute("DELETE FROM hands WHERE uuid = ?", [name])
        marks |= {f"held-suspension.{uuid}" for uuid in changed}
        adds_lockdown = is_doubtful and _LOCKDOWN not in marks
        marks |= {_LOCKDOWN} if adds_lockdown else set()
        if _is_first_release(database):
            _store_marks(database, marks)
            _list_as_removed(old, removed)
        else:
            for mark in marks | {f"held-removal.{uuid}" for uuid in removed & ids.keys()}:
                (old / mark).touch(0o600)
    return Carried(sorted(ids[uuid] for uuid in changed), adds_lockdown)


def _news(first: Path, last: Path) -> list[Any] | None:
    """The entries that were added. None if that cannot be told."""
    if not first.exists():  # the new release never opened the site
        return []
    try:
        before, after = (file.read_bytes().splitlines() for file in (first, last))
        known = set(before)
        news = [json.loads(line.partition(b" ")[2]) for line in after if line not in known]
    except (OSError, ValueError):
        return None
    is_readable = after[:1] == before[:1] and all(
        isinstance(each, list) and len(each) == 5 for each in news
    )
    return news if is_readable else None


def _first_line(ledger: Path) -> bytes | None:
    """It names the format."""
    with suppress(OSError), ledger.open("rb") as file:
        return file.readline()
    return None


def _list_as_removed(old: Path, uuids: set[str]) -> None:
    """0.1.0 erases whoever is on this list as soon as it starts."""
    if (file := old / _REMOVED).exists():
        uuids |= {*file.read_text(errors="replace").split()}
    write_private(file, "\n".join(sorted(uuids)).encode())


def _door_rules(state: Path) -> list[Any]:
    settings = {}
    with suppress(OSError, ValueError):
        settings = tomllib.loads((state / SETTINGS).read_text(encoding="utf-8-sig"))
    return [settings.get(section) for section in _DOOR_RULES]


def _is_first_release(database: sqlite3.Connection) -> bool:
    return database.execute("SELECT * FROM alembic_version").fetchall() == [("0003",)]


def _store_marks(database: sqlite3.Connection, marks: set[str]) -> None:
    """0.1.0 knows no marks, and has all this in its database."""
    for kind, _, subject in (mark.removeprefix("held-").partition(".") for mark in marks):
        if kind == "lockdown":
            database.execute("REPLACE INTO facts VALUES ('lockdown', 'on')")
        elif kind == "revocation":
            database.execute("DELETE FROM tokens WHERE digest = ?", [subject])
        else:
            database.execute("UPDATE people SET suspended_by = 'admin' WHERE uuid = ?", [subject])
