"""The lone kiosk of 0.1.0, which had no hubs. This runs only with the code of that release."""

# The order of imports would otherwise depend on which of these modules still exist.
# isort: skip_file

from contextlib import closing
from datetime import timedelta

from palmgate.access.details import Details
from palmgate.access.pins import secret_matches
from palmgate.access.roles import Role
from palmgate.service import backup, groups, importing, people, privacy, staff
from palmgate.service.entrance import Entrance
from palmgate.service.member_list import read_members
from palmgate.settings import SETTINGS_FILE, load_settings
from palmgate.tables import parse_table
from released.making import stories
from released.survey import PASSPHRASE, STATES
from support import FakeClock, FakeDoor, open_site, palmgate


def make_states(parent):
    name, folder = "0.1.0-kiosk", parent / "kiosk"
    stories.write_settings(folder)
    with closing(_open(folder, FakeClock())) as site:
        office = Office(site)
        office.group("Days", stories.DAYTIME)
        steady = "id,name,group,card", f"listed,A,,{office.new_card()}", "listed-days,B,Days,"
        office.import_list(*steady, "listed-later-missing,C,,", "listed-missing,D,,")
        office.import_list(*steady, "listed-later-missing,C,,", suspend_missing=True)
        stories.begin_simply(office)
        made = folder / backup.prepare_backup(site, PASSPHRASE, "test")
        (STATES / f"{name}.backup").write_bytes(made.read_bytes())
        made.unlink()
        stories.go_on_simply(office)
        # A list of this release suspends all who are not on it, wherever they came from.
        staying = [each for each in people.list_people(site) if not each.suspended]
        rows = [f"{each.id},{each.name}" for each in staying if each.id != "listed-later-missing"]
        office.import_list("id,name", *rows, suspend_missing=True)
    yield name, folder, office.issued


def _open(folder, clock):
    site = open_site(folder, clock)
    site.settings = load_settings(folder / SETTINGS_FILE)
    return site


class Office(stories.Office):
    def holiday(self, day):
        groups.add_holiday(self.site, day, "Holiday", "test")

    def group(self, name, *hours):
        groups.set_group(self.site, name, list(hours), "test")

    def add(self, person_id, **details):
        people.add_person(self.site, person_id, Details(**details), "test")

    def edit(self, person_id, **details):
        people.edit_person(self.site, person_id, Details(**details), "test")

    def remove(self, person_id):
        privacy.remove_person(self.site, person_id, "test")

    def set_pin(self, person_id, pin, duress):
        people.set_pin(self.site, person_id, pin, duress, "test")

    def role(self, person_id, role):
        staff.set_role(self.site, person_id, role and Role(role), role and "password", "test")

    def import_list(self, *rows, suspend_missing=False):
        table = parse_table(stories.table(*rows), "list.csv", ("id", "name"))
        listed = read_members(table, "list.csv", None)
        importing.import_people(self.site, listed, False, suspend_missing, "test")


class Kiosk:
    """As in `asking.py`."""

    door, has_a_hub = "main", False

    @staticmethod
    def restore(folder, file, passphrase):
        secret = {"PALMGATE_PASSPHRASE": passphrase}
        result = palmgate("--state", folder, "restore", file, env=secret)
        assert result.returncode == 0, result.stderr

    def __init__(self, folder):
        self._clock = FakeClock()
        self._site = site = _open(folder, self._clock)
        self._entrance, self._people = Entrance(site, FakeDoor()), people.list_people(site)
        with site.state.database.session() as session:
            self._rows = {each.id: people.find_person(session, each.id) for each in self._people}

    def close(self):
        self._site.close()

    def doors(self):
        return {self.door: "here"}

    def people(self):
        return {each.id: {"role": each.role, "hands": each.hands} for each in self._people}

    def set_time(self, moment, *, offline=False):
        self._clock.time = moment
        self._site.clock.confirm()

    def lose_the_time(self):
        self._clock.time += timedelta(days=365)

    def admitted(self, door, *, with_hand):
        refusal = self._entrance.admission.refusal
        return {row.id for row in self._rows.values() if refusal(row, with_hand=with_hand) is None}

    def card_holder(self, card):
        with self._site.state.database.session() as session:
            person = people.card_holder(session, card)
            return person and person.id

    def card_opens(self, card):
        outcome = self._entrance.present_card(card).outcome
        self._entrance.cancel()
        return outcome == "accept"

    def pin_kind(self, person_id, pin):
        row, pepper = self._rows[person_id], people.pin_pepper(self._site)
        hashes = {"usual": row.pin_hash, "duress": row.duress_hash}
        fitting = (kind for kind, each in hashes.items() if secret_matches(each, pin, pepper))
        return next(fitting, "wrong")
