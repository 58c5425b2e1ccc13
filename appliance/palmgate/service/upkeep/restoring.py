"""Bring a site back from a backup or a snapshot. The caller holds the state's lock.

Both are older than the state that they replace, so what was withdrawn since is withdrawn again.
"""

import os
import re
import shutil
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

import tomlkit

from palmgate.errors import UnconfirmedError
from palmgate.phrases import say
from palmgate.service.upkeep.backup import MANIFEST_FILE, Manifest
from palmgate.service.upkeep.giving_back import Outcome, Present, Wishes, withdraw_again
from palmgate.service.upkeep.ledger_copies import enter_folders, enter_plan
from palmgate.settings import SETTINGS_FILE
from palmgate.store import facts
from palmgate.store.archive import BackupError, read_archive
from palmgate.store.audit import AuditLog, Event, Happening
from palmgate.store.database import COMPANION_SUFFIXES, DATABASE_FILE
from palmgate.store.files import make_private_folder, open_private, replacing, write_private
from palmgate.store.holds import MARK_NAME, Held, Holds
from palmgate.store.keys import (
    KEYS_FOLDER,
    MASTER_KEY_FILE,
    TLS_FILE,
    Keyring,
    write_master,
)
from palmgate.store.ledger.entries import LEDGER_FILE
from palmgate.store.ledger.released import RECORD_FILE
from palmgate.store.plan import Change
from palmgate.store.replacing import finish_replacing, replacement
from palmgate.store.snapshots import SNAPSHOTS_FOLDER, is_sound, list_snapshots
from palmgate.store.state import State, state_exists

_DATABASE_FILES = [DATABASE_FILE + suffix for suffix in ("", *COMPANION_SUFFIXES)]
_TOP_FILES = (MANIFEST_FILE, DATABASE_FILE, MASTER_KEY_FILE, SETTINGS_FILE, TLS_FILE)
_SITE_FILES = [
    MASTER_KEY_FILE,
    KEYS_FOLDER,
    SETTINGS_FILE,
    SNAPSHOTS_FOLDER,
    LEDGER_FILE,
    RECORD_FILE,
]
# The log may have got further than the backup or this kiosk knows. Numbers that grow with the time
# also keep two restores of one backup apart.
_SKIPPED_ENTRIES = 10_000_000
_SEQ_EPOCH, _SEQS_PER_S = datetime(2026, 1, 1, tzinfo=UTC), 100


@dataclass(frozen=True)
class Restored:
    made_at: datetime
    clock_trusted: bool
    people: int
    is_same_site: bool
    knows_withdrawals: bool  # from a ledger of this kiosk, or beside the backup
    withdrawn: list[str]
    given_back: list[str]
    lockdown: bool
    is_hub: bool


def restore_backup(
    state: Path, file: Path, passphrase: str, actor: str, wishes: Wishes | None = None
) -> Restored:
    present = Present.in_folder(state) if state_exists(state) else None
    restored = stage_backup(state, present, file, passphrase, actor, wishes or Wishes())
    finish_replacing(state)
    return restored


def stage_backup(
    state: Path, present: Present | None, file: Path, passphrase: str, actor: str, wishes: Wishes
) -> Restored:
    """Unpack and check a backup. It takes the site's place when the state is next opened."""
    with replacement(state, [*_DATABASE_FILES, *_SITE_FILES]) as draft:
        manifest = _unpack(file, passphrase, draft)
        time = manifest.made_at.isoformat(timespec="seconds")
        entry = _entry(actor, say("from_backup", "backup of {time}", time=time))
        # It opens, so it is fit to take the place of what is there.
        with closing(State(draft)) as opened:
            # With the backup's key, which opens it even if this kiosk's own has been lost.
            reached_seq = AuditLog(opened.keyring, state / KEYS_FOLDER).newest_seq
            after_seq = _far_beyond(max(reached_seq, opened.audit.newest_seq))
            with opened.change(entry, after_seq=after_seq) as change:
                outcome = _take_over(state, opened, change, present, [file.parent], wishes)
            removed = opened.roster.by_uuids(opened.ledger.removed_but_present())
            people = opened.roster.count() - len(removed)
            lockdown = any(
                hold == Held.LOCKDOWN
                for each in (opened.holds, Holds(state))
                for hold, _ in each.of_the_site()
            )
            is_hub = opened.facts.get(facts.HUB) is not None
        if wishes.another_door:
            _forget_identity(draft)
        elif outcome.is_same_site and (state / TLS_FILE).exists():  # which clients have pinned
            (draft / TLS_FILE).unlink(missing_ok=True)
    lines = [
        say("still_removed", "{id}: removed", id=each) for each in sorted(p.id for p in removed)
    ]
    return Restored(
        manifest.made_at,
        manifest.clock_trusted,
        people,
        outcome.is_same_site,
        outcome.knows_withdrawals,
        lines + outcome.withdrawn,
        outcome.given_back,
        lockdown,
        is_hub,
    )


def recover_snapshot(state: Path, actor: str, *, confirmed: bool = False) -> tuple[Path, Outcome]:
    """Put the newest sound snapshot in the database's place."""
    keyring = Keyring(state, may_create=False)  # without the key, a snapshot is no help
    present = Present.in_folder(state)
    snapshot = next(filter(is_sound, reversed(list_snapshots(state))), None)
    if present and is_sound(state / DATABASE_FILE) and not confirmed:
        raise UnconfirmedError(
            say(
                "database_not_damaged",
                "the database is not damaged, and would lose its recent changes",
            )
        )
    if snapshot is None:
        raise BackupError(
            say(
                "no_sound_snapshot",
                "{state} has no sound snapshot: run `palmgate restore FILE`",
                state=state,
            )
        )
    with replacement(state, [*_DATABASE_FILES, LEDGER_FILE]) as draft:
        with replacing(draft / DATABASE_FILE) as output, snapshot.open("rb") as source:
            shutil.copyfileobj(source, output)
        # Withdrawn before it takes effect, so that no power cut leaves it with the old rights.
        write_master(draft, keyring.master)
        if (state / SETTINGS_FILE).exists():
            shutil.copy(state / SETTINGS_FILE, draft)
        with closing(State(draft)) as opened, opened.change() as change:
            outcome = _take_over(state, opened, change, present, [], Wishes(confirmed=confirmed))
        for name in (KEYS_FOLDER, SNAPSHOTS_FOLDER):
            shutil.rmtree(draft / name, ignore_errors=True)
        for name in (MASTER_KEY_FILE, SETTINGS_FILE):  # which stay as they are
            (draft / name).unlink(missing_ok=True)
    finish_replacing(state)
    with (
        closing(State(state)) as opened,
        opened.change(_entry(actor, say("from_snapshot", "snapshot {name}", name=snapshot.stem))),
    ):
        return snapshot, outcome


def _unpack(file: Path, passphrase: str, draft: Path) -> Manifest:
    make_private_folder(draft / KEYS_FOLDER)
    for name, content in read_archive(file, passphrase):
        is_key = re.fullmatch(rf"{KEYS_FOLDER}/\w[\w.-]*", name)
        if not (name in _TOP_FILES or is_key or MARK_NAME.fullmatch(name)):
            raise BackupError(
                say(
                    "backup_unknown_member",
                    "{file} holds {name!r}, which this release does not know",
                    file=file,
                    name=name,
                )
            )
        if name == MASTER_KEY_FILE:
            write_master(draft, content.read())
            continue
        with os.fdopen(open_private(draft / name, os.O_WRONLY), "wb") as output:
            shutil.copyfileobj(content, output)
    os.sync()  # once, rather than for each of thousands of keys
    manifest = Manifest.model_validate_json((draft / MANIFEST_FILE).read_bytes())
    (draft / MANIFEST_FILE).unlink()
    return manifest


def _take_over(
    state: Path,
    older: State,
    change: Change,
    present: Present | None,
    places: list[Path],
    wishes: Wishes,
) -> Outcome:
    """Carry what `state` knows into its successor."""
    mark_as_older(older, as_it_was=wishes.as_it_was)
    if change.admins():
        older.facts.set(facts.SETUP_CODE, None)  # it may have been used up since
    older.facts.set(facts.REPLACED_STATES, None)
    outcome = withdraw_again(state, older, change, present, places, wishes)
    if wishes.another_door:
        older.facts.set(facts.DOOR_CODE, uuid4().hex[:8])
        enter_plan(older, None)
        enter_folders(older, [])
        older.facts.clear(facts.HUB, facts.MEMBERSHIP, facts.THIS_DOOR)
    return outcome


def mark_as_older(state: State, *, as_it_was: bool = False) -> None:
    """Mark a hub as restored, so that its doors compare everything and return what it lost."""
    if hub := state.facts.get(facts.HUB):
        head = state.feed.head()
        state.feed.skip_to(resumed := _far_beyond(head))
        forgotten = [] if as_it_was else [*hub.forgotten, (head, resumed)]
        older = {"epoch": uuid4().hex, "restored_through": head, "forgotten": forgotten}
        state.facts.set(facts.HUB, hub.model_copy(update=older))


def _far_beyond(number: int) -> int:
    elapsed_s = (datetime.now(UTC) - _SEQ_EPOCH).total_seconds()
    return max(number + _SKIPPED_ENTRIES, int(elapsed_s * _SEQS_PER_S))


def _forget_identity(draft: Path) -> None:
    (draft / TLS_FILE).unlink(missing_ok=True)
    if (file := draft / SETTINGS_FILE).exists():
        settings = tomlkit.parse(file.read_text(encoding="utf-8-sig"))
        settings.get("mqtt", {}).pop("topic", None)
        write_private(file, tomlkit.dumps(settings).encode())


def _entry(actor: str, reason: str) -> Happening:
    return Happening(datetime.now(UTC), Event.RESTORED, actor, reason=reason, clock_trusted=False)
