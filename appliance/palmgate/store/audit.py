"""The log: numbered entries, each chained to the one before by a keyed hash."""

import hmac
import json
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from palmgate.courtesy import giving_way
from palmgate.store import facts
from palmgate.store.database import Database
from palmgate.store.files import open_private, write_private
from palmgate.store.keys import Keyring, SealError, seal, unseal
from palmgate.store.schema import stored_time

HEAD_FILE = "audit.head"
_START = facts.LOG_START.name
_encode = json.JSONEncoder(default=repr).encode
_COLUMNS = "seq, mac, clock_trusted, at, event, actor, person, reason, score"
# As SQLite holds them, so that no edit can stop the check with a value of the wrong type.
_PAGE = f"SELECT {_COLUMNS} FROM log WHERE seq > ? ORDER BY seq LIMIT 2000"


class Event(StrEnum):
    GRANTED = "granted"
    PASSED = "passed"  # to a panel, which decides
    DENIED = "denied"
    RETRY = "retry"
    DOUBT = "doubt"
    FAULT = "fault"
    ENROLLED = "enrolled"
    REMOVED = "removed"
    CONSENT = "consent"
    CHANGED = "changed"
    EXPORTED = "exported"
    PURGED = "purged"
    UNLOCKED = "unlocked"
    LOCKDOWN = "lockdown"
    LOCKOUT = "lockout"
    DOOR = "door"
    ALARM = "alarm"
    CLOCK = "clock"
    COMMISSIONED = "commissioned"
    BACKUP = "backup"
    RESTORED = "restored"
    SIGN_IN = "sign-in"
    STARTED = "started"
    STOPPED = "stopped"


@dataclass(frozen=True, slots=True)
class Happening:
    at: datetime
    event: Event
    actor: str
    person: str | None = None
    reason: str | None = None
    score: float | None = None
    clock_trusted: bool = True


class Link(NamedTuple):
    seq: int = 0
    mac: bytes = b""

    def sealed(self, key: bytes, context: str) -> bytes:
        return seal(key, self.seq.to_bytes(8) + self.mac, context)

    @classmethod
    def opened(cls, key: bytes, sealed: bytes, context: str) -> "Link":
        record = unseal(key, sealed, context)
        return cls(int.from_bytes(record[:8]), record[8:])


class AuditLog:
    """The newest link is also kept outside the database, which shows a log that was cut short."""

    def __init__(self, keyring: Keyring, head_folder: Path | None = None) -> None:
        self._key = keyring.derive("audit chain")
        self._head_key = keyring.derive("audit head")
        self._head_file = (head_folder or keyring.folder) / HEAD_FILE
        self._head_access = threading.Lock()
        self._head = self._read_head()

    @property
    def newest_seq(self) -> int:
        """As the head outside the database has it."""
        return self._head.seq if self._head else 0

    def append(self, database: Database, happenings: Sequence[Happening], after_seq: int) -> Link:
        """Add entries. Once the transaction has committed, pass the result to `advance`.

        `after_seq` skips numbers that may be in use elsewhere. The chain itself has no gap.
        """
        last = database.execute("SELECT seq, mac FROM log ORDER BY seq DESC LIMIT 1")
        link = Link(*last[0]) if last else self._start(database)
        if self._head and self._head.seq >= link.seq:
            link = self._head  # so that new entries never paper over missing ones
        rows = []
        for each in giving_way(happenings):
            # As SQLite will return it, which has no -0.0.
            score = None if each.score is None else float(each.score) + 0.0
            fields = stored_time(each.at), each.event, each.actor, each.person, each.reason, score
            seq = max(link.seq, after_seq) + 1
            link = Link(seq, self._mac(link, seq, each.clock_trusted, *fields))
            rows.append((seq, link.mac, each.clock_trusted, *fields))
        database.execute_many(f"INSERT INTO log ({_COLUMNS}) VALUES ({', '.join('?' * 9)})", rows)
        return link

    def advance(self, link: Link) -> None:
        """In place and unsynced: it fits one sector, and a head that lags the log is harmless."""
        sealed = link.sealed(self._head_key, HEAD_FILE)
        with self._head_access:
            if self._head is None or not self._head_file.exists():
                write_private(self._head_file, sealed)
            else:
                with os.fdopen(open_private(self._head_file, os.O_WRONLY), "wb") as output:
                    output.write(sealed)
            self._head = link

    def sealed_head(self) -> bytes | None:
        with self._head_access, suppress(FileNotFoundError):
            return self._head_file.read_bytes()
        return None

    def drop_through(self, database: Database, seq: int) -> None:
        """Drop the oldest entries, sealing their last link as the chain's new start."""
        ((mac,),) = database.execute("SELECT mac FROM log WHERE seq = ?", seq)
        start = Link(seq, mac).sealed(self._head_key, _START)
        facts.Facts(database).set(facts.LOG_START, start.hex())
        database.execute("DELETE FROM log WHERE seq <= ?", seq)

    def problems(self, database: Database) -> list[str]:
        """Where entries were edited, removed or cut off. Read in pages, to let the door write."""
        problems, head = [], self._read_head()
        previous = None
        while True:
            with database.transaction():
                start = self._start(database)
                previous = previous if previous and previous.seq > start.seq else start
                page = database.execute(_PAGE, previous.seq)
            if not page:
                break
            for seq, mac, *fields in giving_way(page):
                if mac != self._mac(previous, seq, *fields):
                    missing = previous.seq + 1, seq - 1
                    is_next = seq == previous.seq + 1
                    problems.append(f"entry {seq} was changed" if is_next else _missing(*missing))
                previous = Link(seq, mac if isinstance(mac, bytes) else b"")
        if head is None and previous.seq:
            problems.append(f"{self._head_file} is missing or damaged")
        elif head and head.seq > previous.seq:
            problems.append(f"{_missing(previous.seq + 1, head.seq)} from the end")
        return problems

    def _start(self, database: Database) -> Link:
        with suppress(SealError, ValueError, TypeError):  # a forged start shows as missing entries
            ((sealed,),) = database.execute("SELECT value FROM facts WHERE name = ?", _START)
            return Link.opened(self._head_key, bytes.fromhex(sealed), _START)
        return Link()

    def _read_head(self) -> Link | None:
        with suppress(SealError):
            return Link.opened(self._head_key, self.sealed_head() or b"", HEAD_FILE)
        return None

    def _mac(self, previous: Link, seq: int, trusted: object, *fields: object) -> bytes:
        signed = [seq, *fields] if trusted == 1 else [seq, *fields, "clock not trusted"]
        message = previous.mac + _encode(signed).encode()
        return hmac.digest(self._key, message, "sha256")


def _missing(first: int, last: int) -> str:
    return (
        f"entry {first} is missing" if first == last else f"entries {first} to {last} are missing"
    )
