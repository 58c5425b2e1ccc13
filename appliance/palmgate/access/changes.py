"""A change to a person's details, in the words of the log."""

from datetime import date
from functools import lru_cache

from palmgate.access.rights import Membership
from palmgate.access.validity import limit_text
from palmgate.phrases import say

SUSPENDED = say("suspended", "suspended")
FIELD_NAMES = {
    "name": say("field_name", "name"),
    "groups": say("field_groups", "groups"),
    "card": say("field_card", "card"),
    "guardian": say("field_guardian", "guardian's consent"),
    "valid_from": say("field_valid_from", "start of access"),
    "valid_until": say("field_valid_until", "end of access"),
    "extra_unlock_s": say("field_extra_unlock_s", "extra seconds to get through"),
    "no_hand_until": say("field_no_hand_until", "last day of entry without a hand"),
    "role": say("field_role", "role"),
    "memberships": say("field_groups", "groups"),
    "suspensions": say("field_suspension", "suspension"),
    "credentials": say("field_credentials", "card or PIN"),
    "pin": say("pin", "PIN"),
    "duress_pin": say("duress_pin", "duress PIN"),
    "pass_digest": say("pin", "PIN"),
    "password_hash": say("password", "password"),
    "uses": say("field_uses", "uses"),
    "used": say("field_used", "times used"),
}
_PRIVATE = ("name", "card", "pin", "guardian")  # the log outlives people, so it gets none of these


def described(field: str, value: object) -> str:
    match field, value:
        case "suspensions", _:
            return SUSPENDED if value else say("suspension_lifted", "suspension lifted")
        case "memberships", ():
            return say("no_groups", "in no group, so no door opens")
        case "memberships", tuple() as memberships:
            value = ", ".join(dict.fromkeys(map(membership_text, memberships)))
        case "no_hand_until", None:
            return say("hand_needed", "a hand is needed again")
        case "no_hand_until", date.max:
            return say("no_hand_needed", "no hand is needed")
        case _, None:
            return say("field_cleared", "{field} cleared", field=FIELD_NAMES[field])
        case _ if field in _PRIVATE:
            return say("field_set", "{field} set", field=FIELD_NAMES[field])
        case _, date() as limit:
            value = limit_text(limit)
    return _field_is(field, value)


def membership_text(membership: Membership) -> str:
    """Such as `Night`, `Night (/2027-03-31)` with an end, or `Night (office)` with one door."""
    limits = membership.valid_from, membership.valid_until
    span = "/".join(limit_text(each) if each else "" for each in limits)
    notes = ", ".join([*membership.doors, *[span] * any(limits)])
    return " ".join(filter(None, [membership.group, notes and f"({notes})"]))


@lru_cache(maxsize=4096, typed=True)  # many people on a list share each of these changes
def _field_is(field: str, value: object) -> str:
    return say("field_is", "{field} = {value}", field=FIELD_NAMES[field], value=value)
