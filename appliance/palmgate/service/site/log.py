"""Read and check the log."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from datetime import date, datetime, time, timedelta
from typing import Any

from palmgate.access.people import clean_id
from palmgate.courtesy import giving_way
from palmgate.phrases import say
from palmgate.service.site.local_times import time_converter
from palmgate.service.site.reasons import DURESS, in_words
from palmgate.service.site.site import Site
from palmgate.store.audit import Event
from palmgate.store.log_entries import Wanted

PAGE_LENGTH = 2000
EXPORTED = say("exported_log", "log")


@dataclass(slots=True)
class LogRecord:
    seq: int
    at: datetime  # in the site's time zone
    event: str
    actor: str
    person: str | None  # their present ID, or their last
    reason: str | None
    score: float | None
    clock_trusted: bool
    name: str | None  # none once they are removed
    door: str
    way: str | None
    words: str | None  # the reason, in the site's language
    took_s: float | None


LOG_COLUMNS = [field.name for field in fields(LogRecord)]
# A record's values, with `at` as text. Exports use these, which take half the time to make.
LogRow = tuple[Any, ...]


def as_record(row: LogRow) -> LogRecord:
    return LogRecord(row[0], datetime.fromisoformat(row[1]), *row[2:])


@dataclass(frozen=True)
class LogFilter:
    """Which entries are wanted. Dates are the site's, and include both ends."""

    person: str | None = None
    event: Event | list[Event] | None = None
    since: date | None = None
    until: date | None = None
    name: str = ""  # any words of it
    door: str | None = None
    from_time: time | None = None  # of each day; later than `to_time` means overnight
    to_time: time | None = None  # its whole minute is included

    def allows_time(self, at: datetime) -> bool:
        first, last = (
            each and each.replace(tzinfo=None) for each in (self.from_time, self.to_time)
        )
        first, last, minute = first or time.min, last or time.max, time(at.hour, at.minute)
        return first <= minute <= last if first <= last else not last < minute < first


def read_rows(
    site: Site, wanted: LogFilter, after_seq: int, count: int = PAGE_LENGTH
) -> list[LogRow]:
    """One page, oldest first."""
    return _page(site, wanted, replace(_query(site, wanted), after_seq=after_seq), count, False)


def read_log(site: Site, wanted: LogFilter, after_seq: int, count: int) -> list[LogRecord]:
    return _as_records(read_rows(site, wanted, after_seq, count))


def latest_log(
    site: Site, wanted: LogFilter, before_seq: int | None, count: int
) -> list[LogRecord]:
    query = replace(_query(site, wanted), before_seq=before_seq)
    return _as_records(_page(site, wanted, query, count, True))


def entries_after(
    site: Site, events: Sequence[Event], seq: int, count: int, *, only_own: bool = False
) -> list[LogRecord]:
    return _as_records(_rows(site, Wanted(events, doors=[""] * only_own, after_seq=seq), count))


def alarms_after(site: Site, seq: int) -> list[LogRecord]:
    """The newest page of alarms, oldest first, and any older duress alarms."""
    alarms = Wanted([Event.ALARM], after_seq=seq)
    found = _as_records(_rows(site, alarms, PAGE_LENGTH, newest_first=True))
    if len(found) == PAGE_LENGTH:
        older = replace(alarms, reason=DURESS, before_seq=found[-1].seq)
        found += _as_records(_rows(site, older, PAGE_LENGTH, newest_first=True))
    return found[::-1]


def log_records(site: Site, wanted: LogFilter) -> Iterator[LogRecord]:
    return map(as_record, log_rows(site, wanted))


def log_rows(site: Site, wanted: LogFilter) -> Iterator[LogRow]:
    after_seq = 0
    while page := read_rows(site, wanted, after_seq):
        yield from page
        after_seq = page[-1][0]


def check_log(site: Site) -> list[str]:
    return site.state.audit.problems(site.state.database)


def record_export(site: Site, what: str, actor: str) -> None:
    site.journal.record(site.journal.entry(Event.EXPORTED, actor, reason=what))


def _as_records(rows: list[LogRow]) -> list[LogRecord]:
    return list(map(as_record, giving_way(rows)))


def _query(site: Site, wanted: LogFilter) -> Wanted:
    zone, since, until = site.settings.site.time_zone, None, None
    # The ends of the calendar cannot be converted between zones.
    if wanted.since and wanted.since.year > 1970:
        since = datetime.combine(wanted.since, time.min, zone)
    if wanted.until and wanted.until.year < date.max.year:
        until = datetime.combine(max(wanted.until, date(1969, 1, 1)), time.max, zone)
    events = [wanted.event] if isinstance(wanted.event, str) else wanted.event or []
    person = clean_id(wanted.person) if wanted.person else None
    doors = [wanted.door, *[""] * (wanted.door == site.this_door.name)] if wanted.door else []
    return Wanted(events, person, wanted.name, doors, since=since, until=until)


def _page(
    site: Site, wanted: LogFilter, query: Wanted, count: int, newest_first: bool
) -> list[LogRow]:
    if wanted.from_time is None and wanted.to_time is None:
        return _rows(site, query, count, newest_first=newest_first)
    # SQLite does not know the zone's rules, so it only narrows the search.
    query = replace(query, utc_spans=_utc_spans(site, wanted))
    found: list[LogRow] = []
    while len(found) < count and (page := _rows(site, query, 2 * count, newest_first=newest_first)):
        found += [row for row in giving_way(page) if wanted.allows_time(as_record(row).at)]
        last = page[-1][0]
        query = replace(query, before_seq=last) if newest_first else replace(query, after_seq=last)
    return found[:count]


def _utc_spans(site: Site, wanted: LogFilter) -> list[tuple[str, str]]:
    """The time of day in UTC, under each offset that the zone has had while a log can be kept."""
    now, zone = site.clock.now().wall, site.settings.site.time_zone
    offsets = {
        (now - timedelta(days)).astimezone(zone).utcoffset() for days in range(-360, 3650, 30)
    }
    first, last = (
        datetime.combine(now, each)
        for each in (wanted.from_time or time.min, wanted.to_time or time.max)
    )
    return [
        (f"{first - each:%H:%M}", f"{last - each:%H:%M}") for each in offsets if each is not None
    ]


def _rows(site: Site, wanted: Wanted, count: int, *, newest_first: bool = False) -> list[LogRow]:
    site.journal.flush()
    local = time_converter(site.settings.site.time_zone)
    language, here = site.settings.site.language, site.this_door.name
    stored = giving_way(site.state.log.page(wanted, count, newest_first=newest_first))
    rows = []
    for seq, at, event, actor, who, why, score, trusted, name, door, way, took_s, phrase in stored:
        at, words, door = local(at), in_words(event, why, phrase, language), door or here
        rows.append(
            (seq, at, event, actor, who, why, score, trusted == 1, name, door, way, words, took_s)
        )
    return rows
