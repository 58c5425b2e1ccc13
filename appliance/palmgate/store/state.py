"""A site's state folder, opened by the holder of its lock."""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from palmgate.courtesy import give_way
from palmgate.phrases import say
from palmgate.store.audit import AuditLog, Happening, Link
from palmgate.store.database import DATABASE_FILE, RECOVERY, Database, DatabaseError
from palmgate.store.entrants import Entrants
from palmgate.store.facts import HUB, KEY_CHECK, LEDGER_BEGUN, MEMBERSHIP, OLD_LOCKDOWN, Facts
from palmgate.store.files import StateError
from palmgate.store.hand_list import HandList
from palmgate.store.holds import LOCKDOWN, Holds
from palmgate.store.keys import MASTER_KEY_FILE, Keyring
from palmgate.store.ledger import entries, noting, released
from palmgate.store.ledger.book import Ledger
from palmgate.store.ledger.entries import FALSE, RULES, TRUE, Entry
from palmgate.store.ledger.imposing import Imposer
from palmgate.store.log_entries import LogEntries
from palmgate.store.plan import Change, Reviewer, read_rules
from palmgate.store.records import Records
from palmgate.store.replacing import DRAFT_FOLDER, READY_FOLDER, finish_replacing
from palmgate.store.roster import Roster
from palmgate.store.secrets import Secrets
from palmgate.store.sharing.feed import Feed
from palmgate.store.snapshots import Snapshots

if TYPE_CHECKING:
    from palmgate.store.sharing.copies import Copies
    from palmgate.store.templates import Templates

LARGE_CHANGE = 100  # log entries

Write = Callable[[], object]


def state_exists(folder: Path) -> bool:
    return any((folder / name).exists() for name in (DATABASE_FILE, MASTER_KEY_FILE, READY_FOLDER))


def make_state_folder(folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    if not any(folder.iterdir()):
        folder.chmod(0o700)


class State:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        finish_replacing(folder)
        # Backups of the first release passed through it, and a killed one left names behind.
        shutil.rmtree(folder / "outgoing", ignore_errors=True)
        file = folder / DATABASE_FILE
        self.keyring = Keyring(folder, may_create=not file.exists())
        if not (file.exists() and file.stat().st_size) and any(self.keyring.folder.iterdir()):
            raise StateError(
                say(
                    "database_missing",
                    "{file} is missing or empty, but its keys remain: {recovery}",
                    file=file,
                    recovery=RECOVERY,
                )
            )
        self.database = Database(file)
        self.facts = Facts(self.database)
        self.roster = Roster(self.database)
        self.hand_list = HandList(self.database)
        self.log = LogEntries(self.database)
        self.snapshots = Snapshots(folder, self.database)
        self.audit = AuditLog(self.keyring)
        self.holds = Holds(folder)
        self.entrants = Entrants(self.database, self.holds)
        self.ledger = Ledger(folder, self.database, self.keyring)
        self._entered_holds: set[str] = set()
        self.feed = Feed(self.database)
        self.changes = 0  # of the log, so that a reader can tell when to look
        try:
            self._refuse_anothers_key()
            self.database.upgrade(lambda revision: self.snapshots.take(f"schema-{revision}"))
            self._adopt_key()
            self._adopt_lockdown()
            self.secrets = Secrets(self.keyring, self.facts)
            if self.facts.get(HUB):
                self.feed.follow()
            self._reviewer = Reviewer(self.database, self.ledger)
            if folder.name != DRAFT_FOLDER:  # a restore sees to its draft's ledger
                with suppress(DatabaseError):  # on a full disk, the next start does it
                    self._open_ledger()
        except BaseException:
            self.close()
            raise

    # These two load NumPy and OpenCV, without which most commands start sooner.

    @cached_property
    def templates(self) -> Templates:
        from palmgate.store.templates import Templates

        return Templates(self.keyring, self.database)

    @cached_property
    def copies(self) -> Copies:
        from palmgate.store.sharing.copies import Copies

        return Copies(self.database, self.keyring, self.secrets)

    @contextmanager
    def records(self) -> Iterator[Records]:
        """A transaction for reading, or for changes that are not logged and take no access away."""
        with self.database.session() as session:
            yield Records(session)

    @contextmanager
    def rehearsal(self) -> Iterator[Records]:
        """A transaction whose changes are always dropped."""
        with self.database.session() as session:
            yield Records(session)
            session.rollback()

    @contextmanager
    def change(self, *happenings: Happening, after_seq: int = 0) -> Iterator[Change]:
        """A transaction that is a plan: see `store/plan.py`."""
        with self.database.lock:
            link: Link | None = None
            try:
                with self.database.session() as session:
                    change, rules = Change(session, list(happenings)), self._reviewer.begin()
                    yield change
                    self._reviewer.review(change, rules)
                    if change.happenings:
                        rows = map(Happening.fields, change.happenings)
                        link = self.audit.append(self.database, rows, after_seq)
                    if len(change.happenings) > LARGE_CHANGE:
                        give_way()  # the commit may shut the door's reading out for a moment
            except BaseException:
                self.ledger.roll_back()
                raise
            self.ledger.write_file()
            self._advance(link)

    def impose(self, change: Change, news: Sequence[Entry]) -> list[str]:
        """Put these entries of the ledger in force. Returns a line for each thing taken away."""
        return Imposer(change, self.ledger, self.facts, self.holds).impose(news)

    @property
    def has_unentered_holds(self) -> bool:
        return self._hold_keys() != self._entered_holds

    def enter_holds(self) -> None:
        """Bring the ledger up to date with lockdowns and revoked doors."""
        with self.database.lock:
            held = self._hold_keys()
            known = {each.key for each in self.ledger.of_kind(entries.HOLD) if each.value == TRUE}
            if held != known:
                with self.change():
                    values = {key: TRUE if key in held else FALSE for key in held ^ known}
                    self.ledger.note([Entry(RULES, key, 0, each) for key, each in values.items()])
            self._entered_holds = held

    def record(self, happenings: Sequence[Happening], writes: Iterable[Write]) -> None:
        """Log entries together with writes in plain SQL, which must take no access away."""
        self.record_rows([each.fields() for each in happenings], writes)

    def record_rows(self, rows: Sequence[Sequence[object]], writes: Iterable[Write]) -> None:
        with self.database.lock:
            with self.database.transaction():
                for write in writes:
                    write()
                link = self.audit.append(self.database, rows, 0) if rows else None
            self._advance(link)

    def close(self) -> None:
        self.database.close()

    def _advance(self, link: Link | None) -> None:
        if link:
            self.changes += 1
            # The change stands either way, and the next entry brings the head up to date.
            with suppress(OSError):
                self.audit.advance(link)

    def _hold_keys(self) -> set[str]:
        return {f"{entries.HOLD} {kind}.{subject}" for kind, subject in self.holds.of_the_site()}

    def _open_ledger(self) -> None:
        """Make its table and its file agree, as they may not after a crash or a copy by hand."""
        ledger, is_begun = self.ledger, self.facts.get(LEDGER_BEGUN)
        if not (is_begun and ledger.file.ends_with(ledger.newest())):
            earlier = released.read(self.folder, self.keyring.site_code)
            with self.change() as change:
                self.impose(change, ledger.take_in(ledger.file.read().entries))
                ledger.take_in(earlier.entries)
                if not is_begun:
                    self._begin_ledger(with_people=not earlier.is_whole)
                    self.facts.set(LEDGER_BEGUN, True)
            ledger.write_file(whole=True)
        self.enter_holds()

    def _begin_ledger(self, *, with_people: bool) -> None:
        """What an earlier release did not record may have been taken away, so it is entered."""
        rules = read_rules(self.database)
        first = list(noting.of_rules(noting.NO_RULES, rules, ""))
        for person in self.roster.everyone() if with_people else ():
            first += noting.of_limits(person)
        first.append(Entry(RULES, released.IN_NO_GROUP, 0, json.dumps(rules.default_group)))
        if membership := self.facts.get(MEMBERSHIP):
            first.append(noting.of_hub(membership.servers[0]))
        elif hub := self.facts.get(HUB):
            first.append(noting.of_hub(hub.address))
            # Its doors get everyone again, since each of them has migrated by itself.
            self.feed.touch(self.roster.uuids())
        self.ledger.note(first)

    def _adopt_key(self) -> None:
        if self.facts.get(KEY_CHECK) is None:
            self.facts.set(KEY_CHECK, self.keyring.derive(KEY_CHECK.name).hex())
            self.audit.advance(Link())

    def _adopt_lockdown(self) -> None:
        """Move a lockdown of 0.1.0 out of the database, where a restore could undo it."""
        if self.facts.get(OLD_LOCKDOWN) and self.holds.place(*LOCKDOWN):
            with suppress(DatabaseError):
                self.facts.set(OLD_LOCKDOWN, None)

    def _refuse_anothers_key(self) -> None:
        is_new = not self.database.read("SELECT 1 FROM sqlite_master WHERE name = 'facts'")
        if not is_new and self.facts.get(KEY_CHECK) not in (
            None,
            self.keyring.derive(KEY_CHECK.name).hex(),
        ):
            raise StateError(
                say(
                    "wrong_master_key",
                    "{master_key_file} is not this database's key: put the right one back, or run"
                    " `palmgate restore FILE`",
                    master_key_file=self.folder / MASTER_KEY_FILE,
                )
            )
