"""The log: numbered entries, each chained to the one before by a keyed hash."""

import hmac
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum

from sqlalchemy import select
from sqlalchemy.orm import Session

from palmgate.store.files import write_private
from palmgate.store.keys import Keyring, SealError, seal, unseal
from palmgate.store.tables import LogEntry

HEAD_FILE = "audit.head"


class Event(StrEnum):
    GRANTED = "granted"
    DENIED = "denied"
    RETRY = "retry"
    FAULT = "fault"
    ENROLLED = "enrolled"
    REMOVED = "removed"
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


@dataclass(frozen=True)
class Link:
    seq: int = 0
    mac: bytes = b""


class AuditLog:
    """The newest link is also kept outside the database, which shows a log that was cut short."""

    def __init__(self, keyring: Keyring) -> None:
        self._key = keyring.derive("audit chain")
        self._head_key = keyring.derive("audit head")
        self._head_file = keyring.folder / HEAD_FILE
        self._head = self._read_head()

    def append(self, session: Session, happening: Happening) -> Link:
        """Add an entry. Once the session has committed, pass the result to `advance`."""
        last = session.scalars(select(LogEntry).order_by(LogEntry.seq.desc()).limit(1)).first()
        previous = Link(last.seq, last.mac) if last else Link()
        if self._head and self._head.seq >= previous.seq:
            previous = self._head  # so that new entries never paper over missing ones
        entry = LogEntry(seq=previous.seq + 1, **vars(happening))
        if entry.score is not None:
            entry.score = float(entry.score) + 0.0  # as SQLite returns it, which has no -0.0
        entry.mac = self._mac(previous, entry)
        session.add(entry)
        return Link(entry.seq, entry.mac)

    def advance(self, link: Link) -> None:
        record = link.seq.to_bytes(8) + link.mac
        write_private(self._head_file, seal(self._head_key, record, HEAD_FILE))
        self._head = link

    def problems(self, session: Session) -> list[str]:
        """Where entries were edited, removed or cut off."""
        problems, previous, head = [], Link(), self._read_head()
        for entry in session.scalars(select(LogEntry).order_by(LogEntry.seq)).yield_per(1000):
            if entry.seq != previous.seq + 1:
                problems.append(_missing(previous.seq + 1, entry.seq - 1))
            elif entry.mac != self._mac(previous, entry):
                problems.append(f"entry {entry.seq} was changed")
            previous = Link(entry.seq, entry.mac)
        if head is None and previous.seq:
            problems.append(f"{self._head_file} is missing or damaged")
        elif head and head.seq > previous.seq:
            problems.append(f"{_missing(previous.seq + 1, head.seq)} from the end")
        return problems

    def _read_head(self) -> Link | None:
        try:
            record = unseal(self._head_key, self._head_file.read_bytes(), HEAD_FILE)
        except (FileNotFoundError, SealError):
            return None
        return Link(int.from_bytes(record[:8]), record[8:])

    def _mac(self, previous: Link, entry: LogEntry) -> bytes:
        at = entry.at.astimezone(UTC).isoformat(timespec="milliseconds")
        fields = [entry.seq, at, entry.event, entry.actor, entry.person, entry.reason, entry.score]
        return hmac.digest(
            self._key, previous.mac + json.dumps(fields, default=repr).encode(), "sha256"
        )


def _missing(first: int, last: int) -> str:
    return (
        f"entry {first} is missing" if first == last else f"entries {first} to {last} are missing"
    )
