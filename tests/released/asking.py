"""Every call that the comparison makes into the present code."""

import re
from dataclasses import replace
from datetime import timedelta

from palmgate.access.policy import DoorIdentity, refusals
from palmgate.service.hub.doors import list_doors
from palmgate.service.kiosk.entrance import Entrance
from palmgate.service.people.people import list_people
from palmgate.settings import SETTINGS_FILE, load_settings
from support import FakeClock, open_site, palmgate, simulated_door

# These releases kept no record of what these people lost, and gave it back without a word.
# A restore in place now names them, and needs a yes.
UNRECORDED = {
    "0.1.0-kiosk": {
        f"later-{each}"
        for each in ("demoted", "needs-hand", "no-card", "no-group", "other-card", "other-pin")
    },
    "0.2.0-door": {"later-fewer-doors", "later-store-only"},
}


class Kiosk:
    @staticmethod
    def restore(folder, backup, passphrase):
        secret = {"PALMGATE_PASSPHRASE": passphrase}
        result = palmgate("--state", folder, "restore", backup, env=secret)
        if result.returncode and (expected := UNRECORDED.get(backup.stem)):
            assert set(re.findall(r"later-[\w-]+", result.stderr)) == expected
            result = palmgate("--state", folder, "restore", backup, "--yes", env=secret)
            if backup.stem == "0.1.0-kiosk":  # whose record also lost a holiday that now stays
                result = palmgate("--state", folder, "holidays", "remove", "2027-03-24", "--yes")
        assert result.returncode == 0, result.stderr

    def __init__(self, folder):
        self._clock = FakeClock()
        self._site = site = open_site(folder, self._clock, simulated_door())
        site.settings = load_settings(folder / SETTINGS_FILE)
        self._entrance, self._people = Entrance(site), list_people(site)
        self._entrants = {each.id: site.state.entrants.find("id", each.id) for each in self._people}
        self._hub_doors = list_doors(site) if site.hub else []
        self._identities = {d.name: DoorIdentity(d.name, d.everyone) for d in self._hub_doors}
        self._membership = site.link and site.link.membership
        self.door, self.has_a_hub = site.this_door.name, site.link is not None

    def close(self):
        self._site.close()

    def doors(self):
        """The doors that it knows, and what has become of each."""
        return {self.door: "here"} | {door.name: door.state for door in self._hub_doors}

    def people(self):
        return {each.id: {"role": each.role, "hands": each.hands} for each in self._people}

    def set_time(self, moment, *, offline=False):
        """A door has just heard from its hub or, if `offline`, not since the state was made."""
        self._clock.time = moment
        self._site.clock.confirm()
        if link := self._site.link:
            news = {} if offline else {"last_contact": moment}
            link.membership = self._membership.model_copy(update=news)

    def lose_the_time(self):
        self._clock.time += timedelta(days=365)

    def admitted(self, door, *, with_hand):
        """The IDs of all who may come in at that door now."""
        now = self._site.circumstances()
        if door != self.door:
            now = replace(now, door=self._identities[door])
        return {
            person_id
            for person_id, entrant in self._entrants.items()
            if not refusals(entrant, now, with_hand=with_hand)
        }

    def card_holder(self, card):
        entrant = self._site.state.entrants.find("card", card)
        return entrant and entrant.id

    def card_opens(self, card):
        """Whether the card alone opens this door now."""
        outcome = self._entrance.present_card(card).outcome
        self._entrance.cancel()
        return outcome == "accept"

    def pass_holder(self, pin):
        entrant = self._entrance.pins.visitor(pin, counts=False)
        return entrant and entrant.id

    def pin_kind(self, person_id, pin):
        entrant, secrets = self._entrants[person_id], self._site.state.secrets
        kinds = {"pin": "usual", "duress_pin": "duress"}
        hashes = {
            kinds[each.kind]: each.value for each in entrant.credentials if each.kind in kinds
        }
        fitting = (kind for kind, each in hashes.items() if secrets.matches(each, pin))
        return next(fitting, "wrong")
