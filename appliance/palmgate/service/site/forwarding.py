"""The hub is the only writer of people and rules, so a door sends it those changes."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from palmgate.access.roles import ForbiddenError
from palmgate.phrases import say
from palmgate.service.site.hub_link import UNREACHABLE, HubUnreachableError
from palmgate.service.site.site import Site
from palmgate.store.audit import Event
from palmgate.store.holds import Held

Params = ParamSpec("Params")
Result = TypeVar("Result")
Service = Callable[Concatenate[Site, Params], Result]

AT_THE_HUB: dict[str, Callable[..., Any]] = {}  # by name: all that a door may ask its hub to run

_BARRED_HERE = say(
    "barred_here",
    "the hub cannot be reached: this door refuses them now, and the others will once it is back",
)


def at_the_hub(function: Service[Params, Result]) -> Service[Params, Result]:
    @wraps(function)
    def run(site: Site, /, *args: Params.args, **kwargs: Params.kwargs) -> Result:
        if site.link is None:
            return function(site, *args, **kwargs)
        try:
            if (carrier := site.link.carrier) is None:
                raise HubUnreachableError(UNREACHABLE)
            result: Result = carrier(function, args, kwargs)
        except HubUnreachableError as error:
            given = inspect.signature(function).bind(site, *args, **kwargs).arguments
            if _bar_here(site, function.__name__, given):
                raise HubUnreachableError(_BARRED_HERE) from error
            raise
        return result

    AT_THE_HUB[function.__name__] = run
    return run


def refuse_at_a_door(site: Site) -> None:
    """So that whoever takes over one door cannot make themselves an admin of the site."""
    if site.link:
        raise ForbiddenError(
            say("only_at_the_hub", "admins and enrollers are made and changed at the hub")
        )


def _bar_here(site: Site, name: str, given: dict[str, Any]) -> bool:
    """Taking access away does not wait for the hub. Returns whether the call did that."""
    is_removal = name in ("remove_person", "remove_people")
    if not (is_removal or getattr(given.get("details"), "suspended", False)):
        return False
    with site.administering(), site.state.records() as records:
        found = map(records.lookup_person, given.get("person_ids") or [given["person_id"]])
        people = list(filter(None, found))
        kind = Held.UNSENT_REMOVAL if is_removal else Held.UNSENT_SUSPENSION
        site.state.holds.place(kind, *(person.uuid for person in people))
    reason = say("refused_until_hub", "refused at this door, until the hub can be told")
    site.journal.record(
        *(site.journal.entry(Event.CHANGED, given["actor"], each, reason) for each in people)
    )
    return bool(people)
