"""Random changes while doors, the hub and NATS are killed, frozen, cut off and wiped.

A seed fixes the choices, but not the processes' timing. For a longer search, set
PALMGATE_FAULT_SEEDS=FIRST-LAST: every fourth seed also pauses until connections time out.
"""

import os
import random
import shutil
import signal
import time
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import date
from functools import partial

import pytest

from hub.errands import GONE, change, entries, everything, position, rules, service
from hub.processes import Network, Process, children_of
from hub.sites import Door, Server, free_port
from palmgate.access.rights import Kind, groups_in, values_of
from palmgate.errors import PalmgateError
from palmgate.service.hub import commanding, doors
from palmgate.service.hub.identity import make_hub
from palmgate.service.site.log import check_log
from palmgate.service.upkeep.restoring import restore_backup
from palmgate.service.uplink.joining import join
from support import back_up, open_site, set_hours, wait_until

SEARCH = os.environ.get("PALMGATE_FAULT_SEEDS")
FIRST_SEED, LAST_SEED = map(int, (SEARCH or "1-2").split("-"))
STEPS = 200 if SEARCH else 120
# Whom each door is for. Nobody is in two groups.
DOORS = {"front": {"Everyone", "Day"}, "side": {"Everyone", "Day", "Lab"}, "lab": {"Lab"}}


@dataclass
class Expected:
    """What is known about one person."""

    values: dict  # as last acknowledged
    doubtful: set = field(default_factory=set)  # their names, if a change may or may not be made
    confirmed_by: set = field(
        default_factory=set
    )  # the doors that have confirmed shutting them out
    can_be_confirmed: bool = False  # the hub acknowledged that, and has not been restored since
    stays_out: bool = False  # although it is in doubt whether as removed or as suspended
    is_in_backup: bool = True  # with no change since

    @property
    def is_shut_out(self):
        return self.values[GONE] or self.values["suspended"]


class Run:
    def __init__(self, seed, folder, hub_state):
        self.random, self.folder, self.port = random.Random(seed), folder, free_port()
        self.hub = Process(Server, hub_state)
        self.doors = {name: Process(Door, folder / name) for name in DOORS}
        self.networks = {name: Network(self.port) for name in DOORS}
        self.people, self.dead_logs = {}, {name: [] for name in DOORS}
        self.cards, self.done = (f"1:{number}" for number in range(1, 10_000)), Counter()
        self.frozen_nats, self.has_long_pauses = None, seed % 4 == 0

    def close(self):
        for each in (*self.doors.values(), self.hub):
            each.kill()
        for each in self.networks.values():
            each.close()

    def begin(self):
        with closing(open_site(self.hub.folder)) as site:
            make_hub(site, f"127.0.0.1:{self.port}", "test")
        self.hub.wake()
        for name in DOORS:
            self._join(name)
        self.hub.ask(service, set_hours, "Day", [])
        self.hub.ask(service, partial(set_hours, at=["side", "lab"]), "Lab", [])
        for person_id in ("007", "7"):  # who have hands
            self.hub.ask(change, person_id, "card", card := next(self.cards))
            self.hub.ask(change, person_id, "no_hand_until", date.max)
            self.people[person_id] = Expected(_first_values(card) | {"has_hands": True})
        for _ in range(6):
            self.add_person()
        self._settle()
        self.back_up()

    def step(self):
        weights = {
            self.add_person: 8,
            self.change_person: 26,
            self.present_card: 24,
            self.lockdown: 2,
            self.back_up: 2,
            self.mend_one: 22,
            self.kill_one: 4,
            self.freeze_one: 3,
            self.cut_off: 4,
            self.disturb_nats: 3,
            self.wipe_door: 1,
            self.wipe_hub: 1.5,
            self.pause: 8,
        }
        (action,) = self.random.choices([*weights], weights.values())
        print(action.__name__)
        action()
        self._read_confirmations()

    # Changes and visits.

    def add_person(self):
        person_id, card = f"p{len(self.people)}", next(self.cards)
        if self.hub.is_awake:
            self.people[person_id] = Expected(_first_values(card), is_in_backup=False)
            self._change(self._admins_place(), person_id, "new", card)

    def change_person(self):
        ids = [k for k, each in self.people.items() if not (each.doubtful or each.values[GONE])]
        if not (ids and (place := self._admins_place())):
            return
        person = self.people[person_id := self.random.choice(ids)]
        changes = [
            (GONE, True),
            ("suspended", not person.values["suspended"]),
            ("suspended", not person.values["suspended"]),
            ("card", next(self.cards)),
            ("group", self.random.choice([None, "Everyone", "Day", "Lab"])),
            *[("has_hands", False)] * person.values["has_hands"],
        ]
        self._change(place, person_id, *self.random.choice(changes))

    def present_card(self):
        name = self.random.choice([*DOORS])
        shut_out = [each for each in self.people.values() if name in each.confirmed_by]
        for person in self.random.sample(shut_out, min(len(shut_out), 2)):
            self._present(name, person)
        self._present(name, self.random.choice([*self.people.values()]))

    def lockdown(self):
        if self.hub.is_awake and self._is_healthy():
            self.hub.ask(service, commanding.set_lockdown, None, True, "", "test")
            time.sleep(self.random.random() / 5)
            self.hub.ask(service, commanding.set_lockdown, None, False, "", "test")

    def back_up(self):
        if self.hub.is_awake:
            self.hub.ask(service, back_up, self.folder / "backup")
            for each in self.people.values():
                each.is_in_backup = True

    # Faults.

    def kill_one(self):
        self._any_process().kill()

    def freeze_one(self):
        self._any_process().freeze()

    def cut_off(self):
        network = self.networks[self.random.choice([*DOORS])]
        self.random.choice([network.cut, network.hang])()

    def disturb_nats(self):
        how = self.random.choice(["freeze", "kill", "wipe"])
        for pid in children_of(self.hub.pid) if self.hub.pid else ():
            if how == "wipe":
                shutil.rmtree(self.hub.folder / "nats", ignore_errors=True)
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGSTOP if how == "freeze" else signal.SIGKILL)
            self.frozen_nats = pid if how == "freeze" else None

    def wipe_door(self):
        """Never the front door, so that one door always remembers what a wiped hub has lost."""
        door = self.doors[name := self.random.choice(["side", "lab"])]
        door.kill()
        (node := Door(door.folder)).open()
        self.dead_logs[name].append(entries(node))
        unsent = node.site.state.holds.subjects("unsent-removal", "unsent-suspension")
        lost = [each.id for each in node.site.state.copies.people(unsent).values()]
        node.stop()
        shutil.rmtree(door.folder)
        for person_id, each in self.people.items():
            each.confirmed_by.discard(name)
            if person_id in lost:
                each.doubtful, each.stays_out = each.doubtful | {GONE, "suspended"}, False
        for mend in (self.hub.wake, self._thaw_nats, self.networks[name].mend):
            mend()
        self._join(name)
        self.back_up()

    def wipe_hub(self):
        """What was granted since the backup is lost. What the front door confirmed is not."""
        self.hub.kill()
        shutil.rmtree(self.hub.folder)
        self.hub.folder.mkdir()
        restore_backup(self.hub.folder, self.folder / "backup", "passphrase", "test")
        for each in self.people.values():
            each.can_be_confirmed = False
            if each.doubtful or not each.is_in_backup:
                each.doubtful |= {*each.values, "new"}
                each.stays_out = "front" in each.confirmed_by
                each.doubtful -= {GONE} if each.stays_out and each.values[GONE] else set()
        self.done["hub wiped"] += 1

    def mend_one(self):
        if self.random.random() < 0.5:
            self.hub.wake()
            self._thaw_nats()
        else:
            self.doors[name := self.random.choice([*DOORS])].wake()
            self.networks[name].mend()

    def pause(self):
        is_long = self.random.random() < 0.15 and self.has_long_pauses
        time.sleep(self.random.random() * (14 if is_long else 0.6))

    # The end.

    def check(self):
        self._settle()
        truth = self.hub.ask(everything)
        for person_id, each in self.people.items():
            found = _values_of(truth.get(person_id))
            for name in found.keys() - each.doubtful:
                assert found[name] == each.values[name], (person_id, name)
            assert not each.stays_out or found[GONE] or found["suspended"], person_id
        for name, door in self.doors.items():
            granted = {k: v for k, v in truth.items() if _values_of(v)["group"] in DOORS[name]}
            assert door.ask(everything) == granted
            assert door.ask(rules) == self.hub.ask(rules)
            self._check_log(name)
            for person_id, each in self.people.items():
                self._present(name, each)
                known = _values_of(truth[person_id]) if person_id in truth else each.values
                if card := known["card"]:
                    may_enter = person_id in granted and not granted[person_id]["suspensions"]
                    assert door.ask(Door.admits, card) == may_enter
        assert self.hub.ask(service, check_log) == []
        alarms = [each[3] for each in self.hub.ask(entries) if each[1] == "alarm"]
        assert [each for each in alarms if "revoked" not in each] == []

    def _check_log(self, name):
        """The hub has the door's log once and in order, after the start of each wiped kiosk's."""
        own, merged = self.doors[name].ask(entries), self.hub.ask(entries, name)
        assert merged[-len(own) :] == own
        earlier = merged[: -len(own)]
        for log in self.dead_logs[name]:
            count = sum(each in log for each in earlier)
            assert earlier[:count] == log[:count]
            del earlier[:count]
        assert earlier == []

    def _settle(self):
        self._thaw_nats()
        for each in (self.hub, *self.doors.values()):
            each.wake()
        for each in self.networks.values():
            each.mend()

        def is_settled():
            with suppress(PalmgateError):  # a restore leaves a lockdown for an admin to end
                if any(each.lockdown for each in self.hub.ask(service, doors.list_doors)):
                    self.hub.ask(service, commanding.set_lockdown, None, False, "", "test")
            positions = [each.ask(position) for each in (self.hub, *self.doors.values(), self.hub)]
            logs_agree = all(
                self.hub.ask(entries, name)[-1:] == door.ask(entries)[-1:]
                for name, door in self.doors.items()
            )
            return len(set(positions)) == 1 and logs_agree

        wait_until(is_settled)

    def _join(self, name):
        invitation = self.hub.ask(service, doors.invite, name, name != "lab", "test").invitation
        through_network = invitation.replace(f":{self.port}/", f":{self.networks[name].port}/")

        def has_joined():
            with closing(open_site(self.doors[name].folder)) as site, suppress(PalmgateError):
                return join(site, through_network, "test")

        wait_until(has_joined)
        self.doors[name].wake()

    def _admins_place(self):
        """Rarely a door whose call would hang, since that takes seconds."""
        name = self.random.choice([*DOORS, None, None])
        may_hang = not self._is_healthy() and self.hub.pid and self.random.random() < 0.9
        place = self.hub if name is None or may_hang else self.doors[name]
        return place if place.is_awake else self.hub if self.hub.is_awake else None

    def _is_healthy(self):
        return (
            not any(each.is_frozen for each in (self.hub, *self.doors.values()))
            and all(each.works for each in self.networks.values())
            and not self.frozen_nats
        )

    def _change(self, place, person_id, name, value):
        person = self.people[person_id]
        person.is_in_backup = False
        if (name, value) == ("suspended", False):
            person.confirmed_by, person.can_be_confirmed = set(), False
        place.send(change, person_id, name, value)
        try:
            if self.random.random() < 0.06:
                time.sleep(self.random.random() / 50)
                self.random.choice([place, self.hub]).kill()
                if place.pid is None:
                    raise PalmgateError("stopped answering")
            place.answer()
        except PalmgateError as error:
            print(place.folder.name, person_id, name, value, error)
            if "this door refuses them now" in str(error):
                # The hub makes it later, and may make a suspension of a removal.
                person.doubtful, person.stays_out = {GONE, "suspended"}, True
            elif "stopped answering" in str(error) or name == "new":
                person.doubtful |= {name, *[GONE] * (name == "new")}
            return
        print(place.folder.name, person_id, name, value)
        person.values |= {} if name == "new" else {name: value}
        person.can_be_confirmed = person.is_shut_out
        self.done["changes"] += 1
        self._read_confirmations()

    def _read_confirmations(self):
        """What the admin would see, and at once whether it is true."""
        if not self.hub.is_awake:
            return
        for door in self.hub.ask(service, doors.list_doors):
            for person_id, each in self.people.items():
                is_news = each.can_be_confirmed and door.name not in each.confirmed_by
                if is_news and person_id not in door.unconfirmed:
                    each.confirmed_by.add(door.name)
                    self._present(door.name, each)

    def _present(self, name, person):
        if self.doors[name].is_awake:
            is_admitted = self.doors[name].ask(Door.admits, person.values["card"])
            assert not (is_admitted and name in person.confirmed_by), (name, person)
            self.done["admitted"] += is_admitted
            self.done["refused after confirming"] += name in person.confirmed_by

    def _any_process(self):
        return self.random.choice([self.hub, *self.doors.values()])

    def _thaw_nats(self):
        if self.hub.pid and self.frozen_nats in children_of(self.hub.pid):
            os.kill(self.frozen_nats, signal.SIGCONT)
        self.frozen_nats = None


def _first_values(card):
    return {GONE: False, "suspended": False, "card": card, "group": "Everyone", "has_hands": False}


def _values_of(copy):
    if copy is None:
        return {GONE: True}
    return {
        GONE: False,
        "suspended": bool(copy["suspensions"]),
        "card": next(iter(values_of(copy["credentials"], Kind.CARD)), None),
        "group": next(iter(groups_in(copy["memberships"])), None),
        "has_hands": bool(copy["hands"]),
    }


@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
def test_after_any_faults_every_door_equals_the_hub(seed, state, tmp_path):
    with closing(Run(seed, tmp_path, state)) as run:
        run.begin()
        for _ in range(STEPS):
            run.step()
        run.check()
    print(run.done)
    assert run.done["changes"] and run.done["admitted"]
