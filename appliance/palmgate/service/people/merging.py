"""What two records of one person add up to: all that either allowed, and nothing more."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta

from palmgate.access.rights import (
    BY_DEFAULT,
    BY_IMPORT,
    BY_STATUS,
    Credential,
    Kind,
    Membership,
    in_order,
    list_giver,
    under_old_id,
    with_suspension,
)
from palmgate.access.validity import ends_at, is_shut_out, starts_at
from palmgate.store.roster import PersonRow

MERGED = (
    *("memberships", "credentials", "suspensions", "listings", "source", "guardian"),
    *("valid_from", "valid_until", "no_hand_until", "extra_unlock_s"),
)


def union(kept: PersonRow, merged: PersonRow, local: datetime) -> PersonRow:
    """If either is suspended or has expired, so is the result, until an admin decides."""
    sides, both = (kept, merged), kept.copy()
    both.source, both.guardian = kept.source or merged.source, kept.guardian or merged.guardian
    both.extra_unlock_s = max(each.extra_unlock_s for each in sides)
    both.suspensions = with_suspension(kept.suspensions, *_suspensions(merged, both.source))
    listed = {each.source for each in kept.listings}
    others = (
        each for each in under_old_id(merged.listings, merged.id) if each.source not in listed
    )
    both.listings = (*kept.listings, *others)

    ends = [each.valid_until for each in sides]
    passed = [each for each in ends if is_shut_out((), each, local)]
    both.valid_from = min((each.valid_from for each in sides), key=starts_at)
    both.valid_until = max(passed or ends, key=ends_at)
    both.memberships = in_order(m for each in sides for m in _memberships(each, both, local))

    both.no_hand_until = max(filter(None, (each.no_hand_until for each in sides)), default=None)
    credentials: dict[str, Credential] = {}
    for side in sides:
        for each in _credentials(side, both, kept):
            first = credentials.setdefault(each.value, each)
            longer = max(first.no_hand_until, each.no_hand_until)
            credentials[each.value] = replace(first, no_hand_until=longer)
    both.credentials = tuple(credentials.values())
    return both


def _suspensions(person: PersonRow, manager: str | None) -> Iterator[str]:
    for by in person.suspensions:
        is_anothers = by in (BY_IMPORT, BY_STATUS) and person.source != manager
        yield f"{by}:{person.source}" if is_anothers else by


def _memberships(side: PersonRow, both: PersonRow, local: datetime) -> Iterator[Membership]:
    """Where the two differ, or two lists renew them, a side's dates move to its memberships.

    An end that has passed stays with the person, so that one renewal ends it.
    """
    has_two_lists = len(both.listings) > 1
    first = side.valid_from if has_two_lists or side.valid_from != both.valid_from else None
    last = side.valid_until if has_two_lists or side.valid_until != both.valid_until else None
    if last == both.valid_until and is_shut_out((), last, local):
        last = None
    for each in side.memberships:
        is_the_lists = has_two_lists and each.given_by == BY_DEFAULT
        yield replace(
            each,
            given_by=list_giver(side.source) if is_the_lists and side.source else each.given_by,
            valid_from=max(each.valid_from, first, key=starts_at),
            valid_until=min(each.valid_until, last, key=ends_at),
        )


def _credentials(side: PersonRow, both: PersonRow, kept: PersonRow) -> Iterator[Credential]:
    """Each replaces the hand for as long as it did."""
    last = side.no_hand_until or date.min
    if ends_at(side.valid_until) < ends_at(both.valid_until):
        last = min(last, (ends_at(side.valid_until) - timedelta(minutes=1)).date())
    last = date.max if last >= (both.no_hand_until or date.min) else last
    for each in side.credentials:
        if each.kind is not Kind.CLASHING_CARD or each.value in kept.cards:
            yield replace(each, no_hand_until=min(each.no_hand_until, last))
