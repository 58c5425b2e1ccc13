"""Read and check the log."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from palmgate.service.site import Site
from palmgate.store.tables import LogEntry

PAGE_LENGTH = 2000


@dataclass(frozen=True)
class LogRecord:
    seq: int
    at: datetime
    event: str
    actor: str
    person: str | None
    reason: str | None
    score: float | None


def read_log(site: Site, after_seq: int) -> list[LogRecord]:
    """One page, so that a long log never keeps the door waiting."""
    query = select(LogEntry).where(LogEntry.seq > after_seq).order_by(LogEntry.seq)
    with site.state.database.session() as session:
        return [
            LogRecord(row.seq, row.at, row.event, row.actor, row.person, row.reason, row.score)
            for row in session.scalars(query.limit(PAGE_LENGTH))
        ]


def check_log(site: Site) -> list[str]:
    with site.state.database.session() as session:
        return site.state.audit.problems(session)
