"""Whether a person, once known, may come in now."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from datetime import date, tzinfo
from enum import StrEnum

from palmgate.access.clock import Moment
from palmgate.access.schedule import is_open


class Mode(StrEnum):
    AUTO = "auto"  # hand alone where liveness is enforced, and otherwise hand then PIN
    HAND = "hand"
    ID_THEN_HAND = "id_then_hand"
    HAND_THEN_PIN = "hand_then_pin"


class Denial(StrEnum):
    LOCKDOWN = "lockdown"
    SUSPENDED = "suspended"
    NOT_YET_VALID = "not_yet_valid"
    EXPIRED = "expired"
    CLOCK_UNTRUSTED = "clock_untrusted"
    OUTSIDE_HOURS = "outside_hours"
    HAND_REQUIRED = "hand_required"
    ID_REQUIRED = "id_required"
    UNKNOWN_ID = "unknown_id"
    UNKNOWN_CARD = "unknown_card"
    NO_PIN = "no_pin"
    WRONG_PIN = "wrong_pin"
    PIN_NOT_ENTERED = "pin_not_entered"
    LOCKED_OUT = "locked_out"
    NO_CARD = "no_card"
    PANEL_OFFLINE = "panel_offline"


@dataclass(frozen=True)
class Rights:
    """Dates are the site's, and include both ends."""

    suspended: bool = False
    valid_from: date | None = None
    valid_until: date | None = None
    hours: Sequence[str] = ()  # none means at any time, holidays too
    no_hand_until: date | None = None  # `date.max` for good


@dataclass(frozen=True)
class Circumstances:
    moment: Moment
    zone: tzinfo | None  # none is the system's
    holidays: Container[date] = ()
    lockdown: bool = False


def is_in_date(valid_from: date | None, valid_until: date | None, today: date) -> bool:
    return (valid_from or date.min) <= today <= (valid_until or date.max)


def refusal(rights: Rights, now: Circumstances, *, with_hand: bool) -> Denial | None:
    local = now.moment.earliest.astimezone(now.zone)
    today = local.date()
    reasons = {
        Denial.LOCKDOWN: now.lockdown,
        Denial.SUSPENDED: rights.suspended,
        Denial.NOT_YET_VALID: today < (rights.valid_from or date.min),
        Denial.EXPIRED: today > (rights.valid_until or date.max),
        Denial.CLOCK_UNTRUSTED: rights.hours and not now.moment.trusted,
        Denial.OUTSIDE_HOURS: rights.hours and not is_open(rights.hours, local, now.holidays),
        Denial.HAND_REQUIRED: not with_hand and today > (rights.no_hand_until or date.min),
    }
    return next((reason for reason, applies in reasons.items() if applies), None)
