from base64 import b64encode, urlsafe_b64encode

from palmgate.service.people import people, staff
from support import ALICE, contents, enroll_generated, frame, reading


def spellings(secret):
    """Also as hex and base 64, wherever in a longer value it may start."""
    encoded = (
        each(secret[skip:])[:-4] for each in (b64encode, urlsafe_b64encode) for skip in range(3)
    )
    return [secret, secret.hex().encode(), *encoded]


def test_neither_the_files_of_nats_nor_its_messages_give_anything_away(hub):
    front, back = hub.add_door("front"), hub.add_door("back")

    def live():
        enroll_generated(front.site, "member-0007", ALICE, "Alice Example")
        people.set_pin(front.site, "member-0007", "246813579", False, "test")
        hub.put("member-0007", card="123:45678")
        staff.set_role(hub.site, "member-0007", "admin", "a long password", "test")
        hub.settle()
        assert back.entrance.present_hand(reading(frame(ALICE))).person == "member-0007"
        hub.settle()

    messages = hub.overhear(">", live)
    state = hub.site.state
    (person,) = state.copies.people(state.roster.uuids()).values()
    (hand,) = state.copies.hands([*person.hands.values()])
    words = (
        person.id,
        person.name,
        "246813579",
        *(each.value for each in person.credentials),
        person.password_hash,
    )
    secrets = [
        *(each.encode()[-32:] for each in words),
        *(hand.key, state.keyring.master, state.keyring.pepper, front.site.state.audit.key),
        *(data[100:132] for data in hand.parts.values()),
        *(b"image.png", b"PRIVATE KEY"),
    ]
    files = contents(hub.folder / "nats")
    seen = b"".join([*files.values(), *(each.subject.encode() + each.data for each in messages)])
    assert {file.name for file in files} >= {"server.conf", "users.conf", "server.log"}
    assert len(seen) > 2 * len(hand.parts["placements"])  # so the hand did pass, to both doors
    assert [each for secret in secrets for each in spellings(secret) if each in seen] == []
