"""Read, check and trim the log."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime, time
from functools import partial

from sqlalchemy import Select, func, select

from palmgate.access.people import clean_id
from palmgate.service.site import Site
from palmgate.store.audit import Event
from palmgate.store.tables import LogEntry

PAGE_LENGTH = 2000
DURESS = "duress"
_NEWEST = select(func.max(LogEntry.seq))


@dataclass(frozen=True)
class LogRecord:
    seq: int
    at: datetime  # in the site's time zone
    event: str
    actor: str
    person: str | None
    reason: str | None
    score: float | None
    clock_trusted: bool


LOG_COLUMNS = [field.name for field in fields(LogRecord)]


@dataclass(frozen=True)
class LogFilter:
    """Dates are the site's, and include both ends."""

    person: str | None = None
    event: Event | None = None
    since: date | None = None
    until: date | None = None


def read_log(site: Site, wanted: LogFilter, after_seq: int) -> list[LogRecord]:
    """One page, oldest first, so that a long log never keeps the door waiting."""
    query = _filtered(site, wanted).where(LogEntry.seq > after_seq).order_by(LogEntry.seq)
    return _records(site, query.limit(PAGE_LENGTH))


def alarms_after(site: Site, seq: int) -> list[LogRecord]:
    """Oldest first. Of a flood, the newest page, which never crowds out a duress alarm."""
    alarms = _filtered(site, LogFilter(event=Event.ALARM)).where(LogEntry.seq > seq)
    newest = alarms.order_by(LogEntry.seq.desc()).limit(PAGE_LENGTH)
    found = _records(site, newest)
    if len(found) == PAGE_LENGTH:
        older = alarms.where(LogEntry.reason == DURESS, LogEntry.seq < found[-1].seq)
        found += _records(site, older.order_by(LogEntry.seq.desc()).limit(PAGE_LENGTH))
    return found[::-1]


def entries_after(site: Site, events: Sequence[Event], seq: int, count: int) -> list[LogRecord]:
    query = select(LogEntry).where(LogEntry.seq > seq, LogEntry.event.in_(events))
    return _records(site, query.order_by(LogEntry.seq).limit(count))


def newest_seq(site: Site) -> int:
    with site.state.database.connection() as connection:
        return connection.scalar(_NEWEST) or 0


def latest_log(
    site: Site, wanted: LogFilter, before_seq: int | None, count: int
) -> list[LogRecord]:
    query = _filtered(site, wanted).order_by(LogEntry.seq.desc()).limit(count)
    return _records(site, query if before_seq is None else query.where(LogEntry.seq < before_seq))


def log_records(site: Site, wanted: LogFilter) -> Iterator[LogRecord]:
    return all_pages(partial(read_log, site, wanted))


def all_pages(read_page: Callable[[int], list[LogRecord]]) -> Iterator[LogRecord]:
    after_seq = 0
    while page := read_page(after_seq):
        yield from page
        after_seq = page[-1].seq


def check_log(site: Site) -> list[str]:
    return site.state.audit.problems(site.state.database)


def note_export(site: Site, what: str, actor: str) -> None:
    site.note(site.happening(Event.EXPORTED, actor, reason=what))


def _filtered(site: Site, wanted: LogFilter) -> Select[LogEntry]:
    query, zone = select(LogEntry), site.settings.site.time_zone
    if wanted.person:
        query = query.where(LogEntry.person == clean_id(wanted.person))
    if wanted.event:
        query = query.where(LogEntry.event == wanted.event)
    if wanted.since and wanted.since.year > 1970:
        query = query.where(LogEntry.at >= datetime.combine(wanted.since, time.min, zone))
    if wanted.until and wanted.until.year < date.max.year:
        query = query.where(
            LogEntry.at <= datetime.combine(max(wanted.until, date(1969, 1, 1)), time.max, zone)
        )
    return query


def _records(site: Site, query: Select[LogEntry]) -> list[LogRecord]:
    zone = site.settings.site.time_zone
    with site.state.database.session() as session:
        return [
            LogRecord(
                row.seq, row.at.astimezone(zone), *(getattr(row, name) for name in LOG_COLUMNS[2:])
            )
            for row in session.scalars(query)
        ]
