"""What the daemon does by itself: snapshots, backups, retention and its check of recognition."""

import shutil
from collections.abc import Callable

from palmgate.errors import PalmgateError
from palmgate.phrases import say
from palmgate.service.hands.matching import matching
from palmgate.service.hands.threshold_check import check_if_due
from palmgate.service.site.site import Site
from palmgate.service.upkeep.backup import back_up_if_due, backup_status
from palmgate.service.upkeep.retention import purge
from palmgate.service.upkeep.upgrading import log_outcome
from palmgate.store.audit import Event
from palmgate.store.keys import MASTER_KEY_FILE
from palmgate.store.snapshots import list_snapshots

HOUSEKEEPING_EVERY_S = 600.0
SMALL_BYTES = 20_000_000


def first_wait_s(site: Site) -> float:
    """The wait before the first snapshot, whose copying must not slow a restart's visitors."""
    return HOUSEKEEPING_EVERY_S * (site.state.database.file.stat().st_size > SMALL_BYTES)


def keep_house(site: Site) -> None:
    chores: dict[str, Callable[[Site], object]] = {
        "key": _mend_master_key,
        "ledger file": _mend_ledger_file,
        "retention": purge,
        "upgrade": log_outcome,
        "snapshot": _snapshot,
        "backup": _back_up,
    }
    for part, chore in chores.items():
        _do(site, part, chore)
    site.journal.record(clock=site.clock.save)


def check_matching(site: Site) -> None:
    _do(site, "check", check_if_due)
    _do(site, "scores", matching)


def _do(site: Site, part: str, chore: Callable[[Site], object]) -> None:
    """Do one chore. If it fails that is reported, and stops neither the others nor the door."""
    try:
        chore(site)
        site.journal.set_fault(part, None)
    except Exception as error:
        if not site.stopping.is_set():
            site.journal.set_fault(
                part, say("chore_failed", "{part} failed: {cause}", part=part, cause=error)
            )


def _mend_master_key(site: Site) -> None:
    if site.state.keyring.mend_master_file():
        reason = say(
            "master_key_mended",
            "{master_key_file} had been lost or overwritten, and was written again",
            master_key_file=MASTER_KEY_FILE,
        )
        site.journal.record(site.journal.entry(Event.FAULT, "door", reason=reason))


def _mend_ledger_file(site: Site) -> None:
    """While the database can still say what it held."""
    if not site.state.ledger.file.read().is_whole:
        with site.state.database.lock:
            site.state.ledger.write_file(whole=True)
        site.state.ledger.has_news.set()


def _snapshot(site: Site) -> None:
    label, snapshots = f"{site.clock.now().wall:%Y-%m-%d}", list_snapshots(site.state.folder)
    if snapshots and snapshots[-1].stem.endswith(label):
        return
    # A snapshot must never be what fills the disk.
    if shutil.disk_usage(site.state.folder).free < 2 * site.state.database.file.stat().st_size:
        raise PalmgateError(say("disk_nearly_full", "the disk is nearly full"))
    site.state.snapshots.take(label)
    site.state.snapshots.keep_only(site.settings.backup.snapshots)


def _back_up(site: Site) -> None:
    try:
        back_up_if_due(site)
    except (PalmgateError, OSError) as error:
        if backup_status(site).overdue:
            raise PalmgateError(
                say("failed_and_overdue", "{cause}; it is overdue", cause=error)
            ) from error
        raise
