"""What a hub and a door must agree on besides people: groups, holidays, peppers and time zone."""

import os
from pathlib import Path

from palmgate.access.policy import DoorIdentity
from palmgate.service.protocol.messages import Rules
from palmgate.service.site.site import Site
from palmgate.store.facts import DEFAULT_GROUP


def rules_for(site: Site, door: DoorIdentity) -> Rules:
    with site.state.records() as records:
        holidays = {holiday.day: holiday.name for holiday in records.holidays()}
    return Rules(
        door=door,
        groups=site.state.entrants.grants(),
        holidays=holidays,
        default_group=site.state.facts.get(DEFAULT_GROUP),
        peppers=site.state.secrets.peppers,
    )


def zone_name(site: Site) -> str | None:
    """From the settings, or else the system's, if that has a name."""
    if zone := site.settings.site.time_zone:
        return zone.key
    system = os.environ.get("TZ", "").removeprefix(":") or str(Path("/etc/localtime").resolve())
    return system.rpartition("zoneinfo/")[2] if "zoneinfo/" in system or system[0] != "/" else None
