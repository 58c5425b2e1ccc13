"""People, their PINs and passes. An ID may hold a slash, so is never in a path."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, Response
from pydantic import BaseModel, ConfigDict

from palmgate.access.details import Details
from palmgate.access.people import clean_id
from palmgate.access.roles import Role, Scope
from palmgate.access.validity import Standing
from palmgate.service.people import passes, people, privacy, removal
from palmgate.service.people.sessions import Identity, require_power_over
from palmgate.service.site.site import Site
from palmgate.store.roster import Order, Search
from palmgate.vision.side import Side
from palmgate.web.context import Admin, PeopleEditor, PeopleReader, Staff, TheSite

routes = APIRouter(tags=["people"])


MAX_AT_ONCE = 50_000


class WantedPin(BaseModel):
    model_config = ConfigDict(extra="forbid")

    pin: str | None  # null removes it
    duress: bool = False


def sees_cards(who: Identity) -> bool:
    """A card's number is enough to copy it, so a token that only reads gets none."""
    return who.has_scope(Scope.PEOPLE)


def _shown_to(who: Identity, person: people.PersonRecord) -> people.PersonRecord:
    return person if sees_cards(who) else person.with_masked_cards()


def _may_overrule(who: Identity) -> bool:
    return who.role is Role.ADMIN and who.has_scope()


def _require_power_over_all(site: Site, who: Identity, ids: list[str]) -> None:
    for person_id in site.state.roster.staff_ids().intersection(map(clean_id, ids)):
        require_power_over(site, who, person_id)


@routes.get("/people")
def search(
    site: TheSite,
    who: PeopleReader,
    q: Annotated[str, Query(max_length=200)] = "",
    offset: Annotated[int, Query(ge=0, lt=2**63)] = 0,
    count: Annotated[int, Query(ge=1, le=1000)] = 30,
    group: str | None = None,
    state: Standing | None = None,
    visitors: bool | None = None,
    sort: Order = Order.NAME,
    descending: bool = False,
) -> people.Found:
    wanted = Search(q, group, state, visitors, sort, descending, sees_cards(who))
    found = people.search_people(site, wanted, offset, count)
    return people.Found(found.total, [_shown_to(who, each) for each in found.people])


@routes.patch("/people")
def edit_many(
    site: TheSite,
    who: PeopleEditor,
    ids: Annotated[list[str], Body(max_length=MAX_AT_ONCE)],
    details: Details,
) -> None:
    """Change several people: all of them, or on an error none."""
    _require_power_over_all(site, who, ids)
    people.edit_people(site, ids, details, who.actor, _may_overrule(who))


@routes.delete("/people")
def remove_many(
    site: TheSite,
    who: PeopleEditor,
    ids: Annotated[list[str], Body(embed=True, max_length=MAX_AT_ONCE)],
) -> None:
    """Remove several people: all of them, or on an error none."""
    _require_power_over_all(site, who, ids)
    removal.remove_people(site, ids, who.actor, _may_overrule(who))


@routes.get("/person")
def get(site: TheSite, who: PeopleReader, id: str) -> people.PersonRecord:
    return _shown_to(who, people.get_person(site, id))


@routes.post("/person")
def add(site: TheSite, who: PeopleEditor, id: str, details: Details) -> people.PersonRecord:
    return people.add_person(site, id, details, who.actor, _may_overrule(who))


@routes.put("/person")
def put(site: TheSite, who: PeopleEditor, id: str, details: Details) -> people.PersonRecord:
    """Adds the person, or changes them if the ID is known."""
    require_power_over(site, who, id)
    return people.put_person(site, id, details, who.actor, _may_overrule(who))


@routes.patch("/person")
def edit(site: TheSite, who: PeopleEditor, id: str, details: Details) -> people.PersonRecord:
    require_power_over(site, who, id)
    return people.edit_person(site, id, details, who.actor, _may_overrule(who))


@routes.delete("/person")
def remove(site: TheSite, who: PeopleEditor, id: str) -> None:
    require_power_over(site, who, id)
    removal.remove_person(site, id, who.actor, _may_overrule(who))


@routes.put("/person/pin")
def set_pin(
    site: TheSite,
    who: PeopleEditor,
    id: str,
    wanted: WantedPin,
) -> None:
    require_power_over(site, who, id)
    people.set_pin(site, id, wanted.pin, wanted.duress, who.actor)


@routes.post("/card")
def catch_card(site: TheSite, _: Staff) -> str | None:
    """The card presented since the last call. For two seconds after one, cards open no door."""
    return people.catch_card(site)


@routes.get("/person/data")
def export(site: TheSite, who: Admin, id: str) -> Response:
    return Response(privacy.export_person(site, id, who.actor), media_type="application/zip")


@routes.put("/person/id")
def rename(
    site: TheSite, who: PeopleEditor, id: str, new_id: Annotated[str, Body(embed=True)]
) -> people.PersonRecord:
    require_power_over(site, who, id)
    return people.rename_person(site, id, new_id, who.actor)


@routes.delete("/person/hands")
def erase_hands(site: TheSite, who: PeopleEditor, id: str, side: Side | None = None) -> list[str]:
    """Erase both hands, or the one on that side. The person stays."""
    require_power_over(site, who, id)
    return removal.erase_hands(site, id, side, who.actor)


@routes.post("/passes")
def issue_pass(site: TheSite, who: PeopleEditor, wanted: passes.WantedPass) -> passes.IssuedPass:
    return passes.issue_pass(site, wanted, who.actor)
