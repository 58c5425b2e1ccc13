"""Take away from an older database what the ledger says was taken away since."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from typing import Any

from sqlalchemy import select

from palmgate.access.changes import FIELD_NAMES, SUSPENDED, described
from palmgate.access.comparing import ALLOWS_MORE, grants_more, more_memberships
from palmgate.access.policy import DoorIdentity, Grants
from palmgate.access.rights import BY_DEFAULT, Membership, groups_in, in_order, with_suspension
from palmgate.access.validity import parse_limit
from palmgate.phrases import joined, say
from palmgate.store import facts
from palmgate.store.holds import Held, Holds
from palmgate.store.ledger import entries
from palmgate.store.ledger.book import Ledger
from palmgate.store.ledger.entries import NULL, RULES, TRUE, Entry
from palmgate.store.ledger.noting import FOLLOWED, secret_key
from palmgate.store.ledger.released import IN_NO_GROUP
from palmgate.store.plan import Change
from palmgate.store.schema import LIST_FORMATS, Group, HubDoor, Person

_HAND_ERASED = {
    "left": say("discarded_left_hand", "discarded left hand erased"),
    "right": say("discarded_right_hand", "discarded right hand erased"),
}


class Imposer:
    """Removals are left to `finish_removals`, and settings to whoever has their file."""

    def __init__(self, change: Change, ledger: Ledger, stored: facts.Facts, holds: Holds) -> None:
        self._change, self._session = change, change.session
        self._ledger, self._facts, self._holds = ledger, stored, holds
        self._groups = {each.name: each for each in ledger.of_kind(entries.GROUP)}
        self._made: set[str] = set()

    def impose(self, news: Sequence[Entry]) -> list[str]:
        """Returns a line for each thing that it takes away."""
        self._change.follows_the_ledger()
        by_subject: defaultdict[str, dict[str, Entry]] = defaultdict(dict)
        for each in news:
            by_subject[each.subject][each.key] = each
        rules, taken = by_subject.pop(RULES, {}), []
        people = self._change.people_with_hands(by_subject)
        for person in sorted(people, key=lambda each: each.id):
            if lost := list(dict.fromkeys(self._on_person(person, by_subject[person.uuid]))):
                taken.append(joined([person.id, joined(lost, ", ")], ": "))
        return [*filter(None, map(self._on_rules, rules.values())), *taken]

    def _on_person(self, person: Person, news: Mapping[str, Entry]) -> Iterator[str]:
        for name in FOLLOWED:
            if name in news:
                yield from self._limit(person, name, _loaded(news[name]))
        if IN_NO_GROUP in news and "memberships" not in news:
            default = self._facts.pending(facts.DEFAULT_GROUP)
            own = (Membership(default, BY_DEFAULT),) if default else ()
            yield from self._limit(person, "memberships", own)
        taken = [each for each in news.values() if each.value == TRUE]
        for each in taken:
            if each.kind == entries.SUSPENDED and each.name not in person.suspensions:
                person.suspensions = with_suspension(person.suspensions, each.name)
                yield SUSPENDED
        yield from self._withdraw_secrets(person, {each.key: each for each in taken})
        for hand in list(person.hands):
            last = news.get(f"{entries.DISCARDED} {hand.side}")
            is_earlier = last and hand.enrolled_at < datetime.fromisoformat(json.loads(last.value))
            if is_earlier or f"{entries.WITHDRAWN} {hand.uuid}" in news:
                person.hands.remove(hand)
                yield _HAND_ERASED[hand.side]

    def _limit(self, person: Person, name: str, value: Any) -> Iterator[str]:
        """Someone who was moved to another group gets that one, and is not left without any."""
        if not ALLOWS_MORE[name](old := getattr(person, name), value):
            return
        if name == "memberships":
            kept = [each for each in old if not more_memberships([each], value)]
            value = in_order([*kept, *(each for each in value if more_memberships([each], kept))])
            for group in groups_in(value):
                self._make_group(group)
        setattr(person, name, value)
        yield described(name, value)

    def _withdraw_secrets(self, person: Person, taken: Mapping[str, Entry]) -> Iterator[str]:
        def is_withdrawn(value: str | None) -> bool:
            if value is None:
                return False
            # 0.2.0 hashed a secret together with its kiosk's code, and did not say who took it.
            entry = taken.get(secret_key(value, hashed := self._ledger.hashed))
            return bool(entry and entry.taken_by) or f"{entries.WITHDRAWN} {hashed(value)}" in taken

        old = [each for each in person.credentials if is_withdrawn(each.value)]
        person.credentials = tuple(each for each in person.credentials if each not in old)
        names = [
            name for name in ("pass_digest", "password_hash") if is_withdrawn(getattr(person, name))
        ]
        for name in names:
            setattr(person, name, None)
        for name in (*(each.kind for each in old), *names):
            what = FIELD_NAMES.get(name, FIELD_NAMES["card"])
            yield say("old_credential_cleared", "old {what} cleared", what=what)

    def _on_rules(self, entry: Entry) -> str | None:
        name, value = entry.name, json.loads(entry.value)
        match entry.kind:
            case entries.GROUP if value:  # one that was removed is harmless: it has no members
                return self._on_group(name, _grants(entry))
            case entries.DEFAULT_GROUP if value != self._facts.pending(facts.DEFAULT_GROUP):
                self._facts.set(facts.DEFAULT_GROUP, value if self._make_group(value) else None)
                return say("default_group_kept", "the default group: the present one")
            case entries.HOLIDAY:
                return self._on_holiday(date.fromisoformat(name), value)
            case entries.DOOR if value is False:
                return self._close_door(name)
            case entries.TOKEN if not value and (token := self._change.token(name)):
                self._change.delete(token)
                return token_revoked(token.name)
            case entries.BACKUP_PLAN:
                self._facts.set(facts.BACKUP_PLAN, value and facts.BACKUP_PLAN.load(entry.value))
            case entries.HOLD if value:
                kind, _, subject = name.partition(".")
                self._holds.place(Held(kind), subject)
        return None

    def _on_group(self, name: str, grants: Grants) -> str | None:
        group = self._session.get(Group, name)
        if group is None or not grants_more(Grants(group.doors, group.offline), grants):
            return None
        group.doors, group.offline = _doors(grants), grants.offline
        return say("group_hours_kept", "group {name}: its present hours", name=name)

    def _make_group(self, name: str | None) -> bool:
        """Returns whether it exists now."""
        if name is None:
            return False
        if name not in self._made and self._session.get(Group, name) is None:
            for group in self._change.groups():
                if group.name.casefold() == name.casefold():  # which was removed to make way
                    self._change.delete(group)
            grants = _grants(self._groups.get(name))
            self._change.add(Group(name=name, doors=_doors(grants), offline=grants.offline))
        self._made.add(name)
        return True

    def _on_holiday(self, day: date, name: str | None) -> str | None:
        holiday = self._change.holiday(day)
        if holiday and name is None:
            self._change.delete(holiday)
            return say("holiday_removed", "holiday {day} removed", day=day)
        if holiday is None and name is not None:
            self._change.set_holiday(day, name)
            return say("holiday_added", "holiday {day} added", day=day)
        return None

    def _close_door(self, name: str) -> str | None:
        doors = self._session.scalars(select(HubDoor).filter_by(name=name, for_everyone=True)).all()
        for door in doors:
            door.for_everyone = False
        if is_ours := self._facts.pending(facts.THIS_DOOR) == DoorIdentity(name, for_everyone=True):
            self._facts.set(facts.THIS_DOOR, DoorIdentity(name, for_everyone=False))
        words = say("door_for_groups", "door {name} is only for the groups that name it", name=name)
        return words if doors or is_ours else None


def token_revoked(name: str) -> str:
    return say("token_revoked_again", "the API token {name!r}: revoked", name=name)


def _loaded(entry: Entry) -> object:
    if entry.key in LIST_FORMATS:
        return LIST_FORMATS[entry.key].load(entry.value)
    value = json.loads(entry.value)
    return parse_limit(value) if value and entry.key.endswith(("_from", "_until")) else value


def _grants(entry: Entry | None) -> Grants:
    """A group that was removed grants nothing."""
    return Grants({}) if entry is None or entry.value == NULL else Grants(**json.loads(entry.value))


def _doors(grants: Grants) -> dict[str, list[str]]:
    return {door: list(hours) for door, hours in grants.doors.items()}
