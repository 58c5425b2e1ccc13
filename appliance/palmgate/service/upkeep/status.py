"""How the site stands, and what needs an admin's attention."""

from dataclasses import dataclass
from datetime import datetime

from palmgate.access.cards import Card
from palmgate.access.policy import Denial, Mode
from palmgate.access.validity import ends_at
from palmgate.phrases import say
from palmgate.service.kiosk.admission import NO_WAY_OUT, can_see_leaving
from palmgate.service.people.admins import needed_admins
from palmgate.service.site.clock import UNTRUSTED_CLOCK
from palmgate.service.site.log import LogRecord
from palmgate.service.site.site import Site
from palmgate.service.upkeep.backup import BackupStatus, backup_status
from palmgate.service.upkeep.operations import open_alarms
from palmgate.service.upkeep.retention import unagreed_loss
from palmgate.store import facts
from palmgate.store.sharing.hub_tables import DoorStage, HubTables
from palmgate.store.sharing.mirror import Mirror

MAX_NAMED = 20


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
    held_until: datetime | None
    door: str
    is_hub_without_door: bool


def _rig_warnings(site: Site) -> dict[str, str]:
    warnings = {}
    if site.door and not site.is_simulated:
        if site.calibration is None:
            warnings["rig"] = say("not_commissioned", "the door is not commissioned")
        elif site.calibration.assumes_light:
            warnings["rig"] = say(
                "commission_again",
                "commission the door again, so that its camera's tone curve and its lamps' "
                "timing are measured",
            )
        if site.mode is not Mode.HAND_THEN_PIN and not site.enforces_liveness:
            warnings["liveness"] = say(
                "no_liveness", "a picture of a hand can open the door: add the lamps or a PIN"
            )
    asks_for_pin = site.door and site.mode is Mode.HAND_THEN_PIN
    if asks_for_pin and (count := site.state.roster.count_enrolled_without_pin()):
        warnings["pins"] = say(
            "pins_missing",
            "the door asks for a PIN, and {count} enrolled people have none",
            count=count,
        )
    return warnings


def _card_warnings(site: Site) -> dict[str, str]:
    if site.panel is None:
        return {}
    cards = site.state.roster.cards_of_enrolled()
    count = sum(site.panel.refusal(each) is Denial.NO_CARD for each in cards)
    warning = say(
        "cards_missing",
        "{count} enrolled people have no card as FACILITY:NUMBER that fits {bits} bits",
        count=count,
        bits=site.panel.card_bits,
    )
    return {"cards": warning} if count else {}


def _sharing_warnings(site: Site) -> dict[str, str]:
    warnings = dict(site.link.notes) if site.link else {}
    if site.door and site.wants_passback and not site.knows_passages:
        warnings["passback"] = say(
            "passback_is_off",
            "the anti-passback stops nobody while the hub or a way out is offline",
        )
    if site.link and site.link.is_out_of_touch(site.clock.now()):
        warnings["offline"] = say(
            "is_out_of_touch",
            "this door has been out of touch for so long "
            "that it admits only groups marked for that",
        )
    if site.settings.passback.in_before_out and not can_see_leaving(site, site.settings):
        warnings["passback"] = NO_WAY_OUT
    if not (site.link or site.hub):
        return warnings
    with site.state.records() as records:
        awaited, tables = Mirror(records).count_awaited_hands(), HubTables(records)
        doors, clashes = (
            tables.doors(DoorStage.JOINED),
            {each.person_uuid for each in tables.clashes()},
        )
    if awaited:
        warnings["arriving"] = say(
            "hands_arriving", "{count} hands have yet to arrive from the hub", count=awaited
        )
    if site.hub and clashes:
        warnings["clashes"] = say(
            "clashes_waiting",
            "{count} people from doors clash with the hub's, and wait to be settled",
            count=len(clashes),
        )
    contacts = site.hub.contacts if site.hub else {}
    if site.hub and (
        silent := [d.name for d in doors if not (d.code in contacts and contacts[d.code].is_online)]
    ):
        warnings["doors"] = say(
            "doors_offline", "these doors are offline: {names}", names=_some_of(silent)
        )
    return warnings


def _impossible_cards(site: Site) -> dict[str, str]:
    """Warn of cards that no reader sends: 0.1.0 stored any text as a card."""
    owners = [
        owner for owner, card in site.state.roster.odd_cards() if str(Card.parse(card)) != card
    ]
    if not owners:
        return {}
    return {
        "odd cards": say(
            "odd_cards",
            "{count} people have a card that no reader sends: {ids}",
            count=len(owners),
            ids=_some_of(owners),
        )
    }


def _matching_warnings(site: Site, hand_count: int) -> dict[str, str]:
    warnings, check = {}, site.state.facts.get(facts.THRESHOLD_CHECK)
    if check and check.tail and check.tail.is_beyond_tightening(hand_count or 1):
        warnings["threshold"] = say(
            "hands_too_alike",
            "hands here are more alike than tightening can make up for: add a PIN, clean "
            "the camera, and have people enroll again",
        )
    elif tightening := site.hands.tightening:
        warnings["threshold"] = say(
            "threshold_is_tightened",
            "tightened by {tightening:g}, as hands here are unusually alike",
            tightening=tightening,
        )
    if site.door and site.door.lens_is_dirty:
        warnings["lens"] = say(
            "lens_dirty", "dust or scratches show in every picture: clean the camera"
        )
    if count := len(site.scores.found):
        warnings["scores"] = say(
            "scores_slipping",
            "scores are slipping for {count}, who should enroll again",
            count=count,
        )
    return warnings


def _some_of(names: list[str]) -> str:
    return ", ".join(names[:MAX_NAMED]) + ", …" * (len(names) > MAX_NAMED)


def _admin_warnings(site: Site) -> dict[str, str]:
    warnings = {}
    with site.state.records() as records:
        last_days = [admin.valid_until for admin in needed_admins(site, records)]
    if last_days and all(last_days):
        warnings["admins"] = say(
            "admins_expire", "no admin can sign in after {day}", day=max(last_days, key=ends_at)
        )
    if loss := unagreed_loss(site, site.settings):
        warnings["limits"] = say(
            "limits_unconfirmed",
            "lowered limits would erase {loss}: run `palmgate retention --yes`",
            loss=loss,
        )
    return warnings


def status(site: Site) -> Status:
    now, backup, warnings = site.clock.now(), backup_status(site), site.faults.copy()
    if not now.trusted:
        warnings["clock"] = UNTRUSTED_CLOCK
    if backup.folder is None and site.link is None:  # a door of a hub has nothing to lose
        warnings["backup"] = say("no_backup", "no automatic backup is set up")
    elif backup.overdue:
        warnings.setdefault(
            "backup",
            say("backup_overdue", "the backup to {folder} is overdue", folder=backup.folder),
        )
    if waiting := len(site.hands.waiting):
        warnings["update"] = say(
            "hands_being_prepared",
            "{waiting} hands are still being prepared for this release",
            waiting=waiting,
        )
    if site.hands.unreadable:
        warnings["hands"] = say(
            "hands_damaged",
            "{count} damaged hands must be enrolled again",
            count=len(site.hands.unreadable),
        )
    people, hands = site.state.roster.count(), site.state.hand_list.count()
    warnings |= _rig_warnings(site) | _card_warnings(site) | _matching_warnings(site, hands)
    warnings |= _admin_warnings(site) | _impossible_cards(site) | _sharing_warnings(site)
    is_doorless = site.door is None and site.state.facts.get(facts.SERVED_WITHOUT_DOOR)
    return Status(
        running=site.door is not None or bool(site.hub and site.hub.carrier),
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
        held_until=held.until if (held := site.door and site.door.held_open) else None,
        door=site.this_door.name,
        is_hub_without_door=bool(site.hub and is_doorless),
    )
