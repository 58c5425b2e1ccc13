"""The log, and the visits that it shows."""

from datetime import date, datetime, time
from itertools import chain, islice
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from palmgate.phrases import translated
from palmgate.service.people import visits
from palmgate.service.site import log
from palmgate.store.audit import Event
from palmgate.web.context import (
    DoorKeeper,
    PeopleReader,
    Reader,
    TheSite,
)
from palmgate.web.csv_response import csv_response

routes = APIRouter(tags=["log"])

Seq = Annotated[int | None, Query(ge=0, lt=2**63)]


async def _filter(
    person: str | None = None,
    event: Annotated[list[Event] | None, Query()] = None,
    since: date | None = None,
    until: date | None = None,
    name: Annotated[str, Query(max_length=200)] = "",
    door: str | None = None,
    from_time: time | None = None,
    to_time: time | None = None,
) -> log.LogFilter:
    return log.LogFilter(person, event, since, until, name, door, from_time, to_time)


Wanted = Annotated[log.LogFilter, Depends(_filter)]


@routes.get("/log")
def read_log(
    site: TheSite,
    _: Reader,
    wanted: Wanted,
    before_seq: Seq = None,
    after_seq: Seq = None,
    count: Annotated[int, Query(ge=1, le=1000)] = 30,
) -> list[log.LogRecord]:
    """Newest first or, with `after_seq`, oldest first."""
    if after_seq is not None:
        return log.read_log(site, wanted, after_seq, count)
    return log.latest_log(site, wanted, before_seq, count)


@routes.get("/log.csv")
def export_log(site: TheSite, who: Reader, wanted: Wanted) -> Response:
    rows = log.log_rows(site, wanted)
    first = list(islice(rows, 1))  # a bad filter must fail before the answer has begun
    log.record_export(site, log.EXPORTED, who.actor)
    return csv_response(log.LOG_COLUMNS, chain(first, rows))


@routes.get("/log/problems")
def check_log(site: TheSite, _: Reader) -> list[str]:
    return [translated(each, site.settings.site.language) for each in log.check_log(site)]


@routes.get("/inside")
def inside(site: TheSite, _: PeopleReader, at: datetime | None = None) -> list[visits.Visit]:
    return visits.inside(site, at)


@routes.get("/visits.csv")
def export_visits(
    site: TheSite, who: Reader, since: date | None = None, until: date | None = None
) -> Response:
    log.record_export(site, visits.EXPORTED, who.actor)
    found = visits.all_visits(lambda day: visits.next_visits(site, day, until), since)
    return csv_response(visits.VISIT_COLUMNS, map(visits.visit_cells, found))


@routes.delete("/passback")
def reset_passback(site: TheSite, who: DoorKeeper, id: str | None = None) -> None:
    """One person, or everyone, may come in again."""
    visits.reset_passback(site, id, who.actor)
