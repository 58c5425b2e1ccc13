"""The entries that a change adds to the ledger."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import date
from operator import attrgetter

from palmgate.access.comparing import ALLOWS_MORE, Rules, more_memberships, wider
from palmgate.access.rights import BY_ADMIN, BY_DEFAULT, Membership, Rights, is_a_list, whole_groups
from palmgate.access.validity import ends_at, limit_text, parse_limit, starts_at
from palmgate.store.ledger import entries
from palmgate.store.ledger.book import id_mark, marks_of
from palmgate.store.ledger.entries import FALSE, NULL, REMOVED, RULES, TRUE, Entry
from palmgate.store.ledger.released import IN_NO_GROUP
from palmgate.store.roster import PersonRow
from palmgate.store.schema import LIST_FORMATS, EnrolledHand

# The ledger has the present value of each of these, from the first time that it is narrowed.
FOLLOWED = ("valid_from", "valid_until", "no_hand_until", "used", "role", "memberships")
NO_RULES = Rules({}, {}, {}, None)
_dates_and_lists = attrgetter("valid_from", "valid_until", "listings")
Hash = Callable[[str], str]


def of_person(
    before: PersonRow, after: PersonRow, known: Mapping[str, Entry], hashed: Hash, by: str
) -> Iterator[Entry]:
    """`known` are the ledger's entries about them, by key."""
    lost = wider(before, after)
    for name in FOLLOWED:
        value = getattr(after, name)
        is_followed = name in known or (name == "memberships" and IN_NO_GROUP in known)
        if name in lost or (is_followed and value != getattr(before, name)):
            yield Entry(after.uuid, name, 0, _stored(name, value), by * (name in lost))
    for name in ("valid_from", "valid_until"):
        if getattr(before, name) != getattr(after, name):
            yield from _admins_limit(after, name, known, by, is_narrowed=name in lost)
    for key, is_taken in _switches(before, after, hashed, is_by_list=is_a_list(by)):
        taker = known[key].taken_by if key in known else ""
        if is_taken and is_a_list(by) and taker and not is_a_list(taker):
            continue  # after a merge, another list must not give back what an admin took
        if is_taken or key in known:
            yield Entry(after.uuid, key, 0, TRUE if is_taken else FALSE, by * is_taken)


def of_limits(person: PersonRow) -> Iterator[Entry]:
    """Each limit that they have, as if it had just been set."""
    is_limited = any(each.given_by != BY_DEFAULT for each in person.memberships)
    for name in FOLLOWED:
        if (value := getattr(person, name)) and (is_limited or name != "memberships"):
            yield Entry(person.uuid, name, 0, _stored(name, value))
    yield from (
        Entry(person.uuid, f"{entries.SUSPENDED} {by}", 0, TRUE) for by in person.suspensions
    )


def of_hand(hand: EnrolledHand) -> list[Entry]:
    """Keeps a restore from bringing back this hand, or an earlier enrollment of its side."""
    at = json.dumps(hand.enrolled_at.isoformat())
    return [
        Entry(hand.person_uuid, f"{entries.WITHDRAWN} {hand.uuid}", 0, TRUE, BY_ADMIN),
        Entry(hand.person_uuid, f"{entries.DISCARDED} {hand.side}", 0, at, BY_ADMIN),
    ]


def of_hub(address: str | None) -> Entry:
    return Entry(RULES, entries.HUB, 0, json.dumps(address))


def of_removal(person: PersonRow, known: Mapping[str, Entry], hashed: Hash, by: str) -> Entry:
    ids = {person.id, *(each.id for each in person.listings if each.id)}
    texts = [*map(id_mark, ids), *marks_of(person.id, person.name, person.cards)]
    # A visitor's ID is random, and their card is lent to the next.
    marks = set() if person.is_visitor else set(map(hashed, texts))
    marks.update(json.loads(known[REMOVED].value) or () if REMOVED in known else ())
    return Entry(person.uuid, REMOVED, 0, json.dumps(sorted(marks)), by)


def of_rules(before: Rules, after: Rules, by: str) -> Iterator[Entry]:
    """Every change, since there are few, and a holiday can narrow access by coming or going."""
    old, new = _matters(before), _matters(after)
    for key in sorted(old.keys() | new.keys()):
        if old.get(key) != new.get(key):
            yield Entry(RULES, key, 0, new.get(key, NULL), by)


def secret_key(value: str, hashed: Hash) -> str:
    """A PIN's hash is the same secret with or without the code of the kiosk that made it."""
    return f"{entries.WITHDRAWN} {hashed(value[max(value.find('$'), 0) :])}"


def _matters(rules: Rules) -> dict[str, str]:
    values: dict[str, object] = {
        **{f"{entries.GROUP} {name}": asdict(each) for name, each in rules.groups.items()},
        **{f"{entries.HOLIDAY} {day}": name for day, name in rules.holidays.items()},
        **{f"{entries.DOOR} {name}": each for name, each in rules.doors.items()},
        **{f"{entries.TOKEN} {digest}": True for digest in rules.tokens},
        entries.DEFAULT_GROUP: rules.default_group,
    }
    return {key: json.dumps(value) for key, value in values.items()}


def _admins_limit(
    person: PersonRow, name: str, known: Mapping[str, Entry], by: str, *, is_narrowed: bool
) -> Iterator[Entry]:
    """It stands for as long as the admin's date is narrower than what their list says."""
    key, value, more = f"{entries.LIMITED} {name}", getattr(person, name), ALLOWS_MORE[name]
    limit = json.loads(known[key].value) if key in known else None
    if is_a_list(by):
        if limit and more(value, parse_limit(limit)):  # an admin has let it
            yield Entry(person.uuid, key, 0, NULL)
    elif limit or is_narrowed:
        listed = [getattr(each, name) for each in person.listings] or [None]
        if any(more(each, value) for each in listed):
            yield Entry(person.uuid, key, 0, _stored(name, value), by)
        elif limit:
            yield Entry(person.uuid, key, 0, NULL)


def _switches(
    before: PersonRow, after: PersonRow, hashed: Hash, *, is_by_list: bool
) -> Iterator[tuple[str, bool]]:
    """The key of each thing that was taken or given, and whether it was taken."""
    for by in {*before.suspensions} ^ {*after.suspensions}:
        yield f"{entries.SUSPENDED} {by}", by in after.suspensions
    if (had := _secrets(before)) != (has := _secrets(after)):
        had, has = ({secret_key(each, hashed) for each in values} for values in (had, has))
        yield from ((key, key in had) for key in had ^ has)
    may_be_merged = _dates_and_lists(before) != _dates_and_lists(after)
    for group in {*before.groups, *after.groups} if before.memberships != after.memberships else ():
        old, new = _in_group(before, group), _in_group(after, group)
        # An admin who gives it back only with dates has still taken the rest.
        is_whole = (
            not {each.given_by for each in new} <= {each.given_by for each in old}
            if is_by_list  # as opposed to a renewal of what it gave
            else any(not each.is_limited for each in new)
        )
        is_only_dated = may_be_merged and _has_their_dates(before, old, new)
        is_taken = more_memberships(old, new) and not is_only_dated
        if is_taken or (is_whole and more_memberships(new, old)):
            yield f"{entries.LEFT} {group}", is_taken
        if is_taken:
            on_lists = {each.listed_as for each in old if each.listed_as}
            for name in on_lists.difference(whole_groups(after.memberships)):
                yield f"{entries.LEFT} {name}", True


def _has_their_dates(person: Rights, old: Sequence[Membership], new: Sequence[Membership]) -> bool:
    """A merge moves a person's dates to their memberships, which takes nothing away."""

    def dated(membership: Membership) -> Membership:
        return replace(
            membership,
            valid_from=max(membership.valid_from, person.valid_from, key=starts_at),
            valid_until=min(membership.valid_until, person.valid_until, key=ends_at),
        )

    def heirs(giver: str) -> list[Membership]:
        is_default = giver == BY_DEFAULT  # which a merge may leave to their list
        return [m for m in new if m.given_by == giver or (is_default and is_a_list(m.given_by))]

    return not any(more_memberships([dated(each)], heirs(each.given_by)) for each in old)


def _secrets(person: Rights) -> set[str]:
    values = person.pass_digest, person.password_hash, *(each.value for each in person.credentials)
    return set(filter(None, values))


def _in_group(person: Rights, group: str) -> list[Membership]:
    return [each for each in person.memberships if each.group == group]


def _stored(name: str, value: object) -> str:
    if isinstance(value, tuple):
        return LIST_FORMATS[name].dump(value)
    return json.dumps(limit_text(value) if isinstance(value, date) else value)
