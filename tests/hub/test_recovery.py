"""A hub or a door that has lost its recent past."""

import asyncio
import shutil
import threading
from contextlib import closing, suppress

import pytest

from hub.sites import Hub
from palmgate.service.hub import clashes, commanding, doors, server
from palmgate.service.people import people, removal
from palmgate.service.site.log import check_log
from palmgate.service.upkeep import restoring
from palmgate.service.upkeep.giving_back import Wishes
from palmgate.service.upkeep.restoring import restore_backup
from palmgate.service.uplink.joining import join
from palmgate.store.audit import Event
from support import back_up, open_site, sql, wait_until


def restore(hub, backup, **wishes):
    """On a new machine."""
    hub.stop()
    shutil.rmtree(hub.folder)
    hub.folder.mkdir()
    restore_backup(hub.folder, backup, "passphrase", "test", Wishes(**wishes))
    hub.start()


def copy_of(node):
    node.stop()
    copy = shutil.copytree(node.folder, node.folder.with_suffix(".copy"))
    node.start()
    return copy


def put_back(node, copy):
    node.stop()
    shutil.rmtree(node.folder)
    shutil.copytree(copy, node.folder)


def entries(node, **wanted):
    return [(each.at, each.event, each.reason) for each in node.log(**wanted)]


def alarms(hub):
    return [each.reason for each in hub.log(event=["alarm"])]


def test_the_hub_stops_although_a_job_has_swallowed_a_cancellation(tmp_path, monkeypatch):
    async def stubborn(*_):
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        await asyncio.Event().wait()

    monkeypatch.setattr(server, "take_in_logs", stubborn)
    stopping = threading.Thread(target=Hub(tmp_path / "hub").close, daemon=True)
    stopping.start()
    wait_until(lambda: not stopping.is_alive())


def test_a_hub_restored_on_a_new_machine_revives_nobody_and_gets_its_log_back(hub, tmp_path):
    for number in "1234":
        hub.put(number, card=f"1:{number}")
    stale, front, stolen = (hub.add_door(name) for name in ("stale", "front", "stolen"))
    backup = back_up(hub.site, tmp_path / "backup")
    stale.stop()
    removal.remove_person(hub.site, "1", "test")
    hub.put("2", suspended=True)
    hub.put("3", card="2:3")
    hub.put("5", card="1:5")
    assert front.admits("1:4")
    stolen.stop()
    doors.revoke(hub.site, "stolen", "test")
    commanding.set_lockdown(hub.site, "front", True, "", "test")
    hub.settle(front)
    wait_until(lambda: front.site.in_lockdown)
    late = hub.add_door("late")
    hub.settle(front)
    restore(hub, backup)
    stale.start()
    hub.settle(front, stale, late)
    assert hub.ids() == stale.ids() == late.ids() == ["2", "3", "4", "5"]
    assert [stale.admits(f"1:{number}") for number in "12345"] == [False, False, False, True, False]
    assert [(each.id, each.kind) for each in clashes.list_clashes(hub.site)] == [("5", "forgotten")]
    assert [each.person for each in hub.log(event=["granted"], door="front")] == ["4"]
    assert (hub.door("stolen").state, front.site.in_lockdown) == ("revoked", True)


def test_restoring_twice_revives_nobody_unless_that_is_asked_for(hub, tmp_path, monkeypatch):
    # As on a machine whose clock is wrong, where each restore goes on from the same number.
    monkeypatch.setattr(restoring, "_SEQS_PER_S", 0)
    for number in "123":
        hub.put(number, card=f"1:{number}")
    door = hub.add_door("front")
    backup = back_up(hub.site, tmp_path / "backup")
    for number in "12":
        removal.remove_person(hub.site, number, "test")
        assert door.admits("1:3")
        hub.settle()
        restore(hub, backup)
        hub.settle()
    assert hub.ids() == door.ids() == ["3"]
    assert entries(hub, door="front") == entries(door)
    restore(hub, backup, as_it_was=True)
    hub.settle()
    assert hub.ids() == ["1", "2", "3"]
    assert door.admits("1:1") and door.admits("1:2")
    door.restart()
    hub.settle()
    assert door.ids() == ["1", "2", "3"]
    assert entries(hub, door="front") == entries(door)
    assert alarms(hub) == []


def test_an_older_backup_after_a_newer_brings_back_no_hand_or_card(state, tmp_path):
    with closing(Hub(state)) as hub:
        hub.put("007", card="1:1")
        door = hub.add_door("front")
        older = back_up(hub.site, tmp_path / "older")
        removal.erase_hands(hub.site, "007", None, "test")
        hub.put("007", card="1:2")
        hub.settle()
        restore(hub, back_up(hub.site, tmp_path / "newer"))
        hub.settle()
        hub.put("007", valid_until="2099-01-01")
        hub.settle()
        restore(hub, older)
        hub.settle()
        for node in (hub, door):
            alice = people.get_person(node.site, "007")
            assert (alice.hands, alice.card) == ([], None)


def test_a_door_that_the_backup_lacks_comes_back_by_a_new_invitation(hub, tmp_path):
    hub.put("1", card="1:1")
    backup = back_up(hub.site, tmp_path / "backup")
    door = hub.add_door("front")
    removal.remove_person(hub.site, "1", "test")
    hub.put("2", card="1:2")
    hub.settle()
    door.stop()
    restore(hub, backup)
    with closing(open_site(door.folder)) as site:
        join(site, doors.invite(hub.site, "front", True, "test").invitation, "test")
    door.start()
    hub.settle()
    assert hub.ids() == door.ids() == ["2"]
    assert [(each.id, each.kind) for each in clashes.list_clashes(hub.site)] == [("2", "forgotten")]
    assert entries(hub, door="front") == entries(door)


def test_a_hub_that_was_put_back_without_a_restore_finds_out(hub):
    for number in "123":
        hub.put(number, card=f"1:{number}")
    door = hub.add_door("front")
    copy = copy_of(hub)
    removal.remove_person(hub.site, "1", "test")
    hub.settle()
    door.stop()
    put_back(hub, copy)
    hub.start()
    hub.put("2", suspended=True)  # under a number that the door has seen
    hub.put("3", name="Ada")
    door.start()
    wait_until(lambda: alarms(hub))
    hub.settle()
    assert hub.ids() == door.ids() == ["2", "3"]
    assert [door.admits(f"1:{number}") for number in "123"] == [False, False, True]
    (alarm,) = alarms(hub)
    assert "older than what its doors know" in alarm


@pytest.mark.parametrize("visits_since", [1, 5])
def test_a_door_that_was_put_back_loses_and_doubles_no_entry(hub, visits_since):
    hub.put("1", card="1:1")
    door = hub.add_door("front")
    door.admits("1:1")
    copy = copy_of(door)
    for _ in range(3):
        door.admits("1:1")
    hub.settle()
    hub.stop()
    put_back(door, copy)
    door.start()
    for _ in range(visits_since):
        door.admits("1:1")
    hub.start()
    wait_until(lambda: alarms(hub))
    hub.settle()
    assert len(hub.log(event=["granted"])) == 1 + 3 + visits_since
    assert alarms(hub) == ["the log of door front has lost entries that the hub has"]


@pytest.mark.parametrize(
    ("edit", "arriving"),
    [
        ("UPDATE log SET event = 'retry'", ["retry", "denied"]),
        ("UPDATE log SET at = 'never'", ["denied"]),
        ("DELETE FROM log", ["denied"]),
    ],
)
def test_the_hub_checks_each_doors_chain_and_takes_what_follows_a_break(hub, edit, arriving):
    hub.put("1", card="1:1")
    door = hub.add_door("front")
    door.uplink.close()
    door.admits("1:1")
    door.site.journal.record(door.site.journal.entry(Event.DENIED, "door"))
    door.stop()
    sql(door.folder, f"{edit} WHERE event = 'granted'")
    door.start()
    hub.settle()
    (alarm,) = alarms(hub)
    assert "in the log of door front" in alarm
    assert [each.event for each in hub.log(event=["granted", "retry", "denied"])] == arriving
    assert check_log(hub.site) == []
