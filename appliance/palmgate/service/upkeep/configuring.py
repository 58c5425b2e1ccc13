"""Change the settings that are safe to change on a running door."""

from typing import Any

import tomlkit
from pydantic import ValidationError

from palmgate.access.policy import Mode, Way
from palmgate.errors import STALE, StaleError, UnconfirmedError
from palmgate.phrases import joined, say
from palmgate.service.kiosk.admission import NO_WAY_OUT, can_see_leaving
from palmgate.service.site.site import Site
from palmgate.service.upkeep.retention import agree_to_retention, limits_of
from palmgate.service.upkeep.strict_settings import enter_settings
from palmgate.settings import Settings, SettingsError
from palmgate.store.audit import Event
from palmgate.store.files import write_private
from palmgate.validation import UNKNOWN_ZONE, problem_in_words

# Wiring and the network are left to the installer, who has the file.
EDITABLE = {
    "site.name": say("setting_site_name", "the site's name"),
    "site.language": say("setting_site_language", "the language"),
    "site.time_zone": say("setting_site_time_zone", "the time zone"),
    "site.sounds": say("setting_site_sounds", "sounds"),
    "door.mode": say("setting_door_mode", "how people get in"),
    "door.unlock_s": say("setting_door_unlock_s", "the unlock time"),
    "door.open_hours": say("setting_door_open_hours", "open hours"),
    "liveness.enforce": say("setting_liveness_enforce", "the check for a real hand"),
    "recognition.adapt": say("setting_recognition_adapt", "learning from entries"),
    "door.way": say("setting_door_way", "the way in or out"),
    "cards.bits": say("setting_cards_bits", "the card format"),
    "passback.minutes": say("setting_passback_minutes", "the wait before coming in again"),
    "passback.in_before_out": say(
        "setting_passback_in_before_out", "leaving before coming in again"
    ),
    "privacy.consent_text": say("setting_privacy_consent_text", "the consent text"),
    "privacy.purge_unused_days": say(
        "setting_privacy_purge_unused_days", "how long unused hands are kept"
    ),
    "log.keep_days": say("setting_log_keep_days", "how long the log is kept"),
}
_CHOICES = {
    ("door.mode", Mode.AUTO): say("mode_auto", "automatic"),
    ("door.mode", Mode.HAND): say("mode_hand", "hand alone"),
    ("door.mode", Mode.HAND_THEN_PIN): say("mode_hand_then_pin", "hand, then PIN"),
    ("door.mode", Mode.ID_THEN_HAND): say("mode_id_then_hand", "ID or card, then hand"),
    ("door.way", Way.IN): say("way_in", "an entrance"),
    ("door.way", Way.OUT): say("way_out", "an exit"),
}


def editable_settings(site: Site) -> dict[str, Any]:
    values = site.settings.model_dump(mode="json")
    values["privacy"]["consent_text"] = site.settings.consent_text
    return {
        f"{section}.{key}": values[section][key]
        for section, key in (name.split(".") for name in EDITABLE)
    }


def change_settings(
    site: Site,
    changes: dict[str, Any],
    actor: str,
    *,
    confirmed: bool = False,
    expected: dict[str, Any] | None = None,
) -> None:
    """Apply and save settings. The file keeps its comments, and any other edits."""
    with site.administering():
        if not (expected or {}).items() <= editable_settings(site).items():
            raise StaleError(STALE)
        file, values = site.settings_file, site.settings.model_dump(mode="json")
        document = tomlkit.parse(file.read_text(encoding="utf-8-sig") if file.exists() else "")
        for name, value in changes.items():
            if name not in EDITABLE or value is None:
                raise SettingsError(
                    say("not_editable", "{name} cannot be set to that here", name=name), field=name
                )
            section, key = name.split(".")
            values[section][key] = value
        try:
            settings = Settings.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            field = ".".join(map(str, problem["loc"][:2])) or None
            raise SettingsError(problem_in_words(problem), field=field) from error
        except OSError as error:
            raise SettingsError(UNKNOWN_ZONE, field="site.time_zone") from error
        hubs_zone = site.link.time_zone if site.link else None
        if hubs_zone and changes.get("site.time_zone", hubs_zone) != hubs_zone:
            raise SettingsError(
                say("zone_at_the_hub", "the site's time zone is chosen at the hub"),
                field="site.time_zone",
            )
        if changes.get("passback.in_before_out") and not can_see_leaving(site, settings):
            raise SettingsError(NO_WAY_OUT, field="passback.in_before_out")
        if not confirmed:
            _ask_if_pins_are_missing(site, settings)
        for name, value in changes.items():
            section, key = name.split(".")
            document.setdefault(section, tomlkit.table())[key] = value
        if limits_of(settings) != limits_of(site.settings):
            agree_to_retention(site, settings, confirmed=confirmed)
        reason = joined(
            say(
                "setting_changed",
                "{what}: {value}",
                what=EDITABLE[name],
                value=_in_words(name, value),
            )
            for name, value in changes.items()
        )
        with site.journal.transaction(site.journal.entry(Event.CHANGED, actor, reason=reason)):
            write_private(file, tomlkit.dumps(document).encode())
        site.settings = settings
        site.load_passages()
        enter_settings(site)


def _ask_if_pins_are_missing(site: Site, settings: Settings) -> None:
    begins = site.mode_under(settings) is Mode.HAND_THEN_PIN and site.mode is not Mode.HAND_THEN_PIN
    if begins and (count := site.state.roster.count_enrolled_without_pin()):
        raise UnconfirmedError(
            say(
                "pins_needed",
                "the door would ask for a PIN, and shut out enrolled people who have none: {count}",
                count=count,
            )
        )


def _in_words(name: str, value: object) -> str:
    match value:
        case bool():
            return say("setting_on", "on") if value else say("setting_off", "off")
        case list():
            return "; ".join(map(str, value)) or say("setting_none", "none")
    return next((text for key, text in _CHOICES.items() if key == (name, value)), str(value))
