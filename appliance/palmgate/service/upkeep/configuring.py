"""Change the settings that are safe to change on a running door."""

from typing import Any

import tomlkit
from pydantic import ValidationError

from palmgate.service.site.site import Site
from palmgate.service.upkeep.retention import agree_to_retention, limits_of
from palmgate.settings import Settings, SettingsError, describe
from palmgate.store.audit import Event
from palmgate.store.files import write_private

# Wiring and the network are left to the installer, who has the file.
EDITABLE = (
    *("site.name", "site.language", "site.time_zone", "site.sounds"),
    *("door.mode", "door.unlock_s", "door.open_hours", "liveness.enforce", "recognition.adapt"),
    *("privacy.consent_text", "privacy.purge_unused_days", "log.keep_days"),
)


def editable_settings(site: Site) -> dict[str, Any]:
    values = site.settings.model_dump(mode="json")
    return {
        f"{section}.{key}": values[section][key]
        for section, key in (name.split(".") for name in EDITABLE)
    }


def change_settings(
    site: Site, changes: dict[str, Any], actor: str, *, confirmed: bool = False
) -> None:
    """The file keeps its comments, and any other edit that is waiting for a restart."""
    with site.administering():
        file, values = site.settings_file, site.settings.model_dump(mode="json")
        document = tomlkit.parse(file.read_text(encoding="utf-8-sig") if file.exists() else "")
        for name, value in changes.items():
            if name not in EDITABLE or value is None:
                raise SettingsError(f"{name} cannot be set to that here")
            section, key = name.split(".")
            values[section][key] = value
        try:
            settings = Settings.model_validate(values)
        except (ValidationError, OSError) as error:
            raise SettingsError(
                describe(error) if isinstance(error, ValidationError) else "no such time zone"
            ) from error
        for name, value in changes.items():
            section, key = name.split(".")
            document.setdefault(section, tomlkit.table())[key] = value
        if limits_of(settings) != limits_of(site.settings):
            agree_to_retention(site, settings, confirmed=confirmed)
        reason = "; ".join(f"{name} = {value}" for name, value in changes.items())
        with site.journal.transaction(site.journal.entry(Event.CHANGED, actor, reason=reason)):
            write_private(file, tomlkit.dumps(document).encode())
        site.settings = settings
