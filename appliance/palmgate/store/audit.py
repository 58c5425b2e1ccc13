"""The log: numbered entries, each chained to the one before by a keyed hash."""

import hmac
import json
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from sqlalchemy import Select, column, delete, insert, select
from sqlalchemy.orm import Session

from palmgate.store.files import write_private
from palmgate.store.keys import Keyring, SealError, seal, unseal
from palmgate.store.tables import Fact, LogEntry, stored_time

HEAD_FILE = "audit.head"
START_FACT = "log start"
# As SQLite holds them, so that no edit can stop the check with a value of the wrong type.
_STORED: Select[*tuple[Any, ...]] = select(
    *map(
        column, ("seq", "mac", "clock_trusted", "at", "event", "actor", "person", "reason", "score")
    )
).select_from(LogEntry)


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


@dataclass(frozen=True)
class Happening:
    at: datetime
    event: Event
    actor: str
    person: str | None = None
    reason: str | None = None
    score: float | None = None
    clock_trusted: bool = True


@dataclass(frozen=True)
class Link:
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
        self._head = self._read_head()

    @property
    def newest_seq(self) -> int:
        """As the head outside the database has it."""
        return self._head.seq if self._head else 0

    def append(self, session: Session, happenings: Sequence[Happening], after_seq: int = 0) -> Link:
        """Add entries. Once the session has committed, pass the result to `advance`.

        `after_seq` skips numbers that may be in use elsewhere. The chain itself has no gap.
        """
        last = session.execute(_STORED.order_by(LogEntry.seq.desc()).limit(1)).first()
        link = Link(last.seq, last.mac) if last else self._start(session)
        if self._head and self._head.seq >= link.seq:
            link = self._head  # so that new entries never paper over missing ones
        rows = []
        for each in happenings:
            # As SQLite will return it, which has no -0.0.
            score = None if each.score is None else float(each.score) + 0.0
            fields = stored_time(each.at), each.event, each.actor, each.person, each.reason, score
            seq = max(link.seq, after_seq) + 1
            link = Link(seq, self._mac(link, seq, each.clock_trusted, *fields))
            rows.append(vars(each) | vars(link) | {"score": score})
        session.execute(insert(LogEntry), rows)
        return link

    def advance(self, link: Link) -> None:
        write_private(self._head_file, link.sealed(self._head_key, HEAD_FILE))
        self._head = link

    def drop_through(self, session: Session, seq: int) -> None:
        """Drop the oldest entries, sealing their last link as the chain's new start."""
        last = session.get_one(LogEntry, seq)
        start = Link(last.seq, last.mac).sealed(self._head_key, START_FACT)
        session.merge(Fact(name=START_FACT, value=start.hex()))
        session.execute(delete(LogEntry).where(LogEntry.seq <= seq))

    def problems(self, open_session: Callable[[], AbstractContextManager[Session]]) -> list[str]:
        """Where entries were edited, removed or cut off. Read in pages, to let the door write."""
        problems, head = [], self._read_head()
        previous = None
        while True:
            with open_session() as session:
                start = self._start(session)
                previous = previous if previous and previous.seq > start.seq else start
                later = _STORED.where(LogEntry.seq > previous.seq).order_by(LogEntry.seq)
                page = session.execute(later.limit(2000)).all()
            if not page:
                break
            for seq, mac, *fields in page:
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

    def _start(self, session: Session) -> Link:
        fact = session.get(Fact, START_FACT)
        with suppress(SealError, ValueError):  # a forged start then shows as missing entries
            return Link.opened(
                self._head_key, bytes.fromhex(fact.value if fact else ""), START_FACT
            )
        return Link()

    def _read_head(self) -> Link | None:
        with suppress(FileNotFoundError, SealError):
            return Link.opened(self._head_key, self._head_file.read_bytes(), HEAD_FILE)
        return None

    def _mac(self, previous: Link, seq: int, trusted: object, *fields: object) -> bytes:
        signed = [seq, *fields] if trusted == 1 else [seq, *fields, "clock not trusted"]
        message = previous.mac + json.dumps(signed, default=repr).encode()
        return hmac.digest(self._key, message, "sha256")


def _missing(first: int, last: int) -> str:
    return (
        f"entry {first} is missing" if first == last else f"entries {first} to {last} are missing"
    )
