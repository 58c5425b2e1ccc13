"""What an admin does to the door as a whole, and how it stands."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select

from palmgate.access.door import MAX_UNLOCK_S
from palmgate.access.people import clean_name
from palmgate.access.policy import Denial, Mode
from palmgate.errors import PalmgateError
from palmgate.service.admins import needed_admins
from palmgate.service.backup import BackupStatus, backup_status
from palmgate.service.clock import UNTRUSTED_CLOCK
from palmgate.service.log import LogRecord, alarms_after
from palmgate.service.matching import matching_warnings
from palmgate.service.retention import unagreed_loss
from palmgate.service.site import Site
from palmgate.service.withdrawing import require_lasting
from palmgate.store.audit import Event
from palmgate.store.holds import LOCKDOWN
from palmgate.store.tables import EnrolledHand, Fact, LogEntry, Person

ACKNOWLEDGED_FACT = "alarms acknowledged through"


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
    if site.entrance is None:
        raise PalmgateError("the daemon is not running, and only it can unlock the door")
    if site.panel:
        raise PalmgateError("the panel drives this door's lock: unlock it there")
    if site.in_lockdown:
        raise PalmgateError("the door is in lockdown: end that first")
    site.entrance.admission.door.unlock(seconds)
    site.note(site.happening(Event.UNLOCKED, actor, reason=reason))


def set_lockdown(site: Site, on: bool, why: str, actor: str) -> None:
    reason = f"{'started' if on else 'ended'}: {clean_name(why)}".removesuffix(": ")
    holds = site.state.holds
    require_lasting(site, holds.place(*LOCKDOWN) if on else holds.release(*LOCKDOWN))
    if on and site.entrance:
        site.entrance.admission.lock_down()
    site.note(site.happening(Event.LOCKDOWN, actor, reason=reason))


def confirm_clock(site: Site, actor: str) -> datetime:
    site.clock.confirm()
    site.note(site.happening(Event.CLOCK, actor, reason="confirmed"))
    return site.clock.now().wall.astimezone(site.settings.site.time_zone)


def open_alarms(site: Site) -> list[LogRecord]:
    return alarms_after(site, int(site.state.fact(ACKNOWLEDGED_FACT) or 0))


def acknowledge_alarms(site: Site, through_seq: int, actor: str) -> None:
    """Only those that the admin has seen: a newer one stays open."""
    reason = f"alarms acknowledged through entry {through_seq}"
    acknowledged = int(site.state.fact(ACKNOWLEDGED_FACT) or 0)
    with site.change(site.happening(Event.CHANGED, actor, reason=reason)) as change:
        is_newer = acknowledged < through_seq < 2**63
        entry = change.session.get(LogEntry, through_seq) if is_newer else None
        if entry is None or entry.event != Event.ALARM:
            raise PalmgateError(f"entry {through_seq} is not an open alarm")
        change.session.merge(Fact(name=ACKNOWLEDGED_FACT, value=str(through_seq)))


def _rig_warnings(site: Site) -> dict[str, str]:
    warnings = {}
    if site.entrance and not site.is_simulated:
        if site.calibration is None:
            warnings["rig"] = "the door is not commissioned"
        if site.mode is not Mode.HAND_THEN_PIN and not site.enforces_liveness:
            warnings["liveness"] = "a picture of a hand can open the door: add the lamps or a PIN"
    if site.entrance and site.mode is Mode.HAND_THEN_PIN:
        without = select(func.count(Person.id)).where(Person.pin_hash.is_(None), Person.hands.any())
        with site.state.database.session() as session:
            if count := session.scalar(without):
                warnings["pins"] = f"the door asks for a PIN, and {count} enrolled people have none"
    return warnings


def _card_warnings(site: Site) -> dict[str, str]:
    if site.panel is None:
        return {}
    with site.state.database.session() as session:
        cards = session.scalars(select(Person.card).where(Person.hands.any())).all()
    count = sum(site.panel.refusal(card) is Denial.NO_CARD for card in cards)
    wanted = f"FACILITY:NUMBER that fits {site.panel.card_bits} bits"
    return {"cards": f"{count} enrolled people have no card as {wanted}"} if count else {}


def _admin_warnings(site: Site) -> dict[str, str]:
    warnings = {}
    with site.state.database.session() as session:
        last_days = [admin.valid_until for admin in needed_admins(site, session)]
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
    with site.state.database.session() as session:
        people, hands = (
            session.scalar(select(func.count()).select_from(t)) or 0 for t in (Person, EnrolledHand)
        )
    warnings |= _rig_warnings(site) | _card_warnings(site) | matching_warnings(site, hands)
    warnings |= _admin_warnings(site)
    return Status(
        running=site.entrance is not None,
        mode=site.mode,
        enforces_liveness=site.enforces_liveness,
        lockdown=site.in_lockdown,
        open_hours=site.entrance is not None and site.entrance.admission.is_standing_open,
        time=now.wall.astimezone(site.settings.site.time_zone),
        clock_trusted=now.trusted,
        people=people,
        hands=hands,
        backup=backup,
        alarms=open_alarms(site),
        warnings=warnings,
    )
