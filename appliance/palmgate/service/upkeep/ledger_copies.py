"""Keep a copy of the ledger beside the backups, where a restore on another machine finds it."""

import json
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from palmgate.errors import PalmgateError
from palmgate.phrases import say
from palmgate.service.site.site import Site
from palmgate.store import facts
from palmgate.store.ledger.book import ledger_file
from palmgate.store.ledger.entries import BACKUP_PLAN, FOLDERS, NULL, RULES, Entry, LedgerFile
from palmgate.store.state import State
from palmgate_hardware.errors import DeviceError

REMEMBERED_FOLDERS = 3
_PART = "ledger"


def door_code(state: State) -> str:
    """A code that tells this door's files and topics from another's. It outlasts a restore."""
    return state.facts.get(facts.DOOR_CODE) or state.keyring.site_code


def copy_in(folder: Path, state: State) -> LedgerFile:
    return ledger_file(folder / f"palmgate-{door_code(state)}.ledger", state.keyring)


def mounted(site: Site, folder: Path) -> AbstractContextManager[object]:
    host = site.door.host if site.door else None
    return host.stick() if host and folder == host.stick_folder else nullcontext()


def folders_of(state: State) -> list[Path]:
    """Of the latest backups that were made by hand."""
    known = state.ledger.of_kind(FOLDERS)
    return [Path(folder) for each in known for folder in json.loads(each.value)]


def enter_folders(state: State, folders: Iterable[Path]) -> None:
    """Call it within a change."""
    latest = list(dict.fromkeys(folders))[:REMEMBERED_FOLDERS]
    if latest != folders_of(state):
        state.ledger.note([Entry(RULES, FOLDERS, 0, json.dumps([*map(str, latest)]))])


def enter_plan(state: State, plan: facts.BackupPlan | None) -> None:
    """Call it within a change."""
    state.facts.set(facts.BACKUP_PLAN, plan)
    state.ledger.note(
        [Entry(RULES, BACKUP_PLAN, 0, facts.BACKUP_PLAN.dump(plan) if plan else NULL)]
    )


def remember_folder(site: Site, folder: Path) -> None:
    """Call it before a backup is made there by hand, so that the backup knows the folder too."""
    with suppress(PalmgateError), site.state.change():  # a backup from a full disk counts anyway
        enter_folders(site.state, [folder, *folders_of(site.state)])


def copy_news(site: Site) -> None:
    """Call it before the site closes."""
    site.journal.flush()
    if site.state.ledger.has_news.is_set():
        copy_ledger(site)


def copy_ledger(site: Site) -> bool:
    """Returns whether the folder of the automatic backups has it. The others may well be gone."""
    state = site.state
    state.ledger.has_news.clear()
    with state.database.lock:
        state.ledger.write_file(whole=not state.ledger.file.ends_with(state.ledger.newest()))
    plan, fault = state.facts.get(facts.BACKUP_PLAN), None
    folders = [*([plan.folder] if plan else ()), *folders_of(state)]
    for folder in dict.fromkeys(folders):
        try:
            with mounted(site, folder):
                # The copy may know more than we do, if it was not at hand at a restore.
                copy_in(folder, state).add_from(state.ledger.file)
        except (OSError, DeviceError) as error:
            if plan and folder == plan.folder:
                fault = say(
                    "ledger_not_copied",
                    "{folder} lacks what was last taken away, and a restore from it would give "
                    "that back: {cause}",
                    folder=folder,
                    cause=getattr(error, "strerror", None) or error,
                )
    site.journal.set_fault(_PART, fault)
    return fault is None
