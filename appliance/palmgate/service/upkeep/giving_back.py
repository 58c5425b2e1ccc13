"""Keep an older copy of the site from giving anything back, and ask about what it still would."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from uuid import uuid4

from palmgate.access.comparing import (
    Gain,
    Rules,
    gains_by_holidays,
    gains_of_person,
    gains_of_rules,
)
from palmgate.access.rights import BY_DEFAULT
from palmgate.errors import PalmgateError, UnconfirmedError
from palmgate.phrases import joined, say
from palmgate.service.people.groups import Groups
from palmgate.service.upkeep import strict_settings
from palmgate.service.upkeep.ledger_copies import copy_in, enter_folders, folders_of
from palmgate.settings import SETTINGS_FILE, load_settings
from palmgate.store import facts
from palmgate.store.files import StateError
from palmgate.store.keys import MASTER_KEY_FILE, read_master
from palmgate.store.ledger import entries, noting, released
from palmgate.store.ledger.book import found_in, ledger_file
from palmgate.store.ledger.entries import LEDGER_FILE, NULL, RULES, TRUE, Entry, Findings
from palmgate.store.ledger.imposing import token_revoked
from palmgate.store.plan import Change, read_rules, widening
from palmgate.store.replacing import PREVIOUS_FOLDER
from palmgate.store.roster import PersonRow
from palmgate.store.state import State

_NEVER_UNDONE = entries.HOLD, entries.HUB, entries.HASH_KEY, entries.BACKUP_PLAN, entries.FOLDERS


@dataclass(frozen=True)
class Wishes:
    """What a restore does only when it is asked to."""

    keep_tokens: bool = False
    as_it_was: bool = False  # gives back what was withdrawn since, except for ending a lockdown
    another_door: bool = False  # beside the kiosk that made the backup, not in its place
    confirmed: bool = False  # whatever else it widens


@dataclass(frozen=True)
class Present:
    """The site as it is before it is replaced."""

    master: bytes
    people: dict[str, PersonRow]
    rules: Rules

    @classmethod
    def of(cls, state: State) -> "Present":
        people = {each.uuid: each for each in state.roster.everyone()}
        return cls(state.keyring.master, people, read_rules(state.database))

    @classmethod
    def in_folder(cls, folder: Path) -> "Present | None":
        """None if it is damaged."""
        with suppress(PalmgateError), closing(State(folder)) as state:
            return cls.of(state)
        return None


@dataclass(frozen=True)
class Outcome:
    knows_withdrawals: bool  # since the copy was made
    is_same_site: bool  # and its own ledger, which no copy can be ahead of, was sound
    withdrawn: list[str]
    given_back: list[str]  # on a yes


def withdraw_again(
    folder: Path,
    older: State,
    change: Change,
    present: Present | None,
    places: Sequence[Path],
    wishes: Wishes,
) -> Outcome:
    """`older` is about to replace the state in `folder`. `places` may hold copies of the ledger."""
    own = found_in(folder, older.keyring)
    is_same_site = own.is_whole or _has_key(folder, older.keyring.master)
    found = _elsewhere(folder, older, places) | (own if is_same_site else Findings(own.entries))
    is_in_doubt = not found.is_whole and (is_same_site or found.is_damaged)
    settings = _present_settings(folder) if is_same_site else []

    change.follows_the_ledger()
    news = _take_in(older, change, found.entries, settings, as_it_was=wishes.as_it_was)
    imposed = [each for each in news if not (wishes.keep_tokens and each.kind == entries.TOKEN)]
    withdrawn = older.impose(change, imposed)
    withdrawn += strict_settings.impose_on_file(older.folder / SETTINGS_FILE, news)
    withdrawn += _tokens(older, change, wishes, is_known=own.is_whole)
    with_a_copy = [each.resolve() for each in places if copy_in(each, older).path.exists()]
    enter_folders(older, [*with_a_copy, *folders_of(older)])
    change.session.flush()

    gains = list(_leaving_the_hub(older, wishes))
    if present and present.master == older.keyring.master and not wishes.as_it_was:
        gains += _gains(present, older)
    if is_in_doubt and not (wishes.confirmed or wishes.as_it_was):
        doubt = say(
            "ledger_damaged",
            "the ledger of what was taken away is damaged or missing, so people, cards and "
            "rights that were withdrawn since may come back",
        )
        raise UnconfirmedError(joined([doubt, widening(gains).message]) if gains else doubt)
    if gains and not wishes.confirmed:
        raise widening(gains)
    return Outcome(found.is_whole, own.is_whole, withdrawn, [each.words for each in gains])


def _take_in(
    older: State, change: Change, found: list[Entry], settings: list[Entry], *, as_it_was: bool
) -> list[Entry]:
    """Returns the entries that the older copy lacked. `settings` are the present file's."""
    ledger = older.ledger
    found = [*found, *released.read(older.folder, older.keyring.site_code).entries]
    found += ledger.numbered(settings, after=found)
    if as_it_was:
        since = newest.number if (newest := ledger.newest()) else 0
        undone = Entry(RULES, f"{entries.UNDONE} {uuid4().hex[:8]}", 0, str(since))
        lasting = [each for each in entries.latest(found) if each.kind in _NEVER_UNDONE]
        found += ledger.numbered([undone, *lasting], after=found)
    if not older.facts.get(facts.LEDGER_BEGUN):
        older.facts.set(facts.LEDGER_BEGUN, True)
        _name_default_alike(older, change, entries.latest(found))
    news = ledger.take_in(found)
    ledger.drop_undone()
    return news


def _has_key(folder: Path, master: bytes) -> bool:
    with suppress(StateError, OSError):
        return read_master(folder, folder / MASTER_KEY_FILE) == master
    return False


def _elsewhere(folder: Path, older: State, places: Sequence[Path]) -> Findings:
    """What earlier restores set aside may be older than the copy, so it proves nothing."""
    found = Findings()
    for file in (folder / PREVIOUS_FOLDER).glob(f"*/{LEDGER_FILE}"):
        found.entries += ledger_file(file, older.keyring).read().entries
    plan = older.facts.get(facts.BACKUP_PLAN)
    known = [*([plan.folder] if plan else ()), *folders_of(older)]
    for place in {*places, *known}:
        found |= copy_in(place, older).read()
    return found


def _name_default_alike(older: State, change: Change, known: Sequence[Entry]) -> None:
    """A copy from before 0.3.0 has just got a default group, perhaps under a name taken since."""
    names = (json.loads(each.value) for each in known if each[:2] == (RULES, released.IN_NO_GROUP))
    name = next(names, own := older.facts.get(facts.DEFAULT_GROUP))
    if own and name and not Groups(change).lookup(name):
        Groups(change).add(name)
        moved = [(each, each.copy()) for each in older.roster.members_of(own)]
        for _, person in moved:
            person.memberships = tuple(
                replace(each, group=name) if each.given_by == BY_DEFAULT else each
                for each in person.memberships
            )
        older.roster.store([], moved)
        older.facts.set(facts.DEFAULT_GROUP, name)


def _present_settings(folder: Path) -> list[Entry]:
    with suppress(PalmgateError):
        return strict_settings.entries_of(load_settings(folder / SETTINGS_FILE))
    return []


def _tokens(older: State, change: Change, wishes: Wishes, *, is_known: bool) -> Iterator[str]:
    """A token that was revoked opens doors from afar, so only the kiosk's own ledger vouches."""
    alive = {each.name for each in older.ledger.of_kind(entries.TOKEN) if each.value == TRUE}
    for token, _ in change.tokens():
        stays = wishes.keep_tokens or wishes.as_it_was or (is_known and token.digest in alive)
        older.ledger.note(
            [Entry(RULES, f"{entries.TOKEN} {token.digest}", 0, TRUE if stays else NULL)]
        )
        if not stays:
            change.delete(token)
            yield token_revoked(token.name)


def _leaving_the_hub(older: State, wishes: Wishes) -> Iterator[Gain]:
    is_shared = older.facts.get(facts.MEMBERSHIP) or older.facts.get(facts.HUB)
    for each in older.ledger.of_kind(entries.HUB):
        if each.value != NULL and (wishes.another_door or not is_shared):
            older.ledger.note([noting.of_hub(None)])
            words = say(
                "gain_lone",
                "this would be a lone kiosk again, and no removal would pass between it "
                "and the other doors of the hub at {address}",
                address=json.loads(each.value),
            )
            yield from [Gain(RULES, entries.HUB, words)] * (not wishes.another_door)


def _gains(present: Present, older: State) -> Iterator[Gain]:
    removed, rules = set(older.ledger.removed_but_present()), read_rules(older.database)
    for each in older.roster.everyone():
        if each.uuid not in removed:
            yield from gains_of_person(each.uuid, each.id, present.people.get(each.uuid), each)
    # A door that the site no longer has admits nobody, and nor does a group without members.
    in_use = older.roster.group_sizes()
    groups = {name: each for name, each in rules.groups.items() if name in in_use}
    doors = {name: each for name, each in rules.doors.items() if name in present.rules.doors}
    yield from gains_of_rules(present.rules, replace(rules, doors=doors, groups=groups))
    yield from gains_by_holidays(present.rules, rules, in_use, ())
