"""A day's entries by the hour, and the log and the visits on a USB stick."""

import codecs
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query

from palmgate.csv_files import FOR_EXCEL, csv_chunks
from palmgate.service.people import traffic, visits
from palmgate.service.site import log
from palmgate.store.files import replacing
from palmgate.web.admin.log import Wanted
from palmgate.web.context import Admin, Parts, Reader, TheParts, TheSite

routes = APIRouter(tags=["log"])
Day = Annotated[date, Query(gt=date(1970, 1, 1), lt=date(9000, 1, 1))]


@routes.get("/log/hours")
def count_by_hour(site: TheSite, _: Reader, day: Day) -> list[traffic.Hour]:
    return traffic.hours_of(site, day)


@routes.post("/log/stick")
def log_to_stick(parts: TheParts, site: TheSite, who: Admin, wanted: Wanted) -> dict[str, str]:
    saved = _to_stick(parts, "log", log.LOG_COLUMNS, log.log_rows(site, wanted))
    log.record_export(site, log.EXPORTED, who.actor)
    return saved


@routes.post("/visits/stick")
def visits_to_stick(
    parts: TheParts, site: TheSite, who: Admin, since: date | None = None, until: date | None = None
) -> dict[str, str]:
    found = visits.all_visits(lambda day: visits.next_visits(site, day, until), since)
    saved = _to_stick(parts, "visits", visits.VISIT_COLUMNS, map(visits.visit_cells, found))
    log.record_export(site, visits.EXPORTED, who.actor)
    return saved


def _to_stick(
    parts: Parts, table: str, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> dict[str, str]:
    name = f"palmgate-{table}-{parts.site.local_time():%Y-%m-%d-%H%M%S}.csv"
    with parts.host.stick() as stick, replacing(stick / name) as output:
        output.writelines(codecs.iterencode(csv_chunks(header, rows), FOR_EXCEL))
    return {"file": name}
