"""The settings that decide who gets in. The ledger follows them, so no restore makes them laxer."""

import json
import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import ValidationError

from palmgate.access.comparing import more_hours
from palmgate.access.policy import Mode
from palmgate.errors import PalmgateError
from palmgate.phrases import say
from palmgate.service.site.site import Site
from palmgate.settings import Settings, load_settings
from palmgate.store.files import write_private
from palmgate.store.ledger.entries import RULES, SETTING, Entry

# Each pair has a mode, and one that asks for no more than it does.
_ASKS_NO_LESS = {(Mode.HAND_THEN_PIN, Mode.AUTO), *((mode, Mode.HAND) for mode in Mode)}
# Whether the first of two different values may admit someone whom the second does not.
_IS_LAXER: dict[str, Callable[[Any, Any], bool]] = {
    "door.mode": lambda one, other: (one, other) not in _ASKS_NO_LESS,
    "door.open_hours": lambda one, other: more_hours(one or None, other or None),
    "door.way": lambda one, _: bool(one == "out"),
    "door.trial": operator.lt,
    "door.exit_unlocks": operator.gt,
    "cards.way": lambda one, _: bool(one != "in"),
    "liveness.enforce": operator.lt,
    "passback.minutes": operator.lt,
    "passback.in_before_out": operator.lt,
    "passes.longest_days": operator.gt,
    "mqtt.remote_unlock": operator.gt,
    "hub.offline_days": operator.gt,
    "site.time_zone": lambda _, other: other is not None,  # which moves everyone's hours
}


def entries_of(settings: Settings) -> list[Entry]:
    values = settings.model_dump(mode="json")
    return [
        Entry(RULES, f"{SETTING} {section}.{key}", 0, json.dumps(values[section][key]))
        for section, key in (name.split(".") for name in _IS_LAXER)
    ]


def enter_settings(site: Site) -> None:
    """Call it whenever settings take effect, since their file can be edited."""
    known = {(each.key, each.value) for each in site.state.ledger.of_kind(SETTING)}
    if news := [each for each in entries_of(site.settings) if (each.key, each.value) not in known]:
        with suppress(PalmgateError), site.state.change():  # on a full disk, the next start does
            site.state.ledger.note(news)


def impose_on_file(file: Path, entries: Sequence[Entry]) -> list[str]:
    """Give each setting that is laxer than the ledger's the ledger's value. Returns a line each."""
    wanted = {each.name: json.loads(each.value) for each in entries if each.kind == SETTING}
    if not wanted:
        return []
    document, lines = tomlkit.parse(file.read_text("utf-8-sig") if file.exists() else ""), []
    for name in wanted.keys() & _IS_LAXER.keys():
        (section, key), stricter = name.split("."), tomlkit.parse(tomlkit.dumps(document))
        table = stricter.setdefault(section, tomlkit.table())
        table.pop(key, None) if wanted[name] is None else table.update({key: wanted[name]})
        with suppress(ValidationError):  # it does not go with the rest, as a trial with a panel
            Settings.model_validate(stricter.unwrap())
            value = Settings.model_validate(document.unwrap()).model_dump(mode="json")[section][key]
            if value != wanted[name] and _IS_LAXER[name](value, wanted[name]):
                document = stricter
                lines.append(
                    say("setting_kept", "the setting {name}: its present value", name=name)
                )
    if lines:
        write_private(file, tomlkit.dumps(document).encode())
    return sorted(lines)


def impose_on_running(site: Site, entries: Sequence[Entry]) -> list[str]:
    if lines := impose_on_file(site.settings_file, entries):
        site.settings = load_settings(site.settings_file)
    return lines
