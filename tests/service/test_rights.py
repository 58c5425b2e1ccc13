import io
import json
import sqlite3
import zipfile
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from palmgate.access.details import Details
from palmgate.errors import PalmgateError, StaleError, UnconfirmedError
from palmgate.service.hands.enrollment import Enrollee, enroll
from palmgate.service.kiosk.card_reader import CardReader
from palmgate.service.kiosk.entrance import Entrance
from palmgate.service.kiosk.open_hours import renew
from palmgate.service.people import groups, passes, people, privacy, removal, visits
from palmgate.service.site.door import CardCatcher
from palmgate.service.site.log import LogFilter, log_records
from palmgate.service.upkeep import operations, retention
from palmgate.service.upkeep.configuring import change_settings
from palmgate.service.upkeep.restoring import restore_backup
from palmgate.service.upkeep.status import status
from palmgate.store.roster import Search
from palmgate.vision.side import Side
from support import (
    ALICE,
    CAROL,
    back_up,
    configure,
    enroll_generated,
    frame,
    logged,
    open_site,
    placements,
    reading,
    set_hours,
    simulated_door,
    sql,
    store_card,
)


def edit(site, person_id="007", **details):
    return people.put_person(site, person_id, Details(**details), "test")


@pytest.fixture
def entrance(site):
    edit(site, card="1:7", no_hand_until=date.max)
    return Entrance(site)


def card(entrance, number="1:7"):
    """What became of it, by the log."""
    entrance.present_card(number)
    entrance.cancel()
    last = [*log_records(entrance.site, LogFilter(event=["granted", "denied", "trial"]))][-1]
    return last.reason if last.event == "denied" else last.event


def test_any_one_group_is_enough_and_a_group_can_grant_nothing(site, entrance, clock):
    set_hours(site, "Mornings", ["mon 06:00-09:00"])
    set_hours(site, "Noons", ["mon 12:00-13:00"], at=["main"])
    groups.set_group(site, "Lapsed", groups.GroupChange(doors={}), "test")
    outcomes = []
    for names in (["Lapsed"], ["Lapsed", "mornings"], ["Lapsed", "Mornings", "Noons"]):
        edit(site, groups=names)
        outcomes.append(card(entrance))
    assert outcomes == ["not_this_door", "outside_hours", "granted"]
    assert edit(site, remove_groups=["noons"]).groups == ["Lapsed", "Mornings"]
    with pytest.raises(PalmgateError, match="no door 'lab'"):
        set_hours(site, "Noons", [], at=["lab"])


@pytest.mark.parametrize("emptied", [{"remove_groups": ["day"]}, {"groups": []}, {"group": None}])
def test_no_group_means_no_entry_also_after_a_suspension(site, entrance, emptied):
    set_hours(site, "Day", [])
    edit(site, groups=["Day"])
    assert card(entrance) == "granted"
    assert edit(site, **emptied, suspended=True).groups == []
    assert logged(site, "changed")[-1] == ("007", "in no group, so no door opens; suspended")
    edit(site, suspended=False)
    assert card(entrance) == "not_this_door"


def test_a_move_to_another_group_keeps_the_memberships_dates(site):
    for name in ("Day", "Night"):
        set_hours(site, name, [])
    edit(site, group="Day", groups_until=date(2027, 2, 1))
    people.edit_people(site, ["007", "7"], Details(move_groups={"day": "Night"}), "test")
    held = [(m.group, m.valid_until) for each in people.list_people(site) for m in each.memberships]
    assert held == [("Night", date(2027, 2, 1)), ("Everyone", None)]


def test_revoking_a_door_never_leaves_it_open_through_every_door(site):
    set_hours(site, "Day", [], at=["*"])
    set_hours(site, "Day", ["mon 06:00-09:00"], at=["main"])
    with pytest.raises(PalmgateError, match="would keep main"):
        groups.set_group(site, "Day", groups.GroupChange(without=["main"]), "test")
    both = groups.GroupChange(without=["main", "*"])
    assert groups.set_group(site, "Day", both, "test").doors == {}


def test_a_page_left_open_cannot_undo_anothers_change(site):
    set_hours(site, "Day", ["mon 06:00-09:00"], expected=None)
    with pytest.raises(StaleError):
        set_hours(site, "Day", [], expected={"*": ["tue 06:00-09:00"]})


def test_validity_runs_to_the_minute_on_the_sites_clock(site, entrance, clock):
    configure(site, site={"time_zone": "Europe/Berlin"})
    edit(site, valid_from="2027-01-04T13:01", valid_until="2027-01-04T12:03:00Z")
    outcomes = []
    for _ in range(4):
        state = people.get_person(site, "007").state
        assert "007" in [
            each.id for each in people.search_people(site, Search(state=state), 0, 9).people
        ]
        outcomes.append(card(entrance))
        clock.advance(minutes=1)
    assert outcomes == ["not_yet_valid", "granted", "granted", "expired"]


def test_the_hour_that_comes_twice_revives_nobody(site, entrance, clock):
    configure(site, site={"time_zone": "Europe/Berlin"})
    edit(site, valid_until="2027-10-31T02:30")
    clock.advance(
        seconds=(datetime.fromisoformat("2027-10-31T01:10Z") - clock.time).total_seconds()
    )
    assert card(entrance) == "expired"


def test_a_pass_needs_no_id_and_is_erased_after_it_ends(site, entrance, clock):
    issued = passes.issue_pass(
        site, passes.WantedPass(name="Vi Sitor", valid_until="2027-01-04T14:00"), "test"
    )
    assert entrance.present_typed(None, issued.pin).name == "Vi Sitor"
    assert entrance.present_typed(issued.pin, None).name == "Vi Sitor"
    clock.advance(hours=2)
    assert entrance.present_typed(None, issued.pin).reason == "expired"
    for days, kept in ((6, True), (1, False)):
        clock.advance(days=days)
        retention.purge(site)
        assert bool(people.search_people(site, Search("sitor"), 0, 9).total) is kept
    assert "Vi Sitor" not in repr(list(log_records(site, LogFilter())))


def test_a_card_is_lent_again_once_its_pass_has_ended(site, entrance, clock):
    def lend(name, number, until):
        passes.issue_pass(
            site, passes.WantedPass(name=name, valid_until=until, card=number), "test"
        )

    lend("First", "1:99", "2027-01-04T13:00")
    with pytest.raises(PalmgateError, match="belongs to visitor"):
        lend("Second", "1:99", "2027-01-04")
    edit(site, valid_until="2027-01-04T13:00")
    clock.advance(hours=1)
    with pytest.raises(PalmgateError, match="belongs to 007"):
        lend("Second", "1:7", "2027-01-04")
    lend("Second", "1:99", "2027-01-04")
    assert entrance.present_card("1:99").name == "Second"


def test_a_wrong_clock_erases_no_pass_and_guesses_are_paused(site, entrance, clock):
    pin = passes.issue_pass(
        site, passes.WantedPass(name="Vi", valid_until="2027-01-05"), "test"
    ).pin
    for guess in range(5):
        entrance.present_typed(None, f"{guess:012}")
        entrance.present_typed(f"{guess:012}", None)
    assert entrance.present_typed(None, pin).reason == "locked_out"
    assert entrance.present_typed(pin, None).outcome == "need_hand"
    clock.time += timedelta(days=400)
    site.clock.confirm()
    retention.purge(site)
    assert people.search_people(site, Search(visitors=True), 0, 9).total == 1


def test_the_door_is_held_open_until_a_time_whatever_the_clock_does(site, clock):
    operations.unlock_until(site, clock.time + timedelta(seconds=3), "delivery", "test")
    clock.time -= timedelta(hours=1)
    for _ in range(5):
        clock.advance(seconds=1)
        renew(site, site.door)
    assert site.door.relay.orders == ["standing"] * 3
    assert logged(site, "door") == [(None, "no longer held open")]


def test_lock_ends_open_hours_until_their_next_day_also_after_a_restart(site, entrance, clock):
    configure(site, door={"open_hours": ["mon-fri 08:00-18:00"]})
    card(entrance)
    operations.lock(site, "", "test")
    site.door.ended_windows = []
    card(Entrance(site))
    clock.advance(days=1)
    card(entrance)
    assert site.door.relay.orders == [5, "standing", "lock", 5, 5, "standing"]


def test_passback_by_time_and_its_reset(site, entrance, clock):
    configure(site, passback={"minutes": 10})
    assert [card(entrance), card(entrance)] == ["granted", "passback"]
    clock.advance(minutes=10)
    assert [card(entrance), card(entrance)] == ["granted", "passback"]
    visits.reset_passback(site, "007", "test")
    assert card(entrance) == "granted"
    assert site.door.relay.orders == [5, 5, 5]


def test_in_before_out_and_who_is_inside(site, entrance, clock):
    configure(site, passback={"in_before_out": True}, cards={"way": "out"})
    assert entrance.present_hand(reading(frame(ALICE))).outcome == "accept"
    came = clock.time
    clock.advance(hours=2)
    site.door.passages = type(site.door.passages)()  # as after a restart
    site.load_passages()
    assert entrance.present_hand(reading(frame(ALICE))).reason == "passback"
    assert [(each.name, each.start) for each in visits.inside(site, None)] == [("Alice", came)]
    edit(site, valid_until="2027-01-03", no_hand_until=None)
    assert card(entrance) == "granted"
    assert visits.inside(site, None) == []
    assert len(visits.inside(site, datetime.fromisoformat("2027-01-04 13:00"))) == 1
    (visit,) = visits.all_visits(lambda day: visits.next_visits(site, day, None), None)
    assert (visit.id, visit.start, visit.end) == ("007", came, clock.time)
    edit(site, valid_until=None)
    assert entrance.present_hand(reading(frame(ALICE))).outcome == "accept"


@pytest.mark.parametrize("page_length", [1, 3, 100])
def test_each_visit_is_exported_once_however_the_days_are_paged(
    site, entrance, clock, monkeypatch, page_length
):
    monkeypatch.setattr(visits, "PAGE_LENGTH", page_length)
    configure(site, cards={"way": "out"})
    stays = []
    for _ in range(5):  # some of these pass midnight
        came = clock.time
        entrance.present_hand(reading(frame(ALICE)))
        clock.advance(hours=9)
        card(entrance)
        stays.append((came, clock.time))
        clock.advance(hours=8)
    found = visits.all_visits(lambda day: visits.next_visits(site, day, None), None)
    assert [(visit.start, visit.end) for visit in found] == stays
    day = stays[1][0].date()
    found = visits.all_visits(lambda since: visits.next_visits(site, since, day), day)
    assert [visit.start for visit in found] == [came for came, _ in stays if came.date() == day]


@pytest.mark.parametrize("few", [0, 500], ids=["by a scan", "by the index"])
def test_the_log_is_searched_by_name(site, monkeypatch, few):
    monkeypatch.setattr("palmgate.store.log_entries.FEW_PEOPLE", few)

    def found(**wanted):
        return {each.person for each in log_records(site, LogFilter(**wanted))}

    assert found(name="ALI") == found(name="ali", person="007") == {"007"}
    assert found(name="ali", person="7") == found(name="ali bob") == set()


def test_in_before_out_without_a_way_out_shuts_nobody_out(site, entrance):
    with pytest.raises(PalmgateError, match="way out"):
        change_settings(site, {"passback.in_before_out": True}, "test")
    configure(site, passback={"in_before_out": True})
    assert [card(entrance), card(entrance)] == ["granted", "granted"]


def test_the_keypad_at_the_way_out_does_not_disturb_whoever_is_coming_in(site, entrance):
    configure(site, door={"mode": "hand_then_pin"}, cards={"way": "out"})
    for person_id, pin in (("007", "1234"), ("7", "5678")):
        people.set_pin(site, person_id, pin, False, "test")
    assert entrance.present_hand(reading(frame(ALICE))).outcome == "need_pin"
    frames = [f"{'0123456789*#'.index(key):04b}" for key in "7#7*5678#"]
    CardReader(entrance, SimpleNamespace(frames=lambda _: frames), CardCatcher()).listen()
    entrance.present_typed(None, "1234")
    passed = log_records(site, LogFilter(event=["granted"]))
    assert [(each.person, each.way) for each in passed] == [("7", "out"), ("007", "in")]


def test_a_trial_logs_and_never_unlocks(site, entrance):
    site.door.is_trial = True
    assert card(entrance) == "trial"
    with pytest.raises(PalmgateError, match="trial"):
        operations.unlock(site, None, "", "test")
    assert site.door.relay.orders == []


def test_entries_follow_the_person_and_not_the_id(site, entrance):
    def entered(**wanted):
        found = log_records(site, LogFilter(event=["granted"], **wanted))
        return [(each.person, each.name, each.words) for each in found]

    card(entrance)
    people.rename_person(site, "007", "A-1", "test")
    edit(site, "007", name="Another")
    assert (
        entered(person="A-1") == entered(name="ALIC", door="main") == [("A-1", "Alice", "by card")]
    )
    assert entered(person="007") == entered(door="lab") == []
    assert entrance.present_hand(reading(frame(ALICE))).person == "A-1"
    removal.remove_person(site, "A-1", "test")
    assert {name for _, name, _ in entered(person="A-1")} == {None}


@pytest.mark.parametrize(
    ("first", "last", "count"),
    [("12:00", "12:00", 1), ("12:01", None, 0), ("22:00", "12:30", 1), ("22:00", "06:00", 0)],
)
def test_the_log_filters_by_time_of_day(site, entrance, first, last, count):
    card(entrance)
    first, last = (
        each and datetime.fromisoformat(f"2027-01-01 {each}").time() for each in (first, last)
    )
    assert (
        len(list(log_records(site, LogFilter(event=["granted"], from_time=first, to_time=last))))
        == count
    )


def test_search_and_the_door_forgive_spelling(site, entrance):
    for person_id, name in (("Ab1", "Łukasz Iş\u0131k"), ("x", "Pat O\u2019Brien"), ("X", "Ξένια")):
        edit(site, person_id, name=name, no_hand_until=date.max)
        people.set_pin(site, person_id, "1234", False, "test")
    for text, found in (("lukasz isik", "Ab1"), ("obrien", "x"), ("xenia", "X")):
        assert [each.id for each in people.search_people(site, Search(text), 0, 9).people] == [
            found
        ]
    assert [entrance.present_typed(each, "1234").person for each in ("aB1", "x", "X")] == [
        "Ab1",
        "x",
        "X",
    ]


def test_an_erased_hand_stays_erased_and_the_person_stays(state, tmp_path):
    with closing(open_site(state, door=simulated_door())) as site:
        other = enroll_generated(site, "007", CAROL, left_hand=True)
        snapshot, backup = site.state.snapshots.take("before"), back_up(site, tmp_path / "b")
        removal.erase_hands(site, "007", Side(other.side), "test")
        outcomes = [
            Entrance(site).present_hand(reading(each)).outcome
            for each in (frame(CAROL, left_hand=True), frame(ALICE))
        ]
        assert outcomes == ["reject", "accept"]
        uuid = (
            removal.erase_hands(site, "007", None, "test") and people.get_person(site, "007").uuid
        )
        assert not (state / "keys" / f"{uuid}.key").exists()
        with closing(sqlite3.connect(snapshot)) as copy:
            assert (
                copy.execute("SELECT * FROM hands WHERE person_uuid = ?", [uuid]).fetchall() == []
            )
    restore_backup(state, backup, "passphrase", "test")
    with closing(open_site(state)) as site:
        assert people.get_person(site, "007").hands == []


def test_a_restore_brings_back_no_earlier_enrollment_of_an_erased_hand(state, clock, tmp_path):
    clock.time = datetime.now(UTC) + timedelta(days=1)  # after Alice's first enrollment
    with closing(open_site(state, clock)) as site:
        before = back_up(site, tmp_path / "before")
        side = enroll_generated(site, "007", ALICE).side
        removal.erase_hands(site, "007", None, "test")
        clock.advance(days=1)
        enroll_generated(site, "007", ALICE)
        after = back_up(site, tmp_path / "after")
    for backup, hands in ((before, []), (after, [side])):
        restore_backup(state, backup, "passphrase", "test")
        with closing(open_site(state)) as site:
            assert people.get_person(site, "007").hands == hands


def test_a_restore_does_not_let_a_list_lift_an_admins_suspension(state, tmp_path):
    sql(state, """UPDATE people SET suspensions = '["import"]' WHERE id = '7'""")
    with closing(open_site(state)) as site:
        backup = back_up(site, tmp_path / "b")
        edit(site, "7", suspended=True)
    restore_backup(state, backup, "passphrase", "test")
    assert sql(state, "SELECT suspensions FROM people WHERE id = '7'") == [('["admin","import"]',)]


def test_an_id_that_no_list_has_is_asked_about_and_a_guardian_is_recorded(state):
    sql(state, "UPDATE people SET source = 'list'")
    with closing(open_site(state)) as site:
        with pytest.raises(UnconfirmedError, match="no member list"):
            enroll_generated(site, "070", CAROL)
        enroll(
            site,
            Enrollee("070", "I agree.", guardian="Pat Example", is_unlisted=True),
            placements(CAROL),
            "test",
        )
        assert people.get_person(site, "070").guardian == "Pat Example"
        assert logged(site, "consent")[-1] == ("070", "by a guardian: I agree.")


def test_a_stored_card_that_no_reader_sends_is_listed(state):
    with closing(open_site(state)) as site:
        store_card(site, "7", "1:65536")
        store_card(site, "007", "35/1:65536")
        assert status(site).warnings["odd cards"].endswith("sends: 7")


@pytest.mark.parametrize("left_hand", [False, True])
def test_an_export_shows_the_hand_as_the_camera_saw_it(site, left_hand):
    side = enroll_generated(site, "3", CAROL, left_hand=left_hand).side
    with zipfile.ZipFile(io.BytesIO(privacy.export_person(site, "3", "test"))) as files:
        to_frame = np.array(json.loads(files.read(f"{side}-hand/0/pose.json"))["to_frame"])
        image = cv2.imdecode(np.frombuffer(files.read(f"{side}-hand/0/image.png"), np.uint8), 0)
    assert np.linalg.det(to_frame[:2, :2]) > 0  # no mirror
    seen = cv2.warpAffine(
        frame(CAROL, 0, left_hand=left_hand)[..., 1],
        to_frame[:2],
        image.shape[::-1],
        flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR,
    )
    assert np.corrcoef(seen[image > 0], image[image > 0])[0, 1] > 0.9


def test_a_reset_works_also_after_the_clock_was_set_back(site, entrance, clock):
    configure(site, passback={"minutes": 60})
    card(entrance)
    clock.time -= timedelta(minutes=30)
    site.clock.confirm()
    visits.reset_passback(site, "007", "test")
    clock.advance(minutes=31)
    assert [card(entrance), card(entrance)] == ["granted", "passback"]
