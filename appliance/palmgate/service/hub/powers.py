"""What a door may ask its hub to do. Anyone could have taken the door over, so it is limited.

It looks after the people whom it holds anyway. Others it can enroll or suspend, and staff only
enroll. Nothing lets it draw in someone who may not use it.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from palmgate.access.details import Details
from palmgate.access.people import clean_id
from palmgate.access.policy import DoorIdentity, is_granted
from palmgate.access.rights import BY_DEFAULT
from palmgate.access.roles import ForbiddenError
from palmgate.errors import PalmgateError
from palmgate.phrases import say
from palmgate.service.control.wire import call_from_wire, hints, to_wire
from palmgate.service.hands.enrollment import Enrollee
from palmgate.service.hub.identity import the_hub
from palmgate.service.people.groups import Groups
from palmgate.service.people.people import PersonRecord
from palmgate.service.protocol.messages import Call, Returned
from palmgate.service.site.forwarding import AT_THE_HUB
from palmgate.service.site.site import Site
from palmgate.store.roster import PersonRow

Arguments = dict[str, Any]

_TOO_OLD = say("hub_too_old", "the hub's release cannot do that: upgrade the hub")


def call(site: Site, door: DoorIdentity, asked: Call) -> Returned:
    """Run a function marked `at_the_hub`, if this door may."""
    function = AT_THE_HUB.get(asked.function)
    if function is None:
        raise PalmgateError(_TOO_OLD)
    try:
        arguments = call_from_wire(function, asked.arguments)
    except (KeyError, ValueError) as error:  # an argument or a field of a later release
        raise PalmgateError(_TOO_OLD) from error
    if "actor" in arguments:
        arguments["actor"] += f"@{door.name}"
    powers = _Powers(site, door)
    powers.check(asked.function, arguments)
    result = powers.after(function(site, **arguments))
    return Returned(result=to_wire(hints(function)["return"], result), head=site.state.feed.head())


class _Powers:
    def __init__(self, site: Site, door: DoorIdentity) -> None:
        self._site, self._door, self._groups = site, door, site.state.entrants.grants()
        self._added_at = the_hub(site).added_at
        self._new_ids: list[str] = []

    def check(self, name: str, arguments: Arguments) -> None:
        checks: dict[str, Callable[[Arguments], None]] = {
            "set_group": self._check_group,
            "move_members": self._check_group,
            "set_default_group": self._check_default_group,
            "import_file": self._check_import,
        }
        if name in checks:
            checks[name](arguments)
        for person_id in _people_named(arguments):
            if (person := self._site.state.roster.by_id(person_id)) is None:
                self._new_ids.append(person_id)
            elif _only_enrolls(name, arguments, person):
                continue
            elif person.role:
                raise ForbiddenError(
                    say("staff_at_the_hub", "{id} is staff: do that at the hub", id=person.id)
                )
            elif not (self._looks_after(person) or _only_suspends(arguments)):
                raise ForbiddenError(
                    say(
                        "not_this_doors",
                        "{id} may not use this door: do that at the hub, or at a door of theirs",
                        id=person.id,
                    )
                )

    def after(self, result: Any) -> Any:
        """Notes whom the call added. Returns as much of the result as the door may see."""
        roster = self._site.state.roster
        for person in filter(None, map(roster.by_id, self._new_ids)):
            self._added_at[person.uuid] = self._door.name
        if isinstance(result, PersonRecord) and not self._looks_after(result):
            return replace(
                result, name=result.id, card=None, cards=[], credentials=[], guardian=None
            )
        return result

    def _looks_after(self, person: PersonRow | PersonRecord) -> bool:
        """Also whom it has just added, who may not have a group of their own yet."""
        is_new = all(each.given_by == BY_DEFAULT for each in person.memberships)
        is_ours = is_new and self._added_at.get(person.uuid) == self._door.name
        return is_ours or is_granted(person.memberships, self._groups, self._door)

    def _check_group(self, arguments: Arguments) -> None:
        with self._site.state.records() as records:
            group = Groups(records).lookup(arguments["name"])
        if group and not all(
            map(self._looks_after, self._site.state.roster.members_of(group.name))
        ):
            raise ForbiddenError(
                say(
                    "group_at_the_hub",
                    "{name} has members who may not use this door: change it at the hub",
                    name=group.name,
                )
            )

    def _check_default_group(self, _: Arguments) -> None:
        """It decides which doors get the people whom the hub adds later."""
        raise ForbiddenError(say("default_at_the_hub", "the default group is chosen at the hub"))

    def _check_import(self, arguments: Arguments) -> None:
        """A list can name anyone, and its preview shows them."""
        if not all(map(self._looks_after, self._site.state.roster.everyone())):
            raise ForbiddenError(
                say("import_at_the_hub", "not everyone may use this door: import lists at the hub")
            )
        arguments["options"] = replace(arguments["options"], may_change_staff=False)


def _people_named(arguments: Arguments) -> list[str]:
    named = list(arguments.get("person_ids", ()))
    if "person_id" in arguments:
        named.append(arguments["person_id"])
    if "enrollee" in arguments:
        named.append(arguments["enrollee"].id)
    return [clean_id(each) for each in named]


def _only_enrolls(name: str, arguments: Arguments, person: PersonRow) -> bool:
    """It adds a hand or a first PIN, and discards and changes nothing."""
    if name == "set_pin":
        return not (person.has_pin or arguments["duress"]) and arguments["pin"] is not None
    if name != "enroll":
        return False
    enrollee: Enrollee = arguments["enrollee"]
    keeps_group = not enrollee.group or [enrollee.group] == list(person.groups)
    keeps_name = not (person.role and enrollee.name) or enrollee.name == person.name
    return keeps_group and keeps_name and not enrollee.replace


def _only_suspends(arguments: Arguments) -> bool:
    details: Details = arguments.get("details", Details())
    return details.model_dump(exclude_unset=True) == {"suspended": True}
