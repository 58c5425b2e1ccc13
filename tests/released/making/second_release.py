"""The lone kiosk, hub and door of 0.2.0. This runs only with the code of that release."""

# The order of imports would otherwise depend on which of these modules still exist.
# isort: skip_file

from contextlib import closing, suppress
from dataclasses import replace
from datetime import timedelta

from hub.sites import Hub
from palmgate.access.details import Details
from palmgate.access.policy import DoorIdentity, Way, refusal
from palmgate.access.roles import Role
from palmgate.service.hub import doors
from palmgate.service.kiosk.admission import denial_of
from palmgate.service.kiosk.entrance import Entrance
from palmgate.service.people import groups, importing, passes, people, removal, staff
from palmgate.service.site.hub_link import HubUnreachableError
from palmgate.settings import SETTINGS_FILE, load_settings
from palmgate.store.audit import Event
from released.making import stories
from released.making.stories import ALWAYS, DAYTIME
from released.survey import PASSPHRASE, STATES, ZONE
from support import (
    ALICE,
    FakeClock,
    back_up,
    enroll_generated,
    open_site,
    palmgate,
    simulated_door,
)


def make_states(parent):
    return [*_lone_kiosk(parent / "kiosk"), *_hub_and_door(parent / "hub", parent / "door")]


def _lone_kiosk(folder):
    stories.write_settings(folder)
    with closing(_open(folder, FakeClock())) as site:
        office = Office(site)
        steady = stories.begin_fully(office)
        office.group("Everyone", "mon-fri 10:00-16:00")
        office.add("in-everyone", groups=["Everyone"])
        office.add("later-in-everyone")
        office.add("later-hand-erased")
        enroll_generated(site, "later-hand-erased", ALICE)
        back_up(site, STATES / "0.2.0-kiosk.backup", PASSPHRASE)
        stories.go_on_fully(office, steady)
        office.edit("later-in-everyone", groups=["Everyone"])
        removal.erase_hands(site, "later-hand-erased", None, "test")
    yield "0.2.0-kiosk", folder, office.issued


def _hub_and_door(folder, door_folder):
    """The hub is a kiosk with a door of its own. The door that is kept is Side."""
    clock = FakeClock()
    stories.write_settings(folder)
    with closing(_open(folder, clock)) as site:
        site.journal.record(site.journal.entry(Event.STARTED, "door"))
        office = Office(site)
        steady = stories.begin_fully(office)
    stories.write_settings(door_folder)
    with closing(_open(door_folder, clock)) as site:
        _begin_alone(Office(site, office.issued))
    with closing(Hub(folder, clock, site={"time_zone": ZONE.key})) as hub:
        office.site = hub.site
        side = hub.add_door("Side", folder=door_folder, clock=clock)
        store = hub.add_door("Store", everyone=False, clock=clock)
        shed = hub.add_door("Shed", clock=clock)
        _begin_with_doors(office)
        hub.settle()
        back_up(hub.site, STATES / "0.2.0-hub.backup", PASSPHRASE)
        back_up(side.site, STATES / "0.2.0-door.backup", PASSPHRASE)
        stories.go_on_fully(office, steady)
        _go_on_with_doors(office)
        shed.stop()
        doors.revoke(hub.site, "Shed", "test")
        hub.settle(side, store)
    # With the hub away, a door refuses them by itself.
    with closing(_open(door_folder, clock)) as site:
        with suppress(HubUnreachableError):
            Office(site).edit("later-suspended-at-side", suspended=True)
        with suppress(HubUnreachableError):
            Office(site).remove("later-removed-at-side")
    yield "0.2.0-hub", folder, office.issued
    yield "0.2.0-door", door_folder, office.issued


def _begin_alone(office):
    """What Side has before it joins. The hub has a source and a group of the same names."""
    office.group("Days", "mon-sat 07:00-15:00")
    office.add("side-by-hand", card=office.new_card(), no_hand_until=ALWAYS)
    office.give_pin("side-by-hand", "3331")
    listed = (
        "id,name,group,card,status",
        f"side-no-group,K,,{office.new_card()},active",
        "side-days,L,Days,,active",
        "side-frozen,M,,,frozen",
        "side-later-suspended,N,,,active",
    )
    office.import_list("hr", stories.table(*listed, "side-missing,O,,,active"))
    office.import_list("hr", stories.table(*listed))


def _begin_with_doors(office):
    office.grant("Storekeepers", {"Store": [DAYTIME, "hol 10:00-11:00"]}, offline=True)
    office.grant("By door", {"*": [DAYTIME], "Side": ["thu-sat 20:00-02:30"], "Store": []})
    office.grant("Gardeners", {"Shed": [], "Side": ["sat 08:00-12:00"]})
    office.grant("Fewer doors", {"Side": [], "Store": []})
    office.add("storekeeper", groups=["Storekeepers"], card=office.new_card(), no_hand_until=ALWAYS)
    office.add("storekeeper-nights", groups=["Storekeepers", "Nights"])
    office.add("by-door", groups=["By door"])
    office.add("gardener", groups=["Gardeners"])
    office.add("later-fewer-doors", groups=["Fewer doors"])
    for person_id in ("in-everyone", "store-only", "suspended-at-side", "removed-at-side"):
        office.add(f"later-{person_id}")


def _go_on_with_doors(office):
    office.grant("Fewer doors", {"Store": []})
    office.grant("everyone", {"Side": ["mon 10:00-16:00"]})
    office.edit("later-in-everyone", groups=["everyone"])
    office.edit("later-store-only", groups=["Storekeepers"])
    office.edit("side-later-suspended", suspended=True)


def _open(folder, clock):
    site = open_site(folder, clock, simulated_door())
    site.settings = load_settings(folder / SETTINGS_FILE)
    return site


class Office(stories.Office):
    def holiday(self, day):
        groups.add_holiday(self.site, day, "Holiday", "test")

    def group(self, name, *hours):
        self.grant(name, {"*": list(hours)})

    def grant(self, name, hours_by_door, offline=False):
        wanted = groups.GroupChange(doors=hours_by_door, offline=offline)
        groups.set_group(self.site, name, wanted, "test")

    def add(self, person_id, **details):
        people.add_person(self.site, person_id, Details(**details), "test")

    def edit(self, person_id, **details):
        people.edit_person(self.site, person_id, Details(**details), "test")

    def remove(self, person_id):
        removal.remove_person(self.site, person_id, "test")

    def set_pin(self, person_id, pin, duress):
        people.set_pin(self.site, person_id, pin, duress, "test")

    def role(self, person_id, role):
        staff.set_role(self.site, person_id, role and Role(role), role and "password", "test")

    def issue_pass(self, person_id, **wanted):
        made = passes.issue_pass(self.site, passes.WantedPass(name="Visitor", **wanted), "test")
        people.rename_person(self.site, made.person.id, person_id, "test")
        if made.pin:
            self.issued["passes"].append(made.pin)

    def import_list(self, source, table):
        options = importing.ImportOptions(suspend_missing=True, confirmed=True, source=source)
        imported = importing.import_file(self.site, table, "list.csv", options, "test")
        assert imported.result, imported.refusal


class Kiosk:
    """As in `asking.py`, but its own door decides each case from the start, which is slow."""

    @staticmethod
    def restore(folder, file, passphrase):
        secret = {"PALMGATE_PASSPHRASE": passphrase}
        result = palmgate("--state", folder, "restore", file, env=secret)
        assert result.returncode == 0, result.stderr

    def __init__(self, folder):
        self._clock = FakeClock()
        self._site = site = _open(folder, self._clock)
        self._entrance, self._people = Entrance(site), people.list_people(site)
        self._entrants = {each.id: site.state.entrants.find("id", each.id) for each in self._people}
        self._hub_doors = doors.list_doors(site) if site.hub else []
        self._identities = {d.name: DoorIdentity(d.name, d.everyone) for d in self._hub_doors}
        self._membership = site.link and site.link.membership
        self.door, self.has_a_hub = site.this_door.name, site.link is not None

    def close(self):
        self._site.close()

    def doors(self):
        return {self.door: "here"} | {door.name: door.state for door in self._hub_doors}

    def people(self):
        return {each.id: {"role": each.role, "hands": each.hands} for each in self._people}

    def set_time(self, moment, *, offline=False):
        self._clock.time = moment
        self._site.clock.confirm()
        if link := self._site.link:
            news = {} if offline else {"last_contact": moment}
            link.membership = self._membership.model_copy(update=news)

    def lose_the_time(self):
        self._clock.time += timedelta(days=365)

    def admitted(self, door, *, with_hand):
        everyone = self._entrants.values()
        return {each.id for each in everyone if self._denial(each, door, with_hand) is None}

    def _denial(self, entrant, door, with_hand):
        site = self._site
        if door == self.door:
            return denial_of(site, site.door, entrant, Way.IN, with_hand=with_hand)
        there = replace(site.circumstances(), door=self._identities[door])
        return refusal(entrant.rights, there, with_hand=with_hand)

    def card_holder(self, card):
        entrant = self._site.state.entrants.find("card", card)
        return entrant and entrant.id

    def card_opens(self, card):
        outcome = self._entrance.present_card(card).outcome
        self._entrance.cancel()
        return outcome == "accept"

    def pass_holder(self, pin):
        entrant = self._entrance.pins.visitor(pin, counts=False)
        return entrant and entrant.id

    def pin_kind(self, person_id, pin):
        entrant, secrets = self._entrants[person_id], self._site.state.secrets
        hashes = {"usual": entrant.pin_hash, "duress": entrant.duress_hash}
        return next((kind for kind, each in hashes.items() if secrets.matches(each, pin)), "wrong")
