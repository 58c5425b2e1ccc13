import re
import tomllib
from pathlib import Path

import pytest

from palmgate.settings import Settings, SettingsError, load_settings


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[door]\nunlock_seconds = 3", "door.unlock_seconds: unknown key"),
        ("[dor]", "dor: unknown key"),
        ("[door]\nunlock_s = 9999", "door.unlock_s: .*60"),
        ("[door]\nunlock_s = nan", "door.unlock_s"),
        ("[door]\nunlock_s = true", "door.unlock_s"),
        ("[gpio]\npegs = [5, 40]", "gpio.pegs.1"),
        ("[gpio]\npegs = [5, 17]", "GPIO 17 is used twice"),
        ("[gpio]\nrelay = 14", "GPIO 14 goes high during boot"),
        ("[site]\ntime_zone = 'Mars/Base'", "site.time_zone"),
        ("[door]\nopen_hours = ['9 to 5']", "door.open_hours: '9 to 5' is not hours"),
        ("[privacy]\npurge_unused_days = 1200", "purge_unused_days: .*1095"),
        ("[lockout]\nhand_pause_s = 31", "hand_pause_s: .*30"),
        ("[door\n", "not valid TOML.*line 1"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, named):
    (tmp_path / "site.toml").write_text(text)
    with pytest.raises(SettingsError, match=f"site.toml: .*{named}"):
        load_settings(tmp_path / "site.toml")


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "site.toml").write_bytes("\ufeff[door]\r\nunlock_s = 3 # café\r\n".encode())
    assert load_settings(tmp_path / "site.toml").door.unlock_s == 3


def test_the_manual_shows_every_default():
    manual = (Path(__file__).parents[1] / "docs/settings.md").read_text()
    shown = tomllib.loads(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    assert shown == Settings().model_dump(mode="json", exclude_none=True)
