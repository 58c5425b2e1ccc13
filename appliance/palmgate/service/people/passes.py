"""Visitors' passes: made in one step, and erased some time after they end."""

import secrets
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from palmgate.access.changes import described
from palmgate.access.details import Details
from palmgate.access.people import PersonError, clean_card, clean_name
from palmgate.access.pins import new_pass_pin
from palmgate.access.policy import EVERY_DOOR, WITHOUT_DOOR, DoorIdentity, is_granted
from palmgate.access.rights import Membership
from palmgate.access.validity import Limit, Standing, ends_at, standing
from palmgate.phrases import joined, say
from palmgate.service.people.editor import Editor
from palmgate.service.people.groups import doors_of, unknown_door
from palmgate.service.people.people import PersonRecord, get_person
from palmgate.service.people.removal import remove_person
from palmgate.service.site.forwarding import at_the_hub
from palmgate.service.site.site import Site
from palmgate.store.audit import Event
from palmgate.store.facts import SERVED_WITHOUT_DOOR
from palmgate.store.plan import Change
from palmgate.store.schema import Person

MAX_USES = 10_000


class WantedPass(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    valid_until: Limit
    valid_from: Limit | None = None
    card: str | None = None  # without one, it gets a PIN
    groups: list[str] = []  # whose hours apply, and without `doors` whose doors
    doors: list[str] = []
    uses: Annotated[int, Field(ge=1, le=MAX_USES)] | None = None  # how often they may come in


@dataclass(frozen=True)
class IssuedPass:
    person: PersonRecord
    pin: str | None  # shown this once


def issue_pass(site: Site, wanted: WantedPass, actor: str) -> IssuedPass:
    """Without doors or groups it is for this door or, if there is none, the default group."""
    is_at_a_desk = site.hub and site.door is None and not _has_a_door(site)
    if not (wanted.doors or wanted.groups or is_at_a_desk):
        own = site.this_door.name if site.link or site.hub else EVERY_DOOR
        wanted = wanted.model_copy(update={"doors": [own]})
    return store_pass(site, wanted, actor)


def _has_a_door(hub: Site) -> bool:
    is_doorless = hub.state.facts.get(SERVED_WITHOUT_DOOR)
    return not is_doorless and hub.this_door.name != WITHOUT_DOOR


@at_the_hub
def store_pass(site: Site, wanted: WantedPass, actor: str) -> IssuedPass:
    if not clean_name(wanted.name):
        raise PersonError(say("pass_needs_name", "a pass needs the visitor's name"), field="name")
    now, person_id = site.clock.now(), f"visitor-{secrets.token_hex(4)}"
    given = wanted.model_dump(exclude={"doors", "uses"}, exclude_defaults=not wanted.doors)
    details = Details(**given, no_hand_until=date.max)
    with site.administering():
        with site.journal.transaction() as change:
            _take_back_card(site, change, wanted.card or "", actor)
            editor = Editor(site, change, actor)
            person, changed = editor.add(person_id, details)
            editor.refuse_long_pass(person)
            if wanted.doors:
                changed.append(_limit_to_doors(site, change, person, wanted.doors, actor))
            if not person.memberships:
                raise PersonError(
                    say("pass_needs_door", "say which doors it is for"), field="doors"
                )
            if wanted.uses:
                person.uses = wanted.uses
                changed.append(described("uses", wanted.uses))
            if _has_ended(site, person):
                raise PersonError(
                    say("pass_over", "the pass would be over already"), field="valid_until"
                )
            pin, person.visitor_since = None if person.credentials else new_pass_pin(), now.steady
            person.pass_digest = pin and site.state.secrets.pass_digests(pin)[0]
            reason = joined([say("pass_issued", "visitor's pass issued"), *changed])
            change.happenings.append(site.journal.entry(Event.CHANGED, actor, person, reason))
        return IssuedPass(get_person(site, person_id), pin)


def _limit_to_doors(
    site: Site, change: Change, person: Person, names: list[str], actor: str
) -> str:
    known = {door.casefold(): door for door in (EVERY_DOOR, *doors_of(site, change))}
    for name in names:
        if name.casefold() not in known:
            raise unknown_door(name)
    doors = tuple(sorted({known[name.casefold()] for name in names}))
    groups = site.state.entrants.grants()
    for door, for_everyone in doors_of(site, change).items():
        identity = DoorIdentity(door, for_everyone)
        if (
            person.memberships
            and door in doors
            and not is_granted(person.memberships, groups, identity)
        ):
            raise PersonError(
                say("pass_door_not_granted", "none of those groups grants {door}", door=door),
                field="doors",
            )
    if not person.memberships:
        person.memberships = (Membership(None, actor, doors=doors),)
    elif EVERY_DOOR not in doors:
        person.memberships = tuple(replace(each, doors=doors) for each in person.memberships)
    return described("memberships", person.memberships)


def _take_back_card(site: Site, change: Change, typed: str, actor: str) -> None:
    """Free a card from a pass that has ended, since a desk lends the same cards every day."""
    card = clean_card(typed, site.settings.cards.bits)
    holder_id = card and change.card_holder(card)
    holder = change.find_person(holder_id) if holder_id else None
    if holder and holder.visitor_since and _has_ended(site, holder):
        holder.credentials = tuple(each for each in holder.credentials if each.value != card)
        change.happenings.append(
            site.journal.entry(Event.CHANGED, actor, holder, described("card", None))
        )


def _has_ended(site: Site, visitor: Person) -> bool:
    return standing(False, None, visitor.valid_until, site.local_time()) is Standing.EXPIRED


def erase_old_passes(site: Site) -> None:
    with site.state.records() as records:
        old = [visitor.id for visitor in records.visitors() if _is_old(site, visitor)]
    for person_id in old:
        remove_person(site, person_id, "door")


def _is_old(site: Site, visitor: Person) -> bool:
    """Whether the pass ended long enough ago to be erased.

    The calendar and steady time must agree, so that a wrong clock erases no valid pass.
    """
    if visitor.visitor_since is None or visitor.role:
        return False
    end, kept = ends_at(visitor.valid_until), timedelta(site.settings.privacy.keep_visitors_days)
    issued = visitor.created_at.astimezone(site.settings.site.time_zone).replace(tzinfo=None)
    age = site.clock.now().steady - visitor.visitor_since
    return min(site.local_time().replace(tzinfo=None), issued + age) - kept >= end
