"""Groups, holidays and settings."""

from datetime import date
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict

from palmgate.errors import STALE, StaleError
from palmgate.service.people import groups, holidays
from palmgate.service.upkeep import configuring
from palmgate.web.context import Admin, Anyone, PeopleReader, TheSite

routes = APIRouter(tags=["rules"])


class DefaultGroup(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str | None


@routes.get("/groups")
def list_groups(site: TheSite, _: PeopleReader) -> list[groups.GroupRecord]:
    return groups.list_groups(site)


@routes.put("/groups")
def set_group(
    site: TheSite, who: Admin, name: str, wanted: groups.GroupChange, confirm: bool = False
) -> groups.GroupRecord:
    """What widens access at a door that it does not name is refused with 409, unless confirmed."""
    return groups.set_group(site, name, wanted, who.actor, confirm)


@routes.delete("/groups")
def remove_group(site: TheSite, who: Admin, name: str) -> None:
    groups.remove_group(site, name, who.actor)


@routes.put("/groups/default")
def set_default_group(site: TheSite, who: Admin, wanted: DefaultGroup) -> None:
    """Choose the group that someone joins who is added without any. Null is none."""
    groups.set_default_group(site, wanted.name, who.actor)


@routes.post("/groups/move")
def move_members(site: TheSite, who: Admin, name: str, to: str) -> int:
    """Move all of a group's members to another. Answers how many they are."""
    return groups.move_members(site, name, to, who.actor)


@routes.get("/holidays")
def list_holidays(site: TheSite, _: PeopleReader) -> list[holidays.HolidayRecord]:
    return holidays.list_holidays(site)


@routes.put("/holidays")
def add_holiday(
    site: TheSite, who: Admin, day: date, name: str = "", confirm: bool = False
) -> None:
    """If anyone gains hours by it, it is refused with 409, unless it is confirmed."""
    holidays.add_holiday(site, day, name, who.actor, confirm)


@routes.delete("/holidays")
def remove_holiday(site: TheSite, who: Admin, day: date, confirm: bool = False) -> None:
    """Likewise."""
    holidays.remove_holiday(site, day, who.actor, confirm)


@routes.get("/settings")
def get_settings(site: TheSite, _: Anyone) -> dict[str, Any]:
    return configuring.editable_settings(site)


@routes.patch("/settings")
def change_settings(
    site: TheSite, who: Admin, changes: dict[str, Any], confirm: bool = False
) -> None:
    """Lower limits that would erase something at once are refused with 409, unless confirmed.

    The key `expected` may hold values as they were last seen: if one has changed since, it is 409.
    """
    if not isinstance(expected := changes.pop("expected", {}), dict):
        raise StaleError(STALE)
    configuring.change_settings(site, changes, who.actor, confirmed=confirm, expected=expected)


@routes.get("/time-zones")
def time_zones(_: Anyone) -> list[str]:
    return _zones()


@cache
def _zones() -> list[str]:
    return sorted(zone for zone in available_timezones() if "/" in zone or zone == "UTC")
