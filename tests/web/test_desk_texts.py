"""Whatever the daemon can name has a text on the admin pages."""

import json
import re
from typing import get_args

from palmgate.access.door import DoorEvent
from palmgate.access.rights import BY_ADMIN, BY_CLASH, BY_ENROLLER, BY_IMPORT, BY_STATUS
from palmgate.access.schedule import DAYS, HOLIDAY
from palmgate.access.validity import Standing
from palmgate.service.lists.questions import Parameter
from palmgate.service.lists.updating import Needs
from palmgate.store.audit import Event
from palmgate.web.app import STATIC

ALARMS = (DoorEvent.FORCED_OPEN, DoorEvent.HELD_OPEN, DoorEvent.TAMPER)


def test_every_event_state_alarm_and_count_has_a_text():
    texts = json.loads((STATIC / "locales/admin/en.json").read_bytes())
    codes = {"event": Event, "state": Standing, "alarm": ALARMS, "day": (*DAYS, HOLIDAY)}
    codes["suspended_by"] = BY_ADMIN, BY_CLASH, BY_ENROLLER, BY_IMPORT, BY_STATUS
    codes |= {"import.ask": get_args(Parameter), "import": get_args(Needs)}
    wanted = {f"{kind}.{code}" for kind, each in codes.items() for code in each}
    scripts = "".join(file.read_text() for file in STATIC.rglob("*.js"))
    counted = re.findall(r'\bcounted\("([^"]+)"', scripts)
    assert counted
    wanted |= {key + form for key in counted for form in ("", ".one")}
    assert wanted - texts.keys() == set()
