"""Every change is a plan: what it did to people and rules is compared with what was there before.

It commits only if each gain was named by whoever asked for it, and its losses go into the ledger.
Triggers keep the old rows, so no way of writing can get past this.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date

from sqlalchemy.orm import Session

from palmgate.access.comparing import (
    Gain,
    Rules,
    gains_by_holidays,
    gains_of_person,
    gains_of_rules,
    listed,
)
from palmgate.access.rights import BY_ADMIN
from palmgate.courtesy import giving_way
from palmgate.errors import UnconfirmedError
from palmgate.phrases import say
from palmgate.store import facts
from palmgate.store.audit import Happening
from palmgate.store.database import Database
from palmgate.store.entrants import groups_by_name
from palmgate.store.ledger import noting
from palmgate.store.ledger.book import Ledger
from palmgate.store.ledger.entries import FALSE, REMOVED, Entry
from palmgate.store.records import Records
from palmgate.store.roster import PersonRow, Roster, people_where

_ALL = ""  # of a subject's aspects
_KEEP_OLD_ROW = """
    WHEN OLD.uuid NOT IN (SELECT uuid FROM touched) BEGIN
        INSERT INTO touched VALUES (OLD.uuid);
        INSERT INTO people_before SELECT * FROM people WHERE uuid = OLD.uuid;
    END"""
_WATCHING = (
    "CREATE TEMP TABLE touched (uuid TEXT PRIMARY KEY)",
    "CREATE TEMP TABLE people_before AS SELECT * FROM people WHERE FALSE",
    f"CREATE TEMP TRIGGER keeping_changed BEFORE UPDATE ON people {_KEEP_OLD_ROW}",
    f"CREATE TEMP TRIGGER keeping_removed BEFORE DELETE ON people {_KEEP_OLD_ROW}",
    """CREATE TEMP TRIGGER noting_added AFTER INSERT ON people
    WHEN NEW.uuid NOT IN (SELECT uuid FROM touched) BEGIN
        INSERT INTO touched VALUES (NEW.uuid);
    END""",
)


class Change(Records):
    """A transaction, with the log entries that commit together with it."""

    def __init__(self, session: Session, happenings: list[Happening]) -> None:
        super().__init__(session)
        self.happenings = happenings
        self.confirmed = False  # whatever it widens
        self.by = BY_ADMIN  # or the list that makes it
        self.open_hours: Sequence[str] = ()  # of the door, which a holiday changes too
        self.is_in_the_ledger = False
        self._named: set[tuple[str, str]] = set()

    def name(self, subject: str, *aspects: str) -> None:
        """Let these aspects of a person or rule widen. Without any, let all of them."""
        self._named.update((subject, aspect) for aspect in aspects or [_ALL])

    def names(self, subject: str, aspect: str = _ALL) -> bool:
        return self.confirmed or not self._named.isdisjoint([(subject, aspect), (subject, _ALL)])

    def follows_the_ledger(self) -> None:
        """It only repeats what was decided, and entered, before."""
        self.confirmed = self.is_in_the_ledger = True


def read_rules(database: Database) -> Rules:
    run, stored = database.execute, facts.Facts(database)
    rows = run("SELECT name, for_everyone FROM doors ORDER BY invited_at, rowid")
    doors = {name: bool(for_everyone) for name, for_everyone in rows}
    if door := stored.pending(facts.THIS_DOOR):
        doors[door.name] = door.for_everyone
    return Rules(
        groups_by_name(run),
        {date.fromisoformat(day): name for day, name in run("SELECT day, name FROM holidays")},
        doors,
        stored.pending(facts.DEFAULT_GROUP),
        {digest for (digest,) in run("SELECT digest FROM tokens")},
    )


def widening(gains: Sequence[Gain]) -> UnconfirmedError:
    lines = listed([each.words for each in gains])
    return UnconfirmedError(say("widens_access", "that widens access: {gains}", gains=lines))


class Reviewer:
    def __init__(self, database: Database, ledger: Ledger) -> None:
        self._database, self._ledger, self._roster = database, ledger, Roster(database)
        for statement in _WATCHING:
            database.execute(statement)

    def begin(self) -> Rules:
        """Call it first in a transaction, and pass what it returns to `review`."""
        self._forget()
        return read_rules(self._database)

    def review(self, change: Change, old_rules: Rules) -> None:
        """Raise if the change widens what it has not named. Otherwise enter what it narrows."""
        change.session.flush()
        if not change.is_in_the_ledger:
            run, rules = self._database.execute, read_rules(self._database)
            touched = [uuid for (uuid,) in run("SELECT uuid FROM touched")]
            before = {each.uuid: each for each in people_where(run, "TRUE", table="people_before")}
            # Those who were added on purpose need no reading, and a list may add 50,000.
            wanted = (uuid for uuid in touched if uuid in before or not change.names(uuid))
            after = {each.uuid: each for each in self._roster.by_uuids(wanted)}
            gains = self._gains(change, old_rules, rules, before, after)
            if unnamed := [each for each in gains if not change.names(each.subject, each.aspect)]:
                raise widening(unnamed)
            entries = list(self._entries(touched, before, after, change.by))
            if rules != old_rules:
                entries += noting.of_rules(old_rules, rules, change.by)
            self._ledger.note(entries)
        self._forget()

    def _gains(
        self,
        change: Change,
        old_rules: Rules,
        rules: Rules,
        before: dict[str, PersonRow],
        after: dict[str, PersonRow],
    ) -> Iterator[Gain]:
        if change.confirmed:
            return
        for person in giving_way(after.values()):
            if not change.names(person.uuid):
                yield from gains_of_person(person.uuid, person.id, before.get(person.uuid), person)
        yield from gains_of_rules(old_rules, rules)
        if old_rules.holidays != rules.holidays:
            in_use = self._roster.group_sizes()
            yield from gains_by_holidays(old_rules, rules, in_use, change.open_hours)

    def _entries(
        self,
        touched: list[str],
        before: dict[str, PersonRow],
        after: dict[str, PersonRow],
        by: str,
    ) -> Iterator[Entry]:
        known: defaultdict[str, dict[str, Entry]] = defaultdict(dict)
        for each in self._ledger.about(*touched):
            known[each.subject][each.key] = each
        hashed = self._ledger.hashed
        for uuid in giving_way(touched):
            old, new, own = before.get(uuid), after.get(uuid), known.get(uuid, {})
            if old and new:
                yield from noting.of_person(old, new, own, hashed, by)
            elif old:
                yield noting.of_removal(old, own, hashed, by)
            elif REMOVED in own and own[REMOVED].value != FALSE:
                yield Entry(uuid, REMOVED, 0, FALSE)

    def _forget(self) -> None:
        for table in ("touched", "people_before"):
            self._database.execute(f"DELETE FROM {table}")
