"""Bring a site back from a backup or a snapshot. The caller holds the state's lock.

Both are older than the state that they replace, so what was withdrawn since is withdrawn again.
"""

import os
import re
import shutil
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

import tomlkit

from palmgate.errors import PalmgateError, UnconfirmedError
from palmgate.phrases import say
from palmgate.service.upkeep.backup import MANIFEST_FILE, Manifest
from palmgate.settings import SETTINGS_FILE
from palmgate.store import facts
from palmgate.store.archive import BackupError, read_archive
from palmgate.store.audit import AuditLog, Event, Happening
from palmgate.store.database import COMPANION_SUFFIXES, DATABASE_FILE
from palmgate.store.files import make_private_folder, open_private, replacing, write_private
from palmgate.store.holds import LOCKDOWN, MARK_NAME, Holds
from palmgate.store.keys import (
    KEYS_FOLDER,
    MASTER_KEY_FILE,
    TLS_FILE,
    Keyring,
    buried_in,
    write_master,
)
from palmgate.store.records import Records
from palmgate.store.replacing import finish_replacing, replacement
from palmgate.store.snapshots import SNAPSHOTS_FOLDER, is_sound, list_snapshots
from palmgate.store.state import State, state_exists
from palmgate.store.withdrawals import WITHDRAWALS_FILE, Withdrawals

_DATABASE_FILES = [DATABASE_FILE + suffix for suffix in ("", *COMPANION_SUFFIXES)]
_TOP_FILES = (MANIFEST_FILE, DATABASE_FILE, MASTER_KEY_FILE, SETTINGS_FILE, TLS_FILE)
_SITE_FILES = [MASTER_KEY_FILE, KEYS_FOLDER, SETTINGS_FILE, SNAPSHOTS_FOLDER, WITHDRAWALS_FILE]
# The log may have got further than the backup or this kiosk knows. Numbers that grow with the time
# also keep two restores of one backup apart.
_SKIPPED_ENTRIES = 10_000_000
_SEQ_EPOCH, _SEQS_PER_S = datetime(2026, 1, 1, tzinfo=UTC), 100


@dataclass(frozen=True)
class Wishes:
    """What a restore does only when it is asked to."""

    keep_tokens: bool = False
    as_it_was: bool = False  # gives back what was withdrawn since, except for ending a lockdown
    another_door: bool = False  # beside the kiosk that made the backup, not in its place


@dataclass(frozen=True)
class Restored:
    made_at: datetime
    clock_trusted: bool
    people: int
    is_same_site: bool  # so that it knew what was withdrawn since
    withdrawn: list[str]
    lockdown: bool
    is_hub: bool


def restore_backup(
    state: Path, file: Path, passphrase: str, actor: str, wishes: Wishes | None = None
) -> Restored:
    if state_exists(state):
        with suppress(PalmgateError):  # it may be damaged
            State(state).close()  # opening one of the first release notes what it has withdrawn
    restored = stage_backup(state, file, passphrase, actor, wishes or Wishes())
    finish_replacing(state)
    return restored


def stage_backup(state: Path, file: Path, passphrase: str, actor: str, wishes: Wishes) -> Restored:
    """Unpack and check a backup. It takes the site's place when the state is next opened."""
    with replacement(state, [*_DATABASE_FILES, *_SITE_FILES]) as draft:
        manifest = _unpack(file, passphrase, draft)
        # It opens, so it is fit to take the place of what is there.
        with closing(State(draft)) as opened:
            is_same_site, withdrawn = _take_over(state, opened, manifest, actor, wishes)
            buried = set(opened.keyring.buried())
            people = [(person.uuid, person.id) for person in opened.roster.everyone()]
            lockdown = opened.holds.has(*LOCKDOWN) or Holds(state).has(*LOCKDOWN)
            is_hub = opened.facts.get(facts.HUB) is not None
        if wishes.another_door:
            _forget_identity(draft)
        elif is_same_site and (state / TLS_FILE).exists():  # which clients have pinned since
            (draft / TLS_FILE).unlink(missing_ok=True)
    removed = [
        say("still_removed", "{id}: removed", id=person_id)
        for uuid, person_id in people
        if uuid in buried
    ]
    return Restored(
        manifest.made_at,
        manifest.clock_trusted,
        len(people) - len(removed),
        is_same_site,
        removed + withdrawn,
        lockdown,
        is_hub,
    )


def recover_snapshot(state: Path, actor: str, *, confirmed: bool = False) -> tuple[Path, list[str]]:
    """Put the newest sound snapshot in the database's place. Also returns what it withdrew."""
    keyring = Keyring(state, may_create=False)  # without the key, a snapshot is no help
    snapshot = next(filter(is_sound, reversed(list_snapshots(state))), None)
    if _is_healthy(state) and not confirmed:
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
    with replacement(state, _DATABASE_FILES) as draft:
        with replacing(draft / DATABASE_FILE) as output, snapshot.open("rb") as source:
            shutil.copyfileobj(source, output)
        # Withdrawn before it takes effect, so that no power cut leaves it with the old rights.
        write_master(draft, keyring.master)
        withdrawals = Withdrawals(state, keyring)
        with closing(State(draft)) as opened, opened.records() as records:
            mark_as_older(opened)
            withdrawn = _withdraw_again(opened, records, withdrawals, keep_tokens=False)
        for name in (KEYS_FOLDER, SNAPSHOTS_FOLDER):
            shutil.rmtree(draft / name, ignore_errors=True)
        for name in (MASTER_KEY_FILE, WITHDRAWALS_FILE):
            (draft / name).unlink()
    finish_replacing(state)
    with (
        closing(State(state)) as opened,
        opened.change(_entry(actor, say("from_snapshot", "snapshot {name}", name=snapshot.stem))),
    ):
        return snapshot, withdrawn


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
    state: Path, restored: State, manifest: Manifest, actor: str, wishes: Wishes
) -> tuple[bool, list[str]]:
    """Carry what `state` knows into its successor. Returns whether it is the same site's."""
    # With the backup's key, which opens them even if this kiosk's own has been lost.
    withdrawals = Withdrawals(state, restored.keyring)
    reached_seq = AuditLog(restored.keyring, state / KEYS_FOLDER).newest_seq
    is_same_site = withdrawals.is_known
    if wishes.as_it_was:
        withdrawals.forget()
    elif buried := buried_in(state):
        restored.keyring.bury(*buried)
    after_seq = _far_beyond(max(reached_seq, restored.audit.newest_seq))
    entry = _entry(
        actor,
        say("from_backup", "backup of {time}", time=manifest.made_at.isoformat(timespec="seconds")),
    )
    with restored.change(entry, after_seq=after_seq) as change:
        mark_as_older(restored, as_it_was=wishes.as_it_was)
        keep_tokens = wishes.keep_tokens or wishes.as_it_was
        withdrawn = _withdraw_again(restored, change, withdrawals, keep_tokens=keep_tokens)
        if wishes.another_door:
            restored.facts.set(facts.DOOR_CODE, uuid4().hex[:8])
            restored.facts.clear(facts.BACKUP_PLAN, facts.HUB, facts.MEMBERSHIP, facts.THIS_DOOR)
    withdrawals.save_as(restored.folder / WITHDRAWALS_FILE)
    return is_same_site, withdrawn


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


def _withdraw_again(
    state: State, records: Records, withdrawals: Withdrawals, *, keep_tokens: bool
) -> list[str]:
    if records.admins():
        state.facts.set(facts.SETUP_CODE, None)  # it may have been used up since
    state.facts.set(facts.REPLACED_STATES, None)
    return withdrawals.impose(records.session, keep_tokens=keep_tokens)


def _forget_identity(draft: Path) -> None:
    (draft / TLS_FILE).unlink(missing_ok=True)
    if (file := draft / SETTINGS_FILE).exists():
        settings = tomlkit.parse(file.read_text(encoding="utf-8-sig"))
        settings.get("mqtt", {}).pop("topic", None)
        write_private(file, tomlkit.dumps(settings).encode())


def _entry(actor: str, reason: str) -> Happening:
    return Happening(datetime.now(UTC), Event.RESTORED, actor, reason=reason, clock_trusted=False)


def _is_healthy(state: Path) -> bool:
    with suppress(PalmgateError), closing(State(state)):
        return is_sound(state / DATABASE_FILE)
    return False
