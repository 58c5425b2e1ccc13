from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, date, datetime

import pytest

from palmgate.access.details import Details
from palmgate.access.people import PersonError
from palmgate.errors import PalmgateError
from palmgate.service.hands import rebuilding
from palmgate.service.kiosk.entrance import Entrance
from palmgate.service.kiosk.open_hours import renew
from palmgate.service.people import groups, holidays, people, removal
from palmgate.service.people.importing import ImportOptions, import_file
from palmgate.service.site.log import LogFilter, log_records
from palmgate.service.upkeep import operations
from palmgate.service.upkeep.housekeeping import keep_house
from palmgate.service.upkeep.status import status
from palmgate_hardware.errors import DeviceError
from palmgate_hardware.sim.hands import empty_platform
from support import (
    ALICE,
    BOB,
    STRANGER,
    configure,
    contents,
    frame,
    logged,
    open_site,
    reading,
    set_hours,
    simulated_door,
    sql,
)


class Visitor:
    def __init__(self, site):
        self.site, self.door = site, site.door.relay
        self.entrance = Entrance(site)

    def hand(self, seed):
        return self._told(
            self.entrance.present_hand(reading(frame(seed) if seed else empty_platform()))
        )

    def id(self, typed):
        return self._told(self.entrance.present_typed(typed, None))

    def card(self, number):
        return self._told(self.entrance.present_card(number))

    def pin(self, pin, typed_id=None):
        return self._told(self.entrance.present_typed(typed_id, pin))

    def edit(self, person_id="007", **details):
        people.edit_person(self.site, person_id, Details(**details), "test")

    def _told(self, attempt):
        return attempt.person or attempt.reason or attempt.outcome


@pytest.fixture
def at_door(site):
    people.set_pin(site, "007", "1234", False, "test")
    people.edit_person(site, "007", Details(card="90-324"), "test")
    return Visitor(site)


def test_a_hand_opens_for_its_time_and_extra_time_is_personal(at_door):
    at_door.edit(extra_unlock_s=10)
    assert [at_door.hand(ALICE), at_door.hand(BOB)] == ["007", "7"]
    assert at_door.door.orders == [15, 5]


def test_a_pin_or_card_replaces_the_hand_only_by_permission_and_until_its_date(at_door, clock):
    assert [at_door.pin("1234", "007"), at_door.card("90-324")] == ["hand_required", "need_hand"]
    at_door.edit(no_hand_until=date(2027, 1, 4))
    assert [at_door.pin("1234", "007"), at_door.card("90-324"), at_door.pin("1234", "7")] == [
        "007",
        "007",
        "wrong_pin",
    ]
    clock.advance(days=1)
    assert at_door.pin("1234", "007") == "hand_required"
    assert logged(at_door.site, "granted") == [("007", "ID and PIN"), ("007", "card")]
    assert at_door.door.orders == [5, 5]


def test_id_or_card_then_hand(at_door, site, clock):
    configure(site, door={"mode": "id_then_hand"})
    assert at_door.hand(ALICE) == "id_required"
    assert [at_door.id("nobody"), at_door.hand(ALICE)] == ["need_hand", "unknown_id"]
    assert [at_door.card("1"), at_door.hand(ALICE)] == ["need_hand", "id_required"]
    assert logged(site, "denied")[-2:] == [(None, "unknown_card"), (None, "id_required")]
    assert at_door.id("007") == "need_hand"
    assert at_door.hand(BOB) in ("geometry", "palmprint")
    at_door.id("007")
    clock.advance(seconds=21)
    assert at_door.hand(ALICE) == "id_required"
    assert at_door.door.orders == []
    assert [at_door.card("90-324"), at_door.hand(None), at_door.hand(ALICE)] == [
        "need_hand",
        "no_hand",
        "007",
    ]
    assert at_door.hand(ALICE) == "id_required"
    assert at_door.door.orders == [5]


@pytest.mark.parametrize(
    ("card", "holder", "reason"),
    [("1", None, "unknown_card"), ("90-324", "007", "suspended"), ("1:8", "8", "hand_required")],
)
def test_a_refused_card_is_logged_at_once_and_does_not_spoil_the_next_hand(
    at_door, site, card, holder, reason
):
    configure(site, lockout={"hand_failures": 2})
    at_door.edit(suspended=True)
    people.add_person(site, "8", Details(card="1:8"), "test")
    for count in (1, 2, 3):
        assert at_door.card(card) == "need_hand"
        assert logged(site, "denied") == [(holder, reason)] * count
        assert at_door.hand(BOB) == "7"
    assert logged(site, "granted") == [("7", "hand")] * 3
    assert logged(site, "lockout") == []


def test_hand_then_pin(at_door, site, clock):
    configure(site, door={"mode": "hand_then_pin"})
    assert [at_door.hand(ALICE), at_door.pin("9999"), at_door.pin("1234")] == [
        "need_pin",
        "wrong_pin",
        "id_required",
    ]
    assert [at_door.id("007"), at_door.pin("1234")] == ["need_hand", "id_required"]
    assert at_door.hand(BOB) == "no_pin"
    at_door.hand(ALICE)
    clock.advance(seconds=21)
    assert at_door.pin("1234") == "id_required"
    assert ("007", "pin_not_entered") in logged(site, "denied")
    assert at_door.door.orders == []
    assert [at_door.hand(ALICE), at_door.pin("1234")] == ["need_pin", "007"]
    at_door.hand(ALICE)
    removal.remove_person(site, "007", "test")
    assert at_door.pin("1234") == "unknown_id"
    assert at_door.door.orders == [5]


def test_a_duress_pin_opens_as_usual_and_alarms_silently(at_door, site):
    with pytest.raises(PersonError, match="must differ"):
        people.set_pin(site, "007", "1234", True, "test")
    people.set_pin(site, "007", "4321", True, "test")
    at_door.edit(no_hand_until=date.max)
    assert at_door.entrance.present_typed("007", "4321") == at_door.entrance.present_typed(
        "007", "1234"
    )
    assert at_door.door.orders == [5, 5]
    (alarm,) = status(site).alarms
    assert (alarm.person, alarm.reason) == ("007", "duress")
    operations.acknowledge_alarms(site, alarm.seq, "test")
    assert operations.open_alarms(site) == []


def test_pins_are_stored_only_as_argon2(at_door, state):
    people.set_pin(at_door.site, "7", "8675309123", False, "test")
    at_door.pin("1", "8675309123")  # typed into the wrong field
    stored = b"".join(contents(state).values())
    assert b"$argon2id$" in stored
    assert b"8675309123" not in stored


@pytest.mark.parametrize("typed_id", ["007", "nobody"])
def test_wrong_pins_lock_out_any_id_alike_even_across_a_restart(at_door, state, clock, typed_id):
    at_door.edit(no_hand_until=date.max)
    for _ in range(4):
        at_door.pin("0000", typed_id)
    for expected in ("wrong_pin" if typed_id == "007" else "unknown_id", "locked_out"):
        at_door.site.close()
        clock.reboot(clock.time, synchronized=True)
        at_door = Visitor(open_site(state, clock, simulated_door()))
        assert at_door.pin("0000", typed_id) == expected
    with closing(at_door.site):
        assert at_door.pin("1234", typed_id) == "locked_out"
        assert at_door.hand(ALICE) == "007"
        clock.advance(seconds=301)
        assert at_door.pin("1234", "007") == "007"


def test_unknown_hands_pause_only_hands_and_only_briefly(at_door, site, clock):
    configure(site, lockout={"hand_failures": 3})
    at_door.edit(no_hand_until=date.max)
    assert [at_door.hand(None) for _ in range(5)] == ["no_hand"] * 5
    assert "locked_out" not in [at_door.hand(STRANGER) for _ in range(3)]
    clock.advance(seconds=14)
    assert [at_door.hand(ALICE), at_door.card("90-324"), at_door.pin("1234", "007")] == [
        "locked_out",
        "007",
        "007",
    ]
    clock.advance(seconds=1)
    assert at_door.hand(ALICE) == "007"


def test_groups_holidays_and_suspension_hold_at_once(at_door, site):
    set_hours(site, "Staff", ["mon-fri 08:00-18:00"])
    at_door.edit(group="staff")
    assert at_door.hand(ALICE) == "007"
    holidays.add_holiday(site, date(2027, 1, 4), "Inventory", "test")
    assert [at_door.hand(ALICE), at_door.hand(BOB)] == ["outside_hours", "7"]
    at_door.edit("7", suspended=True)
    assert at_door.hand(BOB) == "suspended"
    with pytest.raises(PalmgateError, match="still has 1"):
        groups.remove_group(site, "Staff", "test")


@pytest.mark.parametrize(("year", "synchronized"), [(1970, False), (2026, True), (2099, True)])
def test_after_a_power_cut_dates_go_by_the_last_trusted_time(
    at_door, site, clock, year, synchronized
):
    set_hours(site, "Staff", ["mon-sun 00:00-24:00"])
    at_door.edit(valid_from=date(2027, 1, 1), valid_until=date(2027, 12, 31))
    at_door.edit("7", valid_until=date(2026, 12, 31))
    clock.reboot(datetime(year, 6, 1, tzinfo=UTC), synchronized)
    assert [at_door.hand(ALICE), at_door.hand(BOB)] == ["007", "expired"]
    at_door.edit(group="Staff", valid_from=None, valid_until=None)
    assert at_door.hand(ALICE) == "clock_untrusted"
    assert not any(entry.clock_trusted for entry in log_records(site, LogFilter(event="denied")))
    operations.confirm_clock(site, "test")
    assert at_door.hand(ALICE) == "007"


def test_open_hours_wait_for_the_first_authorized_person_each_day(at_door, site, clock):
    configure(site, door={"open_hours": ["mon-fri 09:00-17:00"]})
    at_door.edit("7", suspended=True)
    for _ in range(2):
        at_door.door.orders.clear()
        at_door.hand(BOB)
        renew(site, site.door)
        assert at_door.door.orders == []
        at_door.hand(ALICE)
        renew(site, site.door)
        assert at_door.door.orders == [5, "standing", "standing"]
        clock.advance(days=1)
    renew(site, site.door)
    assert len(at_door.door.orders) == 3


def test_open_hours_do_not_resume_by_themselves_after_a_fault(at_door, site, monkeypatch):
    def fail(*_, **__):
        raise DeviceError("no answer")

    configure(site, door={"open_hours": ["mon 09:00-17:00"]})
    at_door.hand(ALICE)
    with monkeypatch.context() as patch, pytest.raises(DeviceError):
        patch.setattr(at_door.door, "unlock", fail)
        renew(site, site.door)
    renew(site, site.door)
    assert at_door.door.orders == [5, "standing"]


def test_lockdown_locks_at_once_and_refuses_every_way_in(at_door, site):
    configure(site, door={"open_hours": ["mon 09:00-17:00"]})
    at_door.edit(no_hand_until=date.max)
    at_door.hand(ALICE)
    operations.set_lockdown(site, True, "drill", "test")
    assert [at_door.hand(ALICE), at_door.pin("1234", "007"), at_door.card("90-324")] == [
        "lockdown",
        "lockdown",
        "need_hand",
    ]
    with pytest.raises(PalmgateError, match="lockdown"):
        operations.unlock(site, None, "", "test")
    operations.set_lockdown(site, False, "", "test")
    renew(site, site.door)
    assert at_door.door.orders == [5, "standing", "lock"]
    assert logged(site, "lockdown") == [(None, "started: drill"), (None, "ended")]


def test_the_log_says_granted_only_if_the_relay_fired(at_door, site, monkeypatch):
    def fail(*_):
        raise DeviceError("no answer")

    monkeypatch.setattr(at_door.door, "unlock", fail)
    assert at_door.hand(ALICE) == "fault: no answer"
    assert (logged(site, "granted"), logged(site, "denied")) == ([], [(None, "fault: no answer")])


@pytest.mark.parametrize("no_hand_until", [None, date.max])
@pytest.mark.parametrize(
    ("details", "reason"),
    [
        ({"valid_until": date(2027, 1, 3)}, "expired"),
        ({"suspended": True}, "suspended"),
        ({"group": "Nights"}, "outside_hours"),
    ],
)
def test_a_card_that_may_not_come_is_logged_with_the_real_reason(
    at_door, site, details, reason, no_hand_until
):
    set_hours(site, "Nights", ["mon-sun 22:00-06:00"])
    at_door.edit(no_hand_until=no_hand_until, **details)
    assert at_door.card("90-324") == at_door.card("unknown") == "need_hand"
    assert at_door.pin("1234", "007") == reason
    assert logged(site, "denied") == [("007", reason), (None, "unknown_card"), ("007", reason)]


def test_a_last_day_passes_while_the_clock_is_untrusted_and_that_is_a_fault(at_door, state, clock):
    at_door.edit(valid_until=date(2027, 1, 6))
    for expected in ("007", "007", "expired"):
        at_door.site.journal.record(clock=at_door.site.clock.save)
        at_door.site.close()
        clock.reboot(datetime(1970, 1, 1, tzinfo=UTC), synchronized=False)
        at_door = Visitor(open_site(state, clock, simulated_door()))
        clock.advance(days=1)
        assert at_door.hand(ALICE) == expected
    with closing(at_door.site) as site:
        assert "clock" in site.faults
        operations.confirm_clock(site, "test")
        at_door.entrance.tick()
        assert "clock" not in site.faults


def test_no_flood_of_alarms_hides_a_duress_alarm(site):
    flood = [site.journal.entry("alarm", "door", reason="held open")] * 2001
    duress = site.journal.entry("alarm", "door", people.get_person(site, "007"), "duress")
    site.journal.record(*flood, duress, *flood, duress)
    alarms = operations.open_alarms(site)
    assert [n for n, alarm in enumerate(alarms) if alarm.reason == "duress"] == [0, 2000]
    operations.acknowledge_alarms(site, alarms[-1].seq, "test")
    assert operations.open_alarms(site) == []


def test_a_new_pin_ends_the_pause_on_the_old(at_door, site):
    at_door.edit(no_hand_until=date.max)
    assert [at_door.pin("0000", "007") for _ in range(6)][-1] == "locked_out"
    people.set_pin(site, "007", "5678", False, "test")
    assert at_door.pin("5678", "007") == "007"


def test_after_an_upgrade_cards_work_at_once_and_hands_return_by_their_last_use(
    at_door, site, state, clock, monkeypatch
):
    at_door.edit(no_hand_until=date.max)
    clock.advance(days=1)
    at_door.hand(BOB)
    sql(state, "UPDATE hands SET model_version = 0")
    monkeypatch.setattr(rebuilding, "BATCH_S", 0)
    site.hands.load_current()
    assert [at_door.card("90-324"), at_door.hand(BOB)] == ["007", "updating"]
    rebuilding.rebuild_some(site)
    assert [at_door.hand(BOB), at_door.hand(ALICE)] == ["7", "updating"]
    assert [at_door.id("007"), at_door.hand(ALICE)] == ["need_hand", "007"]
    assert sql(state, "SELECT count(*) FROM hands WHERE model_version = 0") == [(0,)]


def test_open_hours_need_no_lock_and_once_they_have_lapsed_wait_for_a_person(at_door, site, clock):
    configure(site, door={"open_hours": ["mon 09:00-17:00"]})
    at_door.hand(ALICE)
    with (
        site.administering(),
        site.decision_lock,
        site.state.records(),
        ThreadPoolExecutor() as pool,
    ):
        pool.submit(renew, site, site.door).result(timeout=60)
    clock.advance(seconds=3)
    renew(site, site.door)
    assert at_door.door.orders == [5, "standing", "standing"]
    assert logged(site, "door") == [(None, "open hours ended")]


def test_the_door_goes_by_the_old_list_while_an_import_is_being_stored(at_door, site, monkeypatch):
    store, meanwhile = site.state.roster.store, []

    def store_and_visit(*people):
        store(*people)
        with ThreadPoolExecutor() as pool:
            meanwhile.append(pool.submit(at_door.hand, ALICE).result(timeout=60))

    import_file(site, b"id,name\n007,Alice\n7,Bob\n", "list", ImportOptions(), "test")
    monkeypatch.setattr(site.state.roster, "store", store_and_visit)
    import_file(site, b"id,name\n7,Bob\n", "list", ImportOptions(suspend_missing=True), "test")
    assert [*meanwhile, at_door.hand(ALICE)] == ["007", "suspended"]
    assert logged(site, "granted") == [("007", "hand")]


def test_housekeeping_acknowledges_no_alarm(site):
    keep_house(site)
    for count in (1, 2):
        site.journal.record(site.journal.entry("alarm", "door", reason="tamper"))
        keep_house(site)
        assert len(operations.open_alarms(site)) == count
