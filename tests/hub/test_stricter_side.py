"""Joins, merges and restores: the stricter side holds until an admin decides, and none loses."""

from contextlib import closing
from datetime import UTC, date, datetime, timedelta

import pytest

from palmgate.access.details import Details
from palmgate.errors import UnconfirmedError
from palmgate.service.hub import clashes, commanding, doors
from palmgate.service.hub.identity import make_hub
from palmgate.service.people import passes, people, removal
from palmgate.service.people.importing import ImportOptions, import_file
from palmgate.service.upkeep.giving_back import Wishes
from palmgate.service.upkeep.restoring import restore_backup
from support import back_up, open_site, set_hours, wait_until

PAST = date(2020, 1, 1)
WAYS_OUT = {
    "suspended": lambda site: people.edit_person(site, "1", Details(suspended=True), "test"),
    "expired": lambda site: people.edit_person(site, "1", Details(valid_until=PAST), "test"),
    "removed": lambda site: removal.remove_person(site, "1", "test"),
}


def add(site, card, person_id="1", **details):
    details = Details(**{"name": "Ada", "card": card, "no_hand_until": date.max} | details)
    people.add_person(site, person_id, details, "test")


def nightly(site, rows, source="gym", **options):
    options = ImportOptions(source=source, suspend_missing=True, **options)
    return import_file(site, f"id,name,card\n{rows}".encode(), "list.csv", options, "test").result


@pytest.fixture
def lone(tmp_path):
    with closing(open_site(tmp_path / "side")) as site:
        yield site


def join(hub, lone, **options):
    lone.close()
    return hub.add_door("side", folder=lone.state.folder, **options)


def admitted(hub, door, *cards):
    hub.settle()
    return [card for card in cards if door.admits(card)]


@pytest.mark.parametrize("at_the_hub", [True, False])
@pytest.mark.parametrize("how", WAYS_OUT)
def test_whom_one_side_has_shut_out_stays_out_through_a_join_and_a_merge(
    hub, lone, how, at_the_hub
):
    add(hub.site, "1:1")
    add(lone, "1:2")
    add(hub.site, "1:3", "3", name="Cy")
    WAYS_OUT[how](hub.site if at_the_hub else lone)
    side = join(hub, lone)
    assert admitted(hub, side, "1:1", "1:2", "1:3") == ["1:3"]
    if how == "removed":
        clashes.settle(hub.site, "1", clashes.Settlement.KEEP, None, "test")
        assert admitted(hub, side, "1:1", "1:2") == ["1:2" if at_the_hub else "1:1"]
    else:
        clashes.settle(hub.site, "1@side", clashes.Settlement.MERGE, None, "test")
        assert (admitted(hub, side, "1:1", "1:2"), clashes.list_clashes(hub.site)) == ([], [])
        people.edit_person(hub.site, "1", Details(suspended=False, valid_until=None), "test")
        assert admitted(hub, side, "1:1", "1:2") == ["1:1", "1:2"]


def test_someone_else_with_the_same_id_is_not_shut_out(hub, lone):
    add(hub.site, "1:1")
    add(lone, "1:2", name="Bo")
    WAYS_OUT["removed"](lone)
    assert admitted(hub, join(hub, lone), "1:1") == ["1:1"]


def test_a_merge_loses_nothing_and_widens_nothing(hub, lone):
    front, last_day = hub.add_door("front"), datetime.now(UTC).date() + timedelta(30)
    add(hub.site, "1:1", no_hand_until=None, valid_until=last_day)
    add(lone, "1:2", pin="1234")
    side = join(hub, lone, everyone=False)
    clashes.settle(hub.site, "1@side", clashes.Settlement.MERGE, None, "test")
    merged = people.get_person(hub.site, "1")
    assert [(each.group, each.valid_until) for each in merged.memberships] == [
        ("Everyone", last_day),
        ("side", None),
    ]
    assert (merged.cards, merged.has_pin) == (["1:1", "1:2"], True)
    assert admitted(hub, side, "1:1", "1:2") == admitted(hub, front, "1:1", "1:2") == ["1:2"]


def test_a_list_goes_on_at_the_hub_as_it_did_at_its_door(hub, lone):
    add(hub.site, "9:9", "4", name="Another")
    rows = "1,Ada,1:1\n2,Bo,1:2\n4,Di,1:4\n"
    nightly(lone, rows + "3,Cy,1:3\n")
    removal.remove_person(lone, "1", "test")
    people.edit_person(lone, "2", Details(card=None), "test")
    join(hub, lone)
    result = nightly(hub.site, rows)
    assert (result.added, result.suspended, result.adopted) == ([], ["3"], [])
    assert [(each.id, each.field) for each in result.held_back] == [("1", "person"), ("2", "card")]
    assert people.get_person(hub.site, "4").cards == ["9:9"]


@pytest.mark.parametrize("lost_at_the_hub", [True, False])
def test_a_card_that_one_side_has_withdrawn_does_not_open_by_the_others_record(
    hub, lone, lost_at_the_hub
):
    for site in (hub.site, lone):
        add(site, "1:1")
    people.edit_person(hub.site if lost_at_the_hub else lone, "1", Details(card="1:2"), "test")
    assert admitted(hub, join(hub, lone), "1:1", "1:2") == ["1:2"]


def test_an_unchanged_list_leaves_its_people_in_the_group_that_the_join_renamed(hub, lone):
    def run(site):
        data = b"id,name,group\n1,Ada,Day\n"
        import_file(site, data, "list.csv", ImportOptions(source="gym"), "test")
        return people.get_person(site, "1").groups

    set_hours(hub.site, "Day", [])
    set_hours(lone, "Day", ["mon 08:00-09:00"])
    run(lone)
    join(hub, lone)
    assert run(hub.site) == ["Day (side)"]
    people.edit_person(hub.site, "1", Details(group=None), "test")
    assert run(hub.site) == []


def test_a_row_reaches_both_records_of_someone_who_is_yet_to_be_merged(hub, lone):
    def run(site, card, status):
        data = f"id,name,card,status\n1,Ada,{card},{status}\n".encode()
        import_file(site, data, "list.csv", ImportOptions(source="hr"), "test")
        return [(each.id, each.cards, each.suspended) for each in people.list_people(site)]

    run(hub.site, "1:1", "Active")
    run(lone, "1:2", "Active")
    join(hub, lone)
    assert run(hub.site, "1:3", "Cancelled") == [("1", ["1:3"], True), ("1@side", [], True)]


def test_a_door_does_not_become_a_lone_kiosk_again_unasked(hub, lone, tmp_path):
    add(lone, "1:1")
    backup = back_up(lone, tmp_path / "backup")
    side = join(hub, lone)
    removal.remove_person(hub.site, "1", "test")
    hub.settle()
    side.stop()
    for wishes in (Wishes(), Wishes(as_it_was=True)):
        with pytest.raises(UnconfirmedError, match="would be a lone kiosk again"):
            restore_backup(side.folder, backup, "passphrase", "test", wishes)
    restore_backup(side.folder, backup, "passphrase", "test", Wishes(confirmed=True))
    with closing(open_site(side.folder)) as site:
        assert (site.link, people.list_people(site)) == (None, [])


def test_nor_does_a_hub(lone, tmp_path):
    backup = back_up(lone, tmp_path / "backup")
    make_hub(lone, "127.0.0.1:4222", "test")
    lone.close()
    with pytest.raises(UnconfirmedError, match="would be a lone kiosk again"):
        restore_backup(lone.state.folder, backup, "passphrase", "test")


def test_a_hub_in_a_new_folder_learns_of_its_lockdown_from_a_door(hub, tmp_path):
    hub.add_door("front")
    away = hub.add_door("back")
    backup = back_up(hub.site, tmp_path / "backup")
    away.stop()
    commanding.set_lockdown(hub.site, None, True, "", "test")
    hub.settle(hub.doors[0])
    hub.stop()
    hub.folder = tmp_path / "new"
    hub.folder.mkdir()
    restore_backup(hub.folder, backup, "passphrase", "test")
    hub.start()
    wait_until(lambda: hub.site.in_lockdown)
    away.start()
    wait_until(lambda: away.site.in_lockdown)


def test_a_revoked_doors_successor_is_for_whom_an_admin_last_said(hub):
    hub.add_door("front")
    doors.revoke(hub.site, "front", "test")
    assert doors.invite(hub.site, "front", None, "test").everyone
    doors.revoke(hub.site, "front", "test")
    doors.set_for_everyone(hub.site, "front", False, "test")
    assert not doors.invite(hub.site, "front", None, "test").everyone


def test_a_pass_opens_the_door_where_it_was_made_and_its_uses_count_at_all_doors(hub):
    front, office = hub.add_door("front"), hub.add_door("office", everyone=False)
    set_hours(hub.site, "Guests", [], at=["*", "office"])
    until = datetime.now(UTC).date() + timedelta(2)
    passes.issue_pass(
        office.site, passes.WantedPass(name="V", valid_until=until, card="1:1"), "test"
    )
    for card, more in (("1:2", {"doors": ["Front"]}), ("1:3", {"uses": 2})):
        wanted = passes.WantedPass(
            name="V", valid_until=until, card=card, groups=["Guests"], **more
        )
        passes.issue_pass(hub.site, wanted, "test")
    assert admitted(hub, front, "1:1", "1:2", "1:3") == ["1:2", "1:3"]
    wait_until(lambda: office.site.state.entrants.find("card", "1:3").used)
    assert admitted(hub, office, "1:1", "1:2", "1:3", "1:3") == ["1:1", "1:3"]
