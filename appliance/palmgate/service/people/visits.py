"""Who is in the building, and who was: from the passages in the log."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from datetime import date, datetime, time, timedelta
from operator import attrgetter

from palmgate.access.passback import Passage
from palmgate.access.people import folded
from palmgate.access.policy import Way
from palmgate.courtesy import giving_way
from palmgate.errors import PalmgateError
from palmgate.phrases import say
from palmgate.service.site.site import Site
from palmgate.store.audit import Event

_FIRST_DAY, _LAST_DAY = date(1970, 1, 2), date(9000, 1, 1)  # far from the calendar's ends
PAGE_LENGTH = 20_000  # passages


@dataclass(slots=True)
class Visit:
    id: str
    name: str | None
    is_visitor: bool
    start: datetime | None  # none if they were seen only leaving
    door_in: str | None
    end: datetime | None = None  # none if they were not seen leaving
    door_out: str | None = None


EXPORTED = say("exported_visits", "visits")
VISIT_COLUMNS = [field.name for field in fields(Visit)]
visit_cells = attrgetter(*VISIT_COLUMNS)


@dataclass(frozen=True)
class DaysOfVisits:
    last_day: date
    visits: list[Visit]


def inside(site: Site, at: datetime | None) -> list[Visit]:
    """Who was inside then, by name: they came in within the longest visit, and had not left."""
    zone = site.settings.site.time_zone
    if at and not _FIRST_DAY < at.date() < _LAST_DAY:
        raise PalmgateError(
            say("impossible_year", "{year} cannot be the year", year=at.year), field="at"
        )
    at = at.replace(tzinfo=at.tzinfo or zone).astimezone(zone) if at else site.clock.now().wall
    latest = dict(_visits(site, at - site.longest_visit, at))
    present = [visit for visit in latest.values() if visit.end is None]
    return sorted(present, key=lambda visit: folded(visit.name or visit.id))


def next_visits(site: Site, since: date | None, until: date | None) -> DaysOfVisits | None:
    """The visits of the next whole days between these two: as many days as fill a page."""
    zone, first_day = (
        site.settings.site.time_zone,
        min(max(since or date.min, _FIRST_DAY), _LAST_DAY),
    )
    site.journal.flush()
    first = site.state.log.passage_from(datetime.combine(first_day, time.min, zone))
    if first is None or (day := first.astimezone(zone).date()) > (until or date.max):
        return None
    last = site.state.log.passage_from(first, PAGE_LENGTH)
    last_day = min(last.astimezone(zone).date() if last else _LAST_DAY, until or date.max)
    start, end = datetime.combine(day, time.min, zone), datetime.combine(last_day, time.max, zone)
    around = _visits(site, start - site.longest_visit, end + site.longest_visit)
    within = [v for _, v in around if (at := v.start or v.end) and day <= at.date() <= last_day]
    return DaysOfVisits(last_day, within)


def all_visits(
    read_days: Callable[[date | None], DaysOfVisits | None], since: date | None
) -> Iterator[Visit]:
    while (since or date.min) <= _LAST_DAY and (found := read_days(since)):
        yield from found.visits
        since = found.last_day + timedelta(1)


def reset_passback(site: Site, person_id: str | None, actor: str) -> None:
    """One person, or everyone, may come in again. Who is inside does not change."""
    with site.state.records() as records:
        person = None if person_id is None else records.find_person(person_id)
    entry = site.journal.entry(Event.PASSBACK_RESET, actor, person)
    if site.door:
        site.door.passages.put(entry.person_uuid, Passage(Way.OUT, entry.at))
    site.journal.record(entry)


def _visits(site: Site, since: datetime, until: datetime) -> list[tuple[str, Visit]]:
    """The visits in this span, each with its person's UUID, in the order that they began."""
    site.journal.flush()
    zone, visits, latest = site.settings.site.time_zone, [], dict[str, Visit]()
    here, longest = site.this_door.name, site.longest_visit
    for row in giving_way(site.state.log.passages(since, until)):
        if row.way is None:
            continue
        at, door = datetime.fromisoformat(row.at).astimezone(zone), row.door or here
        visit = latest.get(row.person_uuid)
        is_open = visit and visit.start and not visit.end and at - visit.start <= longest
        if row.way == Way.IN or not (visit and is_open):
            start = (at, door) if row.way == Way.IN else (None, None)
            visit = latest[row.person_uuid] = Visit(row.id, row.name, bool(row.is_visitor), *start)
            visits.append((row.person_uuid, visit))
        if row.way == Way.OUT:
            visit.end, visit.door_out = at, door
    return visits
