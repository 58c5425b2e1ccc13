"""A change to a person's details, in the words of the log."""

from datetime import date
from functools import lru_cache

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
}
_PRIVATE = ("name", "card", "guardian")  # the log outlives people, so it gets none of these


def described(field: str, value: object) -> str:
    match field, value:
        case "suspended_by", _:
            return SUSPENDED if value else say("suspension_lifted", "suspension lifted")
        case "groups", []:
            return say("groups_cleared", "groups cleared, so allowed at any time")
        case "no_hand_until", None:
            return say("hand_needed", "a hand is needed again")
        case "no_hand_until", date.max:
            return say("no_hand_needed", "no hand is needed")
        case _, None:
            return say("field_cleared", "{field} cleared", field=FIELD_NAMES[field])
        case _ if field in _PRIVATE:
            return say("field_set", "{field} set", field=FIELD_NAMES[field])
        case _, list() as names:
            value = ", ".join(names)
        case _, date() as limit:
            value = limit_text(limit)
    return _field_is(field, value)


@lru_cache(maxsize=4096, typed=True)  # many people on a list share each of these changes
def _field_is(field: str, value: object) -> str:
    return say("field_is", "{field} = {value}", field=FIELD_NAMES[field], value=value)
