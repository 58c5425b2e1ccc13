"""The door, its alarms, its log and the machine that it runs on."""

import shutil
from dataclasses import dataclass
from importlib.metadata import version
from itertools import chain, islice
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Query, Response
from pydantic import NaiveDatetime

from palmgate.errors import PalmgateError
from palmgate.service.processes.door_orders import DoorState
from palmgate.service.rig import pairing
from palmgate.service.site import log
from palmgate.service.upkeep import operations
from palmgate.store.audit import Event
from palmgate.web.context import Admin, AdminOrInstaller, TheParts, TheSite
from palmgate.web.csv_response import csv_response

routes = APIRouter(tags=["door"])
Wanted = Annotated[log.LogFilter, Depends()]
Why = Annotated[str, Body(embed=True)]
Seq = Annotated[int | None, Query(ge=0, lt=2**63)]


@dataclass(frozen=True)
class Health:
    status: operations.Status
    door: DoorState
    free_bytes: int
    version: str
    has_panel: bool


@routes.get("/health")
def health(parts: TheParts, site: TheSite, _: AdminOrInstaller) -> Health:
    free_bytes = shutil.disk_usage(site.state.folder).free
    return Health(
        operations.status(site),
        parts.kiosk.door.state,
        free_bytes,
        version("palmgate"),
        site.panel is not None,
    )


@routes.post("/unlock")
def unlock(
    site: TheSite, who: Admin, why: Why = "", seconds: Annotated[float | None, Body()] = None
) -> None:
    operations.unlock(site, seconds, why, who.actor)


@routes.put("/lockdown")
def lockdown(site: TheSite, who: Admin, on: Annotated[bool, Body()], why: Why = "") -> None:
    operations.set_lockdown(site, on, why, who.actor)


@routes.delete("/alarms")
def acknowledge(site: TheSite, who: Admin, through_seq: int) -> None:
    operations.acknowledge_alarms(site, through_seq, who.actor)


@routes.get("/log")
def read_log(
    site: TheSite,
    _: Admin,
    wanted: Wanted,
    before_seq: Seq = None,
    count: Annotated[int, Query(ge=1, le=1000)] = 30,
) -> list[log.LogRecord]:
    """Newest first."""
    return log.latest_log(site, wanted, before_seq, count)


@routes.get("/log.csv")
def export_log(site: TheSite, who: Admin, wanted: Wanted) -> Response:
    records = log.log_records(site, wanted)
    first = list(islice(records, 1))  # a bad filter must fail before the answer has begun
    log.record_export(site, "log", who.actor)
    return csv_response(log.LOG_COLUMNS, map(log.log_cells, chain(first, records)))


@routes.get("/log/problems")
def check_log(site: TheSite, _: Admin) -> list[str]:
    return log.check_log(site)


@routes.put("/clock")
def set_clock(
    parts: TheParts,
    site: TheSite,
    who: AdminOrInstaller,
    local_time: Annotated[NaiveDatetime | None, Body(embed=True)] = None,
) -> None:
    """Sets the time in the site's zone or, without one, vouches for it as it is."""
    if local_time:
        if not 2020 <= local_time.year < 2200:
            raise PalmgateError(f"{local_time.year} cannot be the year")
        parts.host.set_time(local_time.replace(tzinfo=site.settings.site.time_zone).astimezone())
    operations.confirm_clock(site, who.actor)


@routes.post("/panel/pairing")
def pair(site: TheSite, who: Admin) -> None:
    pairing.start_pairing(site, pairing.PAIRING_S, who.actor)


@routes.post("/reboot")
def reboot(parts: TheParts, site: TheSite, who: Admin) -> None:
    site.journal.record(site.journal.entry(Event.CHANGED, who.actor, reason="reboot asked for"))
    parts.host.reboot()
