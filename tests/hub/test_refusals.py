"""Messages that must not be believed. Each is refused, changes nothing, and reaches the log."""

import shutil
from contextlib import closing

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from palmgate.access.details import Details
from palmgate.access.roles import ForbiddenError
from palmgate.service.hub import commanding, doors
from palmgate.service.hub.answering import changes
from palmgate.service.hub.broker import door_user, hub_user
from palmgate.service.hub.identity import door_secret, make_hub, signing_key
from palmgate.service.people import groups, people, removal, staff
from palmgate.service.protocol import bus
from palmgate.service.protocol.messages import GetChanges, LogBatch, Notice
from palmgate.service.protocol.sealing import MAX_MESSAGE_BYTES, RefusedError, signed, subkey
from palmgate.service.uplink.mirroring import apply_changes
from palmgate.store.keys import seal
from palmgate.store.sharing.hub_tables import Asker
from support import open_site, set_hours, wait_until

FORGED = "it is not sealed or signed by its sender"
OLD = "it is a repeat, or older than what is known"


def code_of(door):
    return door.site.link.membership.code


def subject(hub, *words):
    return bus.Subjects(hub.site.state.keyring.site_code).of(*words)


def publish(hub, to, data, *, as_door=None, reply=""):
    async def send(client):
        await client.publish(to, data, reply)
        await client.flush()

    hub.on_the_bus(send, as_door and door_user(hub.site, code_of(as_door)))


def wait_for_refusal(hub, sender, cause, *, by="hub"):
    reason = f"a message in the name of {sender} was refused: {cause}"
    wait_until(lambda: reason in [each.reason for each in hub.log(event=["alarm"], door=by)])


def test_a_door_refuses_what_is_unsigned_replayed_older_or_oversized(hub):
    hub.put("1", card="1:1")
    door = hub.add_door("front")
    notices, uuid = subject(hub, "notices"), people.get_person(hub.site, "1").uuid
    bar = Notice(serial=2**62, head=2**62, barred=[uuid], held=[uuid], lockdown=[code_of(door)])
    publish(hub, notices, bar.model_dump_json().encode())
    wait_for_refusal(hub, "hub", FORGED, by="front")
    publish(hub, notices, signed(Ed25519PrivateKey.generate(), bar))
    publish(hub, notices, bytes(MAX_MESSAGE_BYTES + 1))
    wait_for_refusal(hub, "hub", "it is too large", by="front")
    assert door.admits("1:1")

    hub.put("2")
    hub.settle()
    publish(hub, notices, signed(signing_key(hub.site), bar.model_copy(update={"serial": 1})))
    wait_for_refusal(hub, "hub", OLD, by="front")
    assert door.admits("1:1")


def test_an_unlock_cannot_be_forged_or_played_again(hub):
    front, back = hub.add_door("front"), hub.add_door("back")
    *_, order = hub.overhear(
        subject(hub, "order", code_of(front)),
        lambda: commanding.unlock(hub.site, "front", 3, None, "", "test"),
    )
    publish(hub, order.subject, order.data, reply=order.reply)
    wait_for_refusal(hub, "hub", OLD, by="front")
    publish(hub, subject(hub, "order", code_of(back)), order.data, reply=order.reply)
    wait_for_refusal(hub, "hub", FORGED, by="back")
    assert (front.site.door.relay.orders, back.site.door.relay.orders) == ([3], [])


def test_an_older_record_revives_nobody(hub):
    door = hub.add_door("front")
    cursor = door.site.link.membership.cursor
    hub.put("1", card="1:1")
    older = changes(hub.site, Asker("front", code=code_of(door)), GetChanges(after=cursor))
    removal.remove_person(hub.site, "1", "test")
    hub.settle()
    with pytest.raises(RefusedError, match=OLD):
        apply_changes(door.site, door.site.link, older)
    assert not door.admits("1:1")


def test_the_hub_refuses_what_is_unsealed_replayed_or_oversized(hub):
    front, back = hub.add_door("front"), hub.add_door("back")
    hub.put("1", card="1:1")
    asked = subject(hub, "ask", code_of(front))
    requests = hub.overhear(
        asked, lambda: people.edit_person(front.site, "1", Details(name="Ada"), "test")
    )
    hub.put("1", name="Bea")
    for each in requests:
        publish(hub, asked, each.data, reply=each.reply)
    wait_for_refusal(hub, "front", OLD)
    publish(hub, asked, b'Call\n{"function": "add_person"}', reply=requests[0].reply)
    wait_for_refusal(hub, "front", FORGED)

    logged = subject(hub, "log", code_of(back))
    batch, *_ = hub.overhear(logged, lambda: (back.admits("1:1"), hub.settle()))
    publish(hub, logged, batch.data)
    wait_for_refusal(hub, "back", OLD)
    publish(hub, logged, bytes(MAX_MESSAGE_BYTES + 1), as_door=back)
    wait_for_refusal(hub, "back", "it is too large")
    assert [each.name for each in hub.log(event=["granted"])] == ["Bea"]


def test_one_door_cannot_speak_for_another_or_for_the_hub(hub):
    front, back = hub.add_door("front"), hub.add_door("back")
    start, rows = back.site.state.audit.page_after(back.site.state.database, 0)
    batch = LogBatch(after_seq=0, start_mac=start.mac, rows=[(99, *rows[0][1:])])
    key = subkey(door_secret(hub.site, code_of(back)), "link")
    sealed, before = seal(key, batch.model_dump_json().encode(), "log"), hub.log(door="front")
    publish(hub, subject(hub, "log", code_of(front)), sealed, as_door=back)
    wait_for_refusal(hub, "back", "it goes beyond what that door's key allows")
    publish(hub, subject(hub, "log", code_of(front)), sealed)  # as if NATS had let it through
    wait_for_refusal(hub, "front", FORGED)
    publish(hub, subject(hub, "notices"), b"anything", as_door=front)
    wait_for_refusal(hub, "front", "it goes beyond what that door's key allows")
    hub.settle()
    assert (hub.log(door="front"), hub.log(door="back", event=["alarm"])) == (before, [])


def test_a_revoked_door_learns_nothing_more_and_its_knocking_is_logged(hub):
    hub.put("1", card="1:1")
    set_hours(hub.site, "Elsewhere", [], at=["hub"])
    hub.put("2", groups=["Elsewhere"])
    door = hub.add_door("front")
    assert [each.id for each in doors.revoke(hub.site, "front", "test")] == ["1"]
    hub.put("3")
    wait_for_refusal(hub, "front", "this door was revoked")
    wait_until(lambda: door.uplink._line.is_refused)
    assert door.ids() == ["1"]
    assert [each.id for each in doors.revoke(hub.site, "front", "test")] == ["1"]


def test_a_door_cannot_draw_in_erase_or_promote_those_who_may_not_use_it(hub):
    set_hours(hub.site, "Vault", [], at=["hub"])
    hub.put("1", name="Ada", card="1:1", groups=["Vault"])
    hub.put("boss")
    staff.set_role(hub.site, "boss", "admin", "a password", "test")
    site = hub.add_door("front").site
    for attempt in (
        lambda: people.edit_person(site, "1", Details(groups=["Everyone"]), "test"),
        lambda: groups.move_members(site, "Vault", "Everyone", "test"),
        lambda: groups.set_default_group(site, "Vault", "test"),
        lambda: removal.remove_people(site, ["1"], "test"),
        lambda: groups.set_group(site, "Vault", groups.GroupChange(hours=[]), "test"),
        lambda: removal.remove_person(site, "1", "test"),
        lambda: removal.erase_hands(site, "1", None, "test"),
        lambda: people.edit_person(site, "boss", Details(suspended=True), "test"),
        lambda: staff.make_admin(site, "me", "", "a password", "test"),
    ):
        with pytest.raises(ForbiddenError):
            attempt()
    told = people.edit_person(site, "1", Details(suspended=True), "test")
    assert (told.suspended, told.name, told.card, told.credentials) == (True, "1", None, [])
    assert hub.ids() == ["1", "boss"]


def test_a_copy_of_the_kiosk_that_became_the_hub_lacks_its_keys(state, tmp_path):
    copy = shutil.copytree(state, tmp_path / "copy")
    keys = []
    for folder in (state, copy):
        with closing(open_site(folder)) as site:
            make_hub(site, "127.0.0.1:4222", "test")
        with closing(open_site(folder)) as site:
            keys += [door_secret(site, "a door"), signing_key(site).private_bytes_raw()]
            keys.append(hub_user(site).secret)
    assert len(set(keys)) == 6
