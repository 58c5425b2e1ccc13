"""What the daemon does by itself: snapshots, backups, retention and its check of recognition."""

import shutil
from collections.abc import Callable
from datetime import datetime, timedelta

from palmgate.errors import PalmgateError
from palmgate.service.backup import OUTGOING_FOLDER, back_up_if_due, backup_status
from palmgate.service.log import trim_log
from palmgate.service.matching import matching
from palmgate.service.privacy import purge_unused
from palmgate.service.site import Site
from palmgate.service.threshold_check import check_if_due
from palmgate.store.replacing import PREVIOUS_FOLDER
from palmgate.store.snapshots import list_snapshots

HOUSEKEEPING_EVERY_S = 600.0
SMALL_BYTES = 20_000_000
RETENTION_PAUSED_FACT = "retention paused at"
RETENTION_PAUSE = timedelta(days=30)
LEFTOVER_AGES = {PREVIOUS_FOLDER: timedelta(days=30), OUTGOING_FOLDER: timedelta(days=1)}


def first_wait_s(site: Site) -> float:
    """Copying a large database must not slow the people who are waiting after a restart."""
    return HOUSEKEEPING_EVERY_S * (site.state.database.file.stat().st_size > SMALL_BYTES)


def keep_house(site: Site) -> None:
    for part, chore in (("retention", _purge), ("snapshot", _snapshot), ("backup", _back_up)):
        _do(site, part, chore)
    site.note(clock=site.clock.save)


def check_matching(site: Site) -> None:
    _do(site, "check", check_if_due)
    _do(site, "scores", matching)


def _do(site: Site, part: str, chore: Callable[[Site], object]) -> None:
    """A chore that fails is reported, and stops neither the others nor the door."""
    try:
        chore(site)
        site.report(part, None)
    except Exception as error:
        if not site.stopping.is_set():
            site.report(part, f"{part} failed: {error}")


def _purge(site: Site) -> None:
    now = site.clock.now()
    paused_at = site.state.fact(RETENTION_PAUSED_FACT)
    is_paused = paused_at and abs(now.wall - datetime.fromisoformat(paused_at)) < RETENTION_PAUSE
    if is_paused or not now.trusted:
        return
    purge_unused(site, now.wall)
    trim_log(site, now.wall)
    for name, age in LEFTOVER_AGES.items():
        for leftover in (site.state.folder / name).glob("*"):
            if now.wall.timestamp() - leftover.stat().st_mtime > age.total_seconds():
                shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()


def _snapshot(site: Site) -> None:
    label, snapshots = f"{site.clock.now().wall:%Y-%m-%d}", list_snapshots(site.state.folder)
    if snapshots and snapshots[-1].stem.endswith(label):
        return
    # A snapshot must never be what fills the disk.
    if shutil.disk_usage(site.state.folder).free < 2 * site.state.database.file.stat().st_size:
        raise PalmgateError("the disk is nearly full")
    site.state.snapshots.take(label)
    site.state.snapshots.keep_only(site.settings.backup.snapshots)


def _back_up(site: Site) -> None:
    try:
        back_up_if_due(site)
    except (PalmgateError, OSError) as error:
        raise PalmgateError(
            f"{error}{'; it is overdue' if backup_status(site).overdue else ''}"
        ) from error
