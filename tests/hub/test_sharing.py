from contextlib import closing
from datetime import UTC, date, datetime, timedelta

import cv2
import pytest

from hub.sites import Hub
from palmgate.access.details import Details
from palmgate.errors import PalmgateError
from palmgate.service.hands.recognizing import identify
from palmgate.service.hub import answering, clashes, commanding, doors
from palmgate.service.hub.clashes import Settlement
from palmgate.service.people import groups, passes, people, removal, staff, visits
from palmgate.service.protocol import messages
from palmgate.service.protocol.messages import GetChanges
from palmgate.service.site.log import check_log
from palmgate.service.site.panel import Panel
from palmgate.service.upkeep import operations
from palmgate.service.upkeep.configuring import change_settings
from palmgate.service.upkeep.retention import purge
from palmgate.service.upkeep.status import status
from palmgate.service.uplink.mirroring import apply_changes
from palmgate.settings import load_settings
from palmgate.store.holds import Held
from palmgate.store.sharing.hub_tables import Asker
from palmgate_hardware.clock import SystemClock
from support import (
    ALICE,
    BOB,
    CAROL,
    FakeClock,
    configure,
    contents,
    enroll_generated,
    frame,
    hand,
    open_site,
    palmgate,
    reading,
    set_hours,
    simulated_door,
    wait_until,
)


def who(door, seed):
    return door.entrance.present_hand(reading(frame(seed))).person


def by_another_camera(image):
    """Nearer, turned, with fewer pixels and another tone curve."""
    height, width = image.shape[:2]
    view = cv2.getRotationMatrix2D((width / 2, height / 2), 6, 1.05)
    moved = cv2.warpAffine(image, view, (width, height), borderMode=cv2.BORDER_REPLICATE)
    smaller = cv2.resize(moved, None, fx=0.8, fy=0.8, interpolation=cv2.INTER_AREA)
    return (255 * (smaller / 255) ** 1.25).astype(image.dtype)


def test_enroll_at_one_door_enter_at_another_and_remove_once(hub):
    front, back = hub.add_door("front"), hub.add_door("back")
    enroll_generated(front.site, "007", ALICE, "Alice Example")
    people.set_pin(front.site, "007", "2468", False, "test")
    people.edit_person(front.site, "007", Details(no_hand_until=date.max), "test")
    assert who(front, ALICE) == "007"
    hub.settle()
    assert back.entrance.present_hand(reading(by_another_camera(frame(ALICE)))).person == "007"
    assert who(back, BOB) is None
    assert back.entrance.present_typed("007", "2468").person == "007"
    with pytest.raises(PalmgateError, match="already enrolled as 007"):
        enroll_generated(back.site, "008", ALICE)
    hub.settle()
    assert [(each.door, each.name) for each in hub.log(event=["granted"])] == [
        ("front", "Alice Example"),
        ("back", "Alice Example"),
        ("back", "Alice Example"),
    ]
    assert hub.log(event=["enrolled"])[0].actor == "test@front"
    uuid = people.get_person(hub.site, "007").uuid
    back.site.state.snapshots.take("before")
    removal.remove_person(hub.site, "007", "test")
    hub.settle()
    assert who(front, ALICE) is who(back, ALICE) is None
    assert not any(
        b"Alice" in data or (file.suffix == ".key" and uuid in file.name)
        for file, data in contents(back.folder).items()
    )
    assert check_log(hub.site) == hub.log(event=["alarm"]) == []


def test_a_door_holds_only_whom_it_is_granted(hub):
    hub.put("1", card="1:1")
    hub.put("boss", card="1:9")
    staff.set_role(hub.site, "boss", "admin", "a password", "test")
    lab = hub.add_door("lab", everyone=False)
    assert (lab.ids(), lab.admits("1:1"), lab.admits("1:9")) == (["boss"], False, False)
    set_hours(hub.site, "Lab", [])
    hub.put("1", groups=["Lab"])
    set_hours(hub.site, "Lab", [], at=["lab"])
    hub.settle()
    assert lab.admits("1:1")
    groups.set_group(lab.site, "Lab", groups.GroupChange(without=["lab"]), "test")
    assert lab.ids() == ["boss"]
    doors.set_for_everyone(hub.site, "lab", True, "test")
    hub.settle()
    assert lab.admits("1:1")
    with pytest.raises(PalmgateError, match="at the hub"):
        staff.set_role(lab.site, "1", "admin", "a password", "test")


def test_a_door_that_was_off_learns_before_it_decides_and_the_hub_knows_meanwhile(hub):
    for number in "123":
        hub.put(number, card=f"1:{number}")
    door = hub.add_door("front")
    door.stop()
    removal.remove_person(hub.site, "1", "test")
    hub.put("2", card=None)
    hub.put("3", card="1:2", valid_until="2020-01-01")
    assert (hub.door("front").pending, hub.door("front").unconfirmed) == (3, ["1"])
    door.start()
    assert [door.admits(f"1:{number}") for number in "123"] == [False] * 3
    hub.settle()
    assert hub.door("front").unconfirmed == []


def test_without_its_hub_a_door_decides_logs_withdraws_and_in_the_end_closes(hub, clock):
    groups.set_group(hub.site, "Keyholders", groups.GroupChange(hours=[], offline=True), "test")
    hub.put("1", card="1:1")
    hub.put("2", card="1:2", groups=["Keyholders"])
    hub.put("3", card="1:3")
    door = hub.add_door("front", clock=clock)
    hub.stop()
    wait_until(lambda: door.site.link.carrier is None)
    with pytest.raises(PalmgateError, match="cannot be reached, and changes"):
        people.add_person(door.site, "4", Details(), "test")
    with pytest.raises(PalmgateError, match="this door refuses them now"):
        removal.remove_person(door.site, "3", "test")
    assert [door.admits(f"1:{number}") for number in "123"] == [True, True, False]
    clock.advance(days=8)
    door.restart()
    assert [door.admits(f"1:{number}") for number in "123"] == [False, True, False]
    hub.start()
    hub.settle()
    assert (hub.ids(), door.admits("1:1")) == (["1", "2"], True)
    hub.settle()
    assert [(e.at, e.event, e.reason) for e in hub.log(door="front")] == [
        (e.at, e.event, e.reason) for e in door.log()
    ]


def test_orders_and_lockdown_for_one_door_or_all(hub):
    hub.put("1", card="1:1")
    front, back = hub.add_door("front"), hub.add_door("back")
    commanding.unlock(hub.site, "front", 3, None, "", "test")
    commanding.lock(hub.site, "*", "", "test")
    assert (front.site.door.relay.orders, back.site.door.relay.orders) == ([3, "lock"], ["lock"])
    back.stop()
    commanding.set_lockdown(hub.site, None, True, "drill", "test")
    wait_until(lambda: hub.door("front").in_lockdown)
    back.start()
    assert not (front.admits("1:1") or back.admits("1:1"))
    with pytest.raises(PalmgateError, match="end it there"):
        operations.set_lockdown(front.site, False, "", "test")
    with pytest.raises(PalmgateError, match="front: the door is in lockdown"):
        commanding.unlock(hub.site, "front", None, None, "", "test")
    commanding.set_lockdown(hub.site, "front", False, "", "test")
    wait_until(lambda: not front.site.in_lockdown)
    assert (front.admits("1:1"), back.admits("1:1")) == (True, False)


def test_passback_and_who_is_inside_span_doors_and_fail_open(hub):
    hub.put("1", name="Ada", card="1:1")
    front, side, way_out = (hub.add_door(name) for name in ("front", "side", "exit"))
    configure(way_out.site, door={"way": "out"})
    for door in (front, side):
        configure(door.site, passback={"in_before_out": True})
    wait_until(lambda: side.site.knows_passages)
    uuid = people.get_person(hub.site, "1").uuid
    assert front.admits("1:1")
    wait_until(lambda: side.site.door.passages.latest(uuid))
    assert not side.admits("1:1")
    assert [(each.name, each.door_in) for each in visits.inside(hub.site, None)] == [
        ("Ada", "front")
    ]
    assert way_out.admits("1:1")
    wait_until(lambda: side.site.door.passages.latest(uuid).way == "out")
    assert (visits.inside(hub.site, None), side.admits("1:1"), side.admits("1:1")) == (
        [],
        True,
        False,
    )
    way_out.site.clock.system = FakeClock()  # which is days away from the hub's
    wait_until(lambda: "passback" in status(side.site).warnings)
    assert side.admits("1:1")
    assert "its clock and the hub's are over a minute apart" in hub.door("exit").warnings
    way_out.site.clock.system = SystemClock()
    wait_until(lambda: "passback" not in status(side.site).warnings)
    assert not side.admits("1:1")
    hub.stop()
    wait_until(lambda: "passback" in status(side.site).warnings)
    assert side.admits("1:1")


def test_a_kiosk_joins_a_kiosk_that_became_a_hub_and_clashes_wait_for_an_admin(state, tmp_path):
    with closing(open_site(tmp_path / "other")) as site:
        set_hours(site, "Day", ["mon-sun 00:00-24:00"])
        enroll_generated(site, "7", CAROL, "Carol")
        enroll_generated(site, "a", ALICE, "Alice again")
        people.add_person(site, "d", Details(group="Day", no_hand_until=date.max), "test")
        people.set_pin(site, "d", "1357", False, "test")
        pin = passes.issue_pass(
            site, passes.WantedPass(name="Vi", valid_until=datetime.now(UTC) + timedelta(2)), "test"
        ).pin
    with closing(Hub(state)) as hub:
        front, back = (
            hub.add_door("front"),
            hub.add_door("back", everyone=False, folder=tmp_path / "other"),
        )
        back.site.clock.confirm()
        assert [(c.id, c.kind, c.other_id) for c in clashes.list_clashes(hub.site)] == [
            ("7@back", "id", "7"),
            ("a", "hand", "007"),
        ]
        assert [who(back, seed) for seed in (CAROL, ALICE, BOB)] == ["7@back", None, None]
        hub.settle()
        assert who(front, ALICE) == "007"
        assert back.entrance.present_typed(None, pin).name == "Vi"
        with pytest.raises(PalmgateError, match="two IDs"):
            clashes.settle(hub.site, "a", Settlement.KEEP, None, "test")
        clashes.settle(hub.site, "a", Settlement.MERGE, None, "test")
        clashes.settle(hub.site, "7@back", Settlement.KEEP, "8", "test")
        hub.settle()
        assert [who(back, seed) for seed in (CAROL, ALICE, BOB)] == ["8", "007", None]
        assert [who(front, seed) for seed in (CAROL, ALICE, BOB)] == [None, "007", "7"]
        hub.put("d", groups=["Everyone"])
        hub.settle()
        assert front.entrance.present_typed("d", "1357").person == "d"
        assert clashes.list_clashes(hub.site) == hub.log(event=["alarm"]) == []


def test_people_enrolled_at_both_kiosks_keep_coming_in_until_they_are_merged(state, tmp_path):
    with closing(open_site(tmp_path / "other")) as site:
        enroll_generated(site, "007", ALICE)
        enroll_generated(site, "b", BOB)
        people.edit_person(site, "b", Details(suspended=True), "test")
    with closing(Hub(state)) as hub:
        door = hub.add_door("back", folder=tmp_path / "other")
        assert (who(door, ALICE), who(door, BOB)) == ("007", None)
        found = clashes.list_clashes(hub.site)
        assert ("7", "withdrawn") in [(each.id, each.kind) for each in found]
        assert clashes.with_same_id_and_hand(found) == ["007@back"]
        assert identify(hub.site, hand(ALICE)).person == "007"
        hub.stop()
        merged = palmgate("--state", state, "hub", "merge-same").stdout
        assert merged == "Merged 007@back.\nPeople merged: 1.\n"
        hub.start()
        assert identify(hub.site, hand(BOB)).person == "7"
        removal.remove_person(hub.site, "7", "test")
        clashes.settle(hub.site, "b", Settlement.KEEP, None, "test")
        hub.put("b", suspended=False)
        hub.settle()
        assert identify(hub.site, hand(BOB)).person == "b"
        assert (who(door, ALICE), who(door, BOB)) == ("007", "b")


def test_doors_take_the_time_zone_that_was_chosen_at_the_hub(hub, clock):
    set_hours(hub.site, "Evening", ["mon-sun 20:00-22:00"])
    hub.put("1", card="1:1", groups=["Evening"])
    door = hub.add_door("front", clock=clock)  # at noon in UTC
    configure(door.site, site={"time_zone": "America/Adak"})
    wait_until(lambda: "time zone" in status(door.site).warnings)
    assert not door.admits("1:1")
    configure(hub.site, site={"time_zone": "Asia/Tokyo"})
    wait_until(lambda: "time zone" not in status(door.site).warnings)
    assert door.admits("1:1")
    assert load_settings(door.site.settings_file).site.time_zone.key == "Asia/Tokyo"
    with pytest.raises(PalmgateError, match="chosen at the hub"):
        change_settings(door.site, {"site.time_zone": "UTC"}, "test")


def test_unused_hands_are_purged_by_their_last_use_at_any_door(state, clock):
    with closing(Hub(state, clock, privacy={"purge_unused_days": 30})) as hub:
        purge(hub.site)
        door = hub.add_door("front", clock=clock)
        configure(door.site, privacy={"purge_unused_days": 1})
        clock.advance(days=29)
        hub.stop()
        wait_until(lambda: door.site.link.carrier is None)
        door.site.link.membership.offline_days = 365
        assert who(door, ALICE) == "007"
        purge(door.site)
        assert door.site.state.hand_list.count() == 2
        door.stop()
        clock.advance(days=2)
        hub.start()
        purge(hub.site)
        assert hub.site.state.hand_list.count() == 2  # since the door has yet to tell
        door.start()
        wait_until(lambda: hub.site.hub.has_every_log)
        purge(hub.site)
        hub.settle()
        assert (who(door, ALICE), who(door, BOB)) == ("007", None)


def test_the_hub_knows_which_doors_do_not_drive_their_lock(hub):
    front, trial, reader = (hub.add_door(name) for name in ("front", "trial", "reader"))
    trial.site.door.is_trial, reader.site.door.panel = True, Panel(26)
    wait_until(lambda: hub.door("trial").is_trial and hub.door("reader").has_panel)
    commanding.unlock(hub.site, "*", 3, None, "", "test")
    assert [each.site.door.relay.orders for each in (front, trial, reader)] == [[3], [], []]
    with pytest.raises(PalmgateError, match="reader: the panel drives"):
        commanding.unlock(hub.site, "reader", 3, None, "", "test")


def test_what_the_hubs_disk_has_not_taken_is_confirmed_only_by_the_door(hub):
    uuid = hub.put("1", card="1:1").uuid
    front, back = hub.add_door("front"), hub.add_door("back")
    back.stop()
    hub.site.state.holds.place(Held.REMOVAL, uuid)
    wait_until(lambda: not hub.door("front").unconfirmed)
    assert not front.admits("1:1")
    assert (hub.door("back").pending, hub.door("back").unconfirmed) == (1, ["1"])


def test_a_returning_door_refuses_the_removed_from_the_first_page_on(hub, monkeypatch):
    for number in "123":
        hub.put(number, card=f"1:{number}")
    door = hub.add_door("front")
    door.stop()
    hub.put("1", name="Ada")
    hub.put("2", suspended=True)
    removal.remove_person(hub.site, "3", "test")
    hub.restart()  # so that NATS has no notice of it
    monkeypatch.setattr(answering, "PAGE_LENGTH", 1)
    door.open(simulated_door())
    membership = door.site.link.membership
    asker, asked = Asker("front", code=membership.code), GetChanges(after=membership.cursor)
    apply_changes(door.site, door.site.link, answering.changes(hub.site, asker, asked))
    found = [door.site.state.entrants.find("id", number) for number in "123"]
    assert [bool(each.suspensions) for each in found] == [False, True, True]


def test_a_door_that_hears_the_hub_but_cannot_follow_it_is_out_of_touch_too(
    hub, clock, monkeypatch
):
    hub.put("1", card="1:1")
    door = hub.add_door("front", clock=clock)
    monkeypatch.setattr(messages, "PROTOCOL", messages.PROTOCOL + 2)  # as the hub's
    hub.put("2")
    wait_until(lambda: "too many releases apart" in door.site.faults.get("hub", ""))
    assert door.admits("1:1")
    clock.advance(days=8)
    wait_until(
        lambda: hub.site.hub.contacts[door.site.link.membership.code].report.time == clock.time
    )
    assert not door.admits("1:1")
    wait_until(lambda: hub.log(event=["denied"], door="front"))
