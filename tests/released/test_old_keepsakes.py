"""What a door of 0.2.0 kept for its hub still counts when that hub is restored by this release."""

import shutil
from contextlib import closing

from palmgate.service.hub.keepsakes import take_back
from palmgate.service.people.people import list_people
from palmgate.service.protocol.messages import WITNESS, ReturnKeepsakes
from palmgate.store.sharing.hub_tables import Asker
from released.asking import Kiosk
from released.survey import PASSPHRASE, STATES
from support import open_site, sql


def limits(site):
    return {
        each.id: (each.suspended, each.cards, each.valid_until, each.role)
        for each in list_people(site)
    }


def test_a_hub_on_a_new_machine_revives_nobody_whom_a_door_remembers(tmp_path):
    backup = shutil.copy(STATES / "0.2.0-hub.backup", tmp_path / "0.2.0-hub.backup")
    for name in ("door", "hub"):
        shutil.unpack_archive(STATES / f"0.2.0-{name}.zip", tmp_path / name)
    for name in ("hub", "new"):
        Kiosk.restore(tmp_path / name, backup, PASSPHRASE)
    kept = [
        each for each in sql(tmp_path / "door", "SELECT * FROM keepsakes") if each[0] != WITNESS
    ]
    with (
        closing(open_site(tmp_path / "hub")) as in_place,
        closing(open_site(tmp_path / "new")) as new,
    ):
        assert limits(new) != limits(in_place)
        take_back(new, Asker("Side"), ReturnKeepsakes(keepsakes=kept))
        assert limits(new) == limits(in_place)
