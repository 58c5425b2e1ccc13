"""What a person holds, and who gave it to them.

    person ── membership (from, until, given by) ── group ── grant (door, hours)
       └───── credential (card or PIN; given by)

A giver is an admin, as the log names them, a member list, or the default group's rule.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum

from palmgate.access.validity import Limit, ends_at, starts_at

BY_DEFAULT = "default"  # gave the default group
_LIST = "list:"
# Who suspends a person. A list that does not manage them adds its source, as in "status:gym".
BY_ADMIN, BY_ENROLLER = "admin", "enroller"
BY_IMPORT, BY_STATUS = "import", "status"  # a list that left them out, or its status column
BY_CLASH = "clash"  # until an admin of the hub has settled it
FIRM_SUSPENSIONS = frozenset({BY_ADMIN, BY_CLASH})  # only an admin lifts these


def list_giver(source: str) -> str:
    return _LIST + source


def is_a_list(giver: str) -> bool:
    return giver.startswith(_LIST)


@dataclass(frozen=True, slots=True)
class Membership:
    group: str | None  # none for a pass, which opens its `doors` at any hour
    given_by: str
    valid_from: Limit | None = None
    valid_until: Limit | None = None
    doors: tuple[str, ...] = ()  # if it is for only some of the group's
    listed_as: str | None = None  # its list's name for the group, if a join has changed that

    @property
    def is_limited(self) -> bool:
        return bool(self.valid_from or self.valid_until or self.doors)

    def covers(self, other: "Membership") -> bool:
        return (
            self.group == other.group
            and (not self.doors or (bool(other.doors) and {*other.doors} <= {*self.doors}))
            and starts_at(self.valid_from) <= starts_at(other.valid_from)
            and ends_at(self.valid_until) >= ends_at(other.valid_until)
        )


class Kind(StrEnum):
    CARD = "card"
    PIN = "pin"
    DURESS_PIN = "duress_pin"
    CLASHING_CARD = "clashing_card"  # someone else has it, so it opens nothing until a merge


@dataclass(frozen=True, slots=True)
class Credential:
    kind: Kind
    value: str  # a card as it is written, or the hash of a PIN
    given_by: str
    # After a merge: the last day on which it may replace the hand, whatever the person's is.
    no_hand_until: date = date.max


@dataclass(frozen=True, slots=True)
class Listing:
    """What a member list last said of the person, to tell its changes from an admin's."""

    source: str
    valid_from: Limit | None = None
    valid_until: Limit | None = None
    id: str | None = None  # on that list, if their ID has changed since


@dataclass(slots=True, eq=False, kw_only=True)
class Rights:
    """All about a person that decides what they may do."""

    suspensions: tuple[str, ...] = ()
    valid_from: date | None = None
    valid_until: date | None = None
    memberships: tuple[Membership, ...] = ()
    credentials: tuple[Credential, ...] = ()
    no_hand_until: date | None = None  # `date.max` for good
    pass_digest: str | None = None
    uses: int | None = None  # of a pass
    used: int = 0
    role: str | None = None
    password_hash: str | None = None

    @property
    def groups(self) -> list[str]:
        return groups_in(self.memberships)

    @property
    def cards(self) -> list[str]:
        return values_of(self.credentials, Kind.CARD)

    @property
    def has_pin(self) -> bool:
        return any(each.kind is Kind.PIN for each in self.credentials)

    def credential(self, value: str | None) -> Credential | None:
        return next((each for each in self.credentials if each.value == value), None)


def groups_in(memberships: Iterable[Membership]) -> list[str]:
    return sorted({each.group for each in memberships if each.group})


def whole_groups(memberships: Iterable[Membership]) -> list[str]:
    """Those that are held with no dates or doors of the membership's own."""
    return groups_in(each for each in memberships if not each.is_limited)


def values_of(credentials: Iterable[Credential], kind: Kind) -> list[str]:
    return [each.value for each in credentials if each.kind is kind]


def in_order(memberships: Iterable[Membership]) -> tuple[Membership, ...]:
    """As they are stored, so that the same memberships compare as equal."""
    return tuple(sorted(set(memberships), key=lambda each: (each.group or "", repr(each))))


def moved(
    memberships: Iterable[Membership], old: str, new: str, giver: str
) -> tuple[Membership, ...]:
    """From one group to another, with their dates and doors."""
    return in_order(
        replace(each, group=new, given_by=giver, listed_as=None) if each.group == old else each
        for each in memberships
    )


def under_old_id(listings: Iterable[Listing], old_id: str) -> tuple[Listing, ...]:
    """For someone whose ID changes, while their lists still have the old one."""
    return tuple(replace(each, id=each.id or old_id) for each in listings)


def with_suspension(suspensions: Iterable[str], *by: str) -> tuple[str, ...]:
    return tuple(sorted({*suspensions, *by}))
