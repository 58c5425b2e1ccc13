"""Keep a copy of the ledger beside the backups, where a restore on another machine finds it."""

from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from palmgate.errors import PalmgateError
from palmgate.phrases import say
from palmgate.service.site.site import Site
from palmgate.store import facts
from palmgate.store.ledger.book import ledger_file
from palmgate.store.ledger.entries import LedgerFile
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


def remember_folder(site: Site, folder: Path) -> None:
    """Of a backup that was made by hand."""
    others = [each for each in site.state.facts.get(facts.BACKUP_FOLDERS) or () if each != folder]
    with suppress(PalmgateError):  # a backup from a full disk is worth having anyway
        site.state.facts.set(facts.BACKUP_FOLDERS, [folder, *others][:REMEMBERED_FOLDERS])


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
    folders = [*([plan.folder] if plan else ()), *(state.facts.get(facts.BACKUP_FOLDERS) or ())]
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
