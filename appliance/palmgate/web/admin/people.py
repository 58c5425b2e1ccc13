"""People, their PINs and roles, and API tokens. An ID may hold a slash, so is never in a path."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, Response

from palmgate.access.details import Details
from palmgate.access.roles import Role
from palmgate.service.people import people, privacy, removal, staff
from palmgate.service.people.sessions import require_power_over
from palmgate.web.context import Admin, Staff, TheSite

routes = APIRouter(tags=["people"])


@routes.get("/people")
def search(
    site: TheSite,
    _: Staff,
    q: Annotated[str, Query(max_length=200)] = "",
    offset: Annotated[int, Query(ge=0)] = 0,
    count: Annotated[int, Query(ge=1, le=1000)] = 30,
) -> people.Found:
    return people.search_people(site, q, offset, count)


@routes.get("/person")
def get(site: TheSite, _: Staff, id: str) -> people.PersonRecord:
    return people.get_person(site, id)


@routes.post("/person")
def add(site: TheSite, who: Staff, id: str, details: Details) -> people.PersonRecord:
    return people.add_person(site, id, details, who.actor)


@routes.patch("/person")
def edit(site: TheSite, who: Staff, id: str, details: Details) -> people.PersonRecord:
    require_power_over(site, who, id)
    return people.edit_person(site, id, details, who.actor)


@routes.delete("/person")
def remove(site: TheSite, who: Staff, id: str) -> None:
    require_power_over(site, who, id)
    removal.remove_person(site, id, who.actor)


@routes.put("/person/pin")
def set_pin(
    site: TheSite,
    who: Staff,
    id: str,
    pin: Annotated[str | None, Body()] = None,
    duress: Annotated[bool, Body()] = False,
) -> None:
    require_power_over(site, who, id)
    people.set_pin(site, id, pin, duress, who.actor)


@routes.post("/card")
def catch_card(site: TheSite, _: Staff) -> str | None:
    """The card presented since the last call. For two seconds after one, cards open no door."""
    return people.catch_card(site)


@routes.put("/person/role")
def set_role(
    site: TheSite,
    who: Admin,
    id: str,
    role: Annotated[Role | None, Body()] = None,
    password: Annotated[str | None, Body()] = None,
) -> None:
    staff.set_role(site, id, role, password, who.actor)


@routes.get("/person/data")
def export(site: TheSite, who: Admin, id: str) -> Response:
    return Response(privacy.export_person(site, id, who.actor), media_type="application/zip")


@routes.get("/tokens")
def list_tokens(site: TheSite, _: Admin) -> list[staff.TokenRecord]:
    return staff.list_tokens(site)


@routes.post("/tokens")
def create_token(
    site: TheSite, who: Admin, name: Annotated[str, Body(embed=True)]
) -> dict[str, str]:
    """The token is shown this once."""
    return {"token": staff.create_token(site, who.id, name, who.actor)}


@routes.delete("/tokens")
def revoke_token(site: TheSite, who: Admin, id: str) -> None:
    staff.revoke_token(site, id, who.actor)
