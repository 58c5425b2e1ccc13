"""An open state's ledger. A table commits with each change, and a file follows it at once."""

import hmac
import json
import sqlite3
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from palmgate.access.people import folded
from palmgate.store.database import DATABASE_FILE, Database
from palmgate.store.keys import Keyring, seal, unseal
from palmgate.store.ledger import released
from palmgate.store.ledger.entries import (
    FALSE,
    FOLDERS,
    HASH_KEY,
    LEDGER_FILE,
    REMOVED,
    RULES,
    UNDONE,
    Entry,
    Findings,
    LedgerFile,
    latest,
)

_ENTRIES = "SELECT subject, key, number, value, taken_by FROM ledger WHERE {} ORDER BY number"
_AMONG = "IN (SELECT value FROM json_each(?))"


def ledger_file(path: Path, keyring: Keyring) -> LedgerFile:
    return LedgerFile(path, keyring.derive("ledger"))


def found_in(state: Path, keyring: Keyring) -> Findings:
    """All that a closed state knows of this site's ledger, however damaged it is."""
    return (
        ledger_file(state / LEDGER_FILE, keyring).read()
        | released.read(state, keyring.site_code)
        | _in_database(state / DATABASE_FILE, keyring)
    )


def _in_database(file: Path, keyring: Keyring) -> Findings:
    is_ours = "SELECT 1 FROM facts WHERE name = 'key check' AND value = ?"
    if file.exists():
        with suppress(sqlite3.Error), closing(sqlite3.connect(file)) as database:
            if database.execute(is_ours, [keyring.derive("key check").hex()]).fetchall():
                rows = database.execute(_ENTRIES.format("TRUE"))
                return Findings(list(map(Entry._make, rows)), is_whole=True)
    return Findings()


def marks_of(person_id: str, name: str, cards: Iterable[str]) -> list[str]:
    """The texts by whose hashes another kiosk's person is known as someone who was removed."""
    return [f"name {person_id} {folded(name)}", *(f"card {card}" for card in cards)]


def id_mark(person_id: str) -> str:
    """Likewise, for a row of a member list."""
    return f"id {person_id}"


class Removals:
    """Knows people who were removed by their marks, as `marks_of` and `id_mark` give them."""

    def __init__(self, ledger: "Ledger") -> None:
        self._ledger, self._keys = ledger, ledger.hash_keys()
        self._hashes = {mark for each in ledger.removals() for mark in json.loads(each.value)}

    def has(self, marks: Iterable[str]) -> bool:
        hashes = (self._ledger.hashed(mark, key) for mark in marks for key in self._keys)
        return bool(self._hashes) and not self._hashes.isdisjoint(hashes)


class Ledger:
    """Whatever writes is part of the transaction that this thread has open."""

    def __init__(self, state: Path, database: Database, keyring: Keyring) -> None:
        self._state, self._database = state, database
        self.file = ledger_file(state / LEDGER_FILE, keyring)
        self.hash_key = keyring.derive("retired credentials")
        self._sealing_key = keyring.derive("keys of hashes")
        self._unfiled: list[Entry] = []
        self._needs_writing = False
        self.has_news = threading.Event()  # for whoever copies it elsewhere

    def about(self, *subjects: str) -> list[Entry]:
        return self._where(f"subject {_AMONG}", json.dumps(subjects))

    def everything(self) -> list[Entry]:
        return self._where("TRUE")

    def subjects(self) -> list[str]:
        return [each for (each,) in self._database.execute("SELECT DISTINCT subject FROM ledger")]

    def of_kind(self, kind: str) -> list[Entry]:
        return self._where("key BETWEEN ?1 AND ?1 || '!'", kind)  # which sorts just after a space

    def removals(self) -> list[Entry]:
        return self._where("key = ? AND value != ?", REMOVED, FALSE)

    def removed_but_present(self) -> list[str]:
        present = "key = ? AND value != ? AND subject IN (SELECT uuid FROM people)"
        return [each.subject for each in self._where(present, REMOVED, FALSE)]

    def newest(self) -> Entry | None:
        return next(iter(self._where("number = (SELECT max(number) FROM ledger)")[-1:]), None)

    def hashed(self, text: str, key: bytes | None = None) -> str:
        return hmac.digest(key or self.hash_key, text.encode(), "sha256")[:12].hex()

    def hash_keys(self) -> list[bytes]:
        """Our own, and those of the doors whose entries were taken over."""
        sealed = (bytes.fromhex(json.loads(each.value)) for each in self.of_kind(HASH_KEY))
        return [self.hash_key, *(unseal(self._sealing_key, each, HASH_KEY) for each in sealed)]

    def learn_hash_key(self, key: bytes) -> None:
        if key not in self.hash_keys():
            sealed = json.dumps(seal(self._sealing_key, key, HASH_KEY).hex())
            self.note([Entry(RULES, f"{HASH_KEY} {self.hashed('', key)}", 0, sealed)])

    def note(self, entries: Sequence[Entry]) -> None:
        """Add entries, giving each its number."""
        if entries:
            self._store(self.numbered(entries))

    def numbered(self, entries: Iterable[Entry], after: Iterable[Entry] = ()) -> list[Entry]:
        """Numbers follow the clock, so that they stay in order across a restore that lost some."""
        known = (each.number for each in (self.newest(), *after) if each)
        first = max(released.NUMBER, time.time_ns(), *known) + 1
        return [each._replace(number=number) for number, each in enumerate(entries, first)]

    def news_among(self, entries: Sequence[Entry]) -> list[Entry]:
        """Those that are later than our own word on the matter."""
        own = self.about(RULES, *{each.subject for each in entries})
        numbers = {each[:2]: each.number for each in own}
        merged = latest([*own, *entries])
        return [each for each in merged if each.number != numbers.get(each[:2])]

    def take_in(self, entries: Sequence[Entry]) -> list[Entry]:
        """Merge another copy of the ledger. Returns what was new in it."""
        if news := self.news_among(entries):
            self._store(news)
            if any(each.kind == UNDONE for each in news):
                self.drop_undone()
        return news

    def drop_undone(self) -> None:
        everything = self.everything()
        undone = (each[:2] for each in set(everything).difference(latest(everything)))
        self._database.execute_many("DELETE FROM ledger WHERE subject = ? AND key = ?", undone)
        self._needs_writing = True

    def roll_back(self) -> None:
        self._unfiled = []

    def write_file(self, *, whole: bool = False) -> None:
        """Call it after a commit. If it fails, the change stands and the next one tries again."""
        entries, self._unfiled = self._unfiled, []
        self._needs_writing |= whole or (bool(entries) and not self.file.path.exists())
        if not (entries or self._needs_writing):
            return
        try:
            if any(each.taken_by for each in entries):
                released.mark_outdated(self._state)
            if self._needs_writing:
                self.file.write(self.everything())
            else:
                self.file.append(entries)
            self._needs_writing = False
        except OSError:
            self._needs_writing = True
        if any(each.key != FOLDERS for each in entries):  # a new backup lacks nothing yet
            self.has_news.set()

    def _store(self, entries: Sequence[Entry]) -> None:
        statement = (
            "REPLACE INTO ledger (subject, key, number, value, taken_by) VALUES (?, ?, ?, ?, ?)"
        )
        self._database.execute_many(statement, entries)
        self._unfiled += entries

    def _where(self, test: str, *values: object) -> list[Entry]:
        return list(map(Entry._make, self._database.execute(_ENTRIES.format(test), *values)))
