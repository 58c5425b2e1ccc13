"""The log: numbered entries, each chained to the one before by a keyed hash."""

import hmac
import json
import os
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from palmgate.access.policy import Way
from palmgate.courtesy import giving_way
from palmgate.phrases import Phrase, packed, say
from palmgate.store import facts
from palmgate.store.database import Database
from palmgate.store.files import open_private, write_private
from palmgate.store.keys import Keyring, SealError, seal, unseal
from palmgate.store.schema import stored_time

HEAD_FILE = "audit.head"
_START = facts.LOG_START.name
_encode = json.JSONEncoder(default=repr, check_circular=False).encode
_COLUMNS = (
    "seq, mac, mac_version, clock_trusted, at, event, actor, person, reason, score, "
    "person_uuid, way, took_s, phrase, door"
)
_FIRST_VERSION_FIELDS = 6
MAC_VERSION = 2
# As SQLite holds them, so that no edit can stop the check with a value of the wrong type.
_PAGE = f"SELECT {_COLUMNS} FROM log WHERE seq > ? ORDER BY seq LIMIT ?"
PAGE_LENGTH = 500


class Event(StrEnum):
    GRANTED = "granted"
    PASSED = "passed"  # to a panel, which decides
    TRIAL = "trial"  # would have been granted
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
    PASSBACK_RESET = "passback-reset"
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
    person_uuid: str | None = None
    way: Way | None = None  # only if the person passed the door
    took_s: float | None = None  # from the placement to its decision

    def fields(self) -> tuple[object, ...]:
        """The row's values from `clock_trusted` on, as SQLite will return them: without -0.0."""
        score = None if self.score is None else float(self.score) + 0.0
        took_s = None if self.took_s is None else float(self.took_s)
        reason = self.reason
        phrase = _code_and_values(reason, id(reason)) if isinstance(reason, Phrase) else None
        first = stored_time(self.at), self.event, self.actor, self.person, reason, score
        return int(self.clock_trusted), *first, self.person_uuid, self.way, took_s, phrase, None


@lru_cache(maxsize=256)  # an import gives thousands of entries the same reason
def _code_and_values(reason: Phrase, _identity: int) -> str:
    """Cached by identity too, since phrases that read alike are equal whatever their codes."""
    return _encode(packed(reason)[1:])


def chain_mac(
    key: bytes, previous: bytes, seq: int, version: object, trusted: object, *fields: object
) -> bytes:
    """The keyed hash that chains a row to the one before. `fields` start at `at`."""
    if version == MAC_VERSION:
        signed = [seq, trusted, *fields]
    else:
        signed = [seq, *fields[:_FIRST_VERSION_FIELDS], *["clock not trusted"] * (trusted != 1)]
    return hmac.digest(key, previous + _encode(signed).encode(), "sha256")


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
    """Writes and checks the chain.

    Its newest link, the head, is also kept outside the database, to show a log that was cut short.
    """

    def __init__(self, keyring: Keyring, head_folder: Path | None = None) -> None:
        self.key = keyring.derive("audit chain")
        self._head_key = keyring.derive("audit head")
        self._head_file = (head_folder or keyring.folder) / HEAD_FILE
        self._head_access = threading.Lock()
        self._head = self._read_head()

    @property
    def newest_seq(self) -> int:
        """The newest entry's number, according to the head."""
        return self._head.seq if self._head else 0

    def append(
        self, database: Database, entries: Iterable[Sequence[object]], after_seq: int
    ) -> Link:
        """Add entries, as `Happening.fields` gives them. After the commit, call `advance`.

        `after_seq` skips numbers that may be in use elsewhere. The chain itself has no gap.
        """
        last = database.execute("SELECT seq, mac FROM log ORDER BY seq DESC LIMIT 1")
        link = Link(*last[0]) if last else self._start(database)
        if self._head and self._head.seq >= link.seq:
            link = self._head  # so that a cut-off log still shows a gap
        seq, mac, rows = max(link.seq, after_seq), link.mac, []
        for fields in giving_way(entries):
            mac = chain_mac(self.key, mac, seq := seq + 1, MAC_VERSION, *fields)
            rows.append((seq, mac, MAC_VERSION, *fields))
        places = ", ".join("?" * len(_COLUMNS.split()))
        database.execute_many(f"INSERT INTO log ({_COLUMNS}) VALUES ({places})", rows)
        return Link(seq, mac)

    def page_after(self, database: Database, seq: int) -> tuple[Link, list[Any]]:
        """The chain's start, before which entries were dropped, and the next page of rows."""
        with database.transaction():
            start = self._start(database)
            return start, database.execute(_PAGE, max(seq, start.seq), PAGE_LENGTH)

    def advance(self, link: Link) -> None:
        """Write the head, in place and unsynced: it fits one sector, and may safely lag the log."""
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
            start, page = self.page_after(database, previous.seq if previous else 0)
            previous = previous if previous and previous.seq > start.seq else start
            if not page:
                break
            for seq, mac, *fields in giving_way(page):
                if mac != chain_mac(self.key, previous.mac, seq, *fields):
                    missing = previous.seq + 1, seq - 1
                    is_next = seq == previous.seq + 1
                    problems.append(
                        say("entry_changed", "entry {seq} was changed", seq=seq)
                        if is_next
                        else _missing(*missing)
                    )
                previous = Link(seq, mac if isinstance(mac, bytes) else b"")
        if head is None and previous.seq:
            problems.append(
                say("log_head_missing", "{file} is missing or damaged", file=self._head_file)
            )
        elif head and head.seq > previous.seq:
            problems.append(
                say(
                    "entries_cut_off",
                    "{missing} from the end",
                    missing=_missing(previous.seq + 1, head.seq),
                )
            )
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


def _missing(first: int, last: int) -> str:
    if first == last:
        return say("entry_missing", "entry {seq} is missing", seq=first)
    return say("entries_missing", "entries {first} to {last} are missing", first=first, last=last)
