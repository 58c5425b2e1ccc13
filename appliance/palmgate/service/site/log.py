"""Read and check the log."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from datetime import date, datetime, time
from functools import partial
from operator import attrgetter

from palmgate.access.people import clean_id
from palmgate.courtesy import giving_way
from palmgate.service.site.site import Site
from palmgate.store.audit import Event
from palmgate.store.log_entries import Wanted

PAGE_LENGTH = 2000
DURESS = "duress"


@dataclass(slots=True)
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
log_cells = attrgetter(*LOG_COLUMNS)


@dataclass(frozen=True)
class LogFilter:
    """Dates are the site's, and include both ends."""

    person: str | None = None
    event: Event | None = None
    since: date | None = None
    until: date | None = None


def read_log(site: Site, wanted: LogFilter, after_seq: int) -> list[LogRecord]:
    """One page, oldest first."""
    return _records(site, replace(_query(site, wanted), after_seq=after_seq), PAGE_LENGTH)


def latest_log(
    site: Site, wanted: LogFilter, before_seq: int | None, count: int
) -> list[LogRecord]:
    query = replace(_query(site, wanted), before_seq=before_seq)
    return _records(site, query, count, newest_first=True)


def entries_after(site: Site, events: Sequence[Event], seq: int, count: int) -> list[LogRecord]:
    return _records(site, Wanted(events, after_seq=seq), count)


def alarms_after(site: Site, seq: int) -> list[LogRecord]:
    """Oldest first. Of a flood, the newest page, which never crowds out a duress alarm."""
    alarms = Wanted([Event.ALARM], after_seq=seq)
    found = _records(site, alarms, PAGE_LENGTH, newest_first=True)
    if len(found) == PAGE_LENGTH:
        older = replace(alarms, reason=DURESS, before_seq=found[-1].seq)
        found += _records(site, older, PAGE_LENGTH, newest_first=True)
    return found[::-1]


def log_records(site: Site, wanted: LogFilter) -> Iterator[LogRecord]:
    return (record for page in all_pages(partial(read_log, site, wanted)) for record in page)


def all_pages(read_page: Callable[[int], list[LogRecord]]) -> Iterator[list[LogRecord]]:
    after_seq = 0
    while page := read_page(after_seq):
        yield page
        after_seq = page[-1].seq


def check_log(site: Site) -> list[str]:
    return site.state.audit.problems(site.state.database)


def record_export(site: Site, what: str, actor: str) -> None:
    site.journal.record(site.journal.entry(Event.EXPORTED, actor, reason=what))


def _query(site: Site, wanted: LogFilter) -> Wanted:
    zone, since, until = site.settings.site.time_zone, None, None
    # The ends of the calendar cannot be converted between zones.
    if wanted.since and wanted.since.year > 1970:
        since = datetime.combine(wanted.since, time.min, zone)
    if wanted.until and wanted.until.year < date.max.year:
        until = datetime.combine(max(wanted.until, date(1969, 1, 1)), time.max, zone)
    person = clean_id(wanted.person) if wanted.person else None
    return Wanted([wanted.event] if wanted.event else [], person, since=since, until=until)


def _records(
    site: Site, wanted: Wanted, count: int, *, newest_first: bool = False
) -> list[LogRecord]:
    site.journal.flush()
    zone, parse = site.settings.site.time_zone, datetime.fromisoformat
    rows = site.state.log.page(wanted, count, newest_first=newest_first)
    return [
        LogRecord(seq, parse(at).astimezone(zone), event, actor, who, why, score, bool(trusted))
        for seq, at, event, actor, who, why, score, trusted in giving_way(rows)
    ]
