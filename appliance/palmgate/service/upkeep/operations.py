"""What an admin does to the door as a whole, and how it stands."""

from dataclasses import dataclass
from datetime import datetime

from palmgate.access.door import MAX_UNLOCK_S
from palmgate.access.people import clean_name
from palmgate.access.policy import Denial, Mode
from palmgate.errors import PalmgateError
from palmgate.service.hands.matching import matching_warnings
from palmgate.service.kiosk.open_hours import end_open_hours
from palmgate.service.people.admins import needed_admins
from palmgate.service.site.clock import UNTRUSTED_CLOCK
from palmgate.service.site.log import LogRecord, alarms_after, entries_after
from palmgate.service.site.site import Site
from palmgate.service.site.withdrawing import require_lasting
from palmgate.service.upkeep.backup import BackupStatus, backup_status
from palmgate.service.upkeep.retention import unagreed_loss
from palmgate.store import facts
from palmgate.store.audit import Event
from palmgate.store.holds import LOCKDOWN


@dataclass(frozen=True)
class Status:
    running: bool
    mode: Mode
    enforces_liveness: bool
    lockdown: bool
    open_hours: bool
    time: datetime
    clock_trusted: bool
    people: int
    hands: int
    backup: BackupStatus
    alarms: list[LogRecord]
    warnings: dict[str, str]  # by part


def unlock(site: Site, seconds: float | None, why: str, actor: str) -> None:
    seconds = site.settings.door.unlock_s if seconds is None else seconds
    reason = f"for {seconds:g} s: {clean_name(why)}".removesuffix(": ")
    if not 0 < seconds <= MAX_UNLOCK_S:
        raise PalmgateError(f"an unlock lasts more than 0 and at most {MAX_UNLOCK_S:g} seconds")
    if site.door is None:
        raise PalmgateError("the daemon is not running, and only it can unlock the door")
    if site.panel:
        raise PalmgateError("the panel drives this door's lock: unlock it there")
    if site.in_lockdown:
        raise PalmgateError("the door is in lockdown: end that first")
    site.door.relay.unlock(seconds)
    site.journal.record(site.journal.entry(Event.UNLOCKED, actor, reason=reason))


def set_lockdown(site: Site, on: bool, why: str, actor: str) -> None:
    reason = f"{'started' if on else 'ended'}: {clean_name(why)}".removesuffix(": ")
    holds = site.state.holds
    require_lasting(site, holds.place(*LOCKDOWN) if on else holds.release(*LOCKDOWN))
    if on and site.door:
        site.door.relay.lock()
        end_open_hours(site, site.door)
    site.journal.record(site.journal.entry(Event.LOCKDOWN, actor, reason=reason))


def confirm_clock(site: Site, actor: str) -> datetime:
    site.clock.confirm()
    site.journal.record(site.journal.entry(Event.CLOCK, actor, reason="confirmed"))
    return site.clock.now().wall.astimezone(site.settings.site.time_zone)


def open_alarms(site: Site) -> list[LogRecord]:
    return alarms_after(site, site.state.facts.get(facts.ALARMS_ACKNOWLEDGED) or 0)


def skip_quiet_entries(site: Site) -> None:
    """So that looking for open alarms need not go through a long log that has none."""
    newest = site.state.log.newest_seq()
    if not open_alarms(site):
        site.state.facts.set(facts.ALARMS_ACKNOWLEDGED, newest)


def acknowledge_alarms(site: Site, through_seq: int, actor: str) -> None:
    """Only those that the admin has seen: a newer one stays open."""
    reason = f"alarms acknowledged through entry {through_seq}"
    acknowledged = site.state.facts.get(facts.ALARMS_ACKNOWLEDGED) or 0
    is_newer = acknowledged < through_seq < 2**63
    first = entries_after(site, [Event.ALARM], through_seq - 1, 1) if is_newer else []
    if [alarm.seq for alarm in first] != [through_seq]:
        raise PalmgateError(f"entry {through_seq} is not an open alarm")
    with site.journal.transaction(site.journal.entry(Event.CHANGED, actor, reason=reason)):
        site.state.facts.set(facts.ALARMS_ACKNOWLEDGED, through_seq)


def _rig_warnings(site: Site) -> dict[str, str]:
    warnings = {}
    if site.door and not site.is_simulated:
        if site.calibration is None:
            warnings["rig"] = "the door is not commissioned"
        if site.mode is not Mode.HAND_THEN_PIN and not site.enforces_liveness:
            warnings["liveness"] = "a picture of a hand can open the door: add the lamps or a PIN"
    asks_for_pin = site.door and site.mode is Mode.HAND_THEN_PIN
    if asks_for_pin and (count := site.state.roster.count_enrolled_without_pin()):
        warnings["pins"] = f"the door asks for a PIN, and {count} enrolled people have none"
    return warnings


def _card_warnings(site: Site) -> dict[str, str]:
    if site.panel is None:
        return {}
    cards = site.state.roster.cards_of_enrolled()
    count = sum(site.panel.refusal(card) is Denial.NO_CARD for card in cards)
    wanted = f"FACILITY:NUMBER that fits {site.panel.card_bits} bits"
    return {"cards": f"{count} enrolled people have no card as {wanted}"} if count else {}


def _admin_warnings(site: Site) -> dict[str, str]:
    warnings = {}
    with site.state.records() as records:
        last_days = [admin.valid_until for admin in needed_admins(site, records)]
    if last_days and all(last_days):
        warnings["admins"] = f"no admin can sign in after {max(filter(None, last_days))}"
    if loss := unagreed_loss(site, site.settings):
        warnings["limits"] = f"lowered limits would erase {loss}: run `palmgate retention --yes`"
    return warnings


def status(site: Site) -> Status:
    now, backup, warnings = site.clock.now(), backup_status(site), site.faults.copy()
    if not now.trusted:
        warnings["clock"] = UNTRUSTED_CLOCK
    if backup.folder is None:
        warnings["backup"] = "no automatic backup is set up"
    elif backup.overdue:
        warnings.setdefault("backup", f"the backup to {backup.folder} is overdue")
    if waiting := len(site.hands.waiting):
        warnings["update"] = f"{waiting} hands are still being prepared for this release"
    if site.hands.unreadable:
        warnings["hands"] = f"{len(site.hands.unreadable)} damaged hands must be enrolled again"
    people, hands = site.state.roster.count(), site.state.hand_list.count()
    warnings |= _rig_warnings(site) | _card_warnings(site) | matching_warnings(site, hands)
    warnings |= _admin_warnings(site)
    return Status(
        running=site.door is not None,
        mode=site.mode,
        enforces_liveness=site.enforces_liveness,
        lockdown=site.in_lockdown,
        open_hours=site.door is not None and site.door.open_window is not None,
        time=now.wall.astimezone(site.settings.site.time_zone),
        clock_trusted=now.trusted,
        people=people,
        hands=hands,
        backup=backup,
        alarms=open_alarms(site),
        warnings=warnings,
    )
