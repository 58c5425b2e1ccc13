"""The site's settings: one TOML file, in which an unknown or out-of-range key is an error."""

import tomllib
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from palmgate.access.lock import MAX_UNLOCK_S
from palmgate.errors import PalmgateError

SETTINGS_FILE = "palmgate.toml"

Pin = Annotated[int, Field(ge=4, le=27)]  # 0 to 3 belong to the HAT's EEPROM and to I2C
# The others are pulled up or driven during boot, which would work the lock.
OUTPUT_PINS = frozenset(range(9, 28)) - {14, 15}


class SettingsError(PalmgateError):
    """The settings file is unreadable or wrong."""


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class DoorSettings(Section):
    unlock_s: float = Field(default=5.0, ge=0.2, le=MAX_UNLOCK_S)


class PegSettings(Section):
    steady_s: float = Field(default=0.2, ge=0.05, le=3)
    lift_s: float = Field(default=0.2, ge=0.05, le=3)


class CameraSettings(Section):
    device: str = "/dev/video0"
    width_px: int = Field(default=1600, ge=640, le=8000)
    height_px: int = Field(default=1200, ge=480, le=8000)


class GpioSettings(Section):
    chip: int = Field(default=0, ge=0, le=99)
    relay: Pin = 17
    pegs: list[Pin] = Field(default=[5, 6, 13, 19, 26], min_length=1)

    @model_validator(mode="after")
    def _wiring_is_safe(self) -> Self:
        if self.relay not in OUTPUT_PINS:
            raise ValueError(f"relay: GPIO {self.relay} goes high during boot and would unlock")
        pins = [self.relay, *self.pegs]
        if twice := [pin for pin in pins if pins.count(pin) > 1]:
            raise ValueError(f"GPIO {twice[0]} is used twice")
        return self


class WebSettings(Section):
    port: int = Field(default=8080, ge=1, le=65535)


class Settings(Section):
    door: DoorSettings = DoorSettings()
    pegs: PegSettings = PegSettings()
    camera: CameraSettings = CameraSettings()
    gpio: GpioSettings = GpioSettings()
    web: WebSettings = WebSettings()


def load_settings(file: Path) -> Settings:
    try:
        return Settings.model_validate(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise SettingsError(f"{file}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise SettingsError(f"{file}: not UTF-8 text") from error
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{file}: not valid TOML: {error}") from error
    except ValidationError as error:
        raise SettingsError(f"{file}: {describe(error)}") from error


def describe(error: ValidationError) -> str:
    """Each wrong key by its full name, on one line."""
    problems = []
    for problem in error.errors():
        key = ".".join(map(str, problem["loc"]))
        message = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"]
        problems.append(f"{key}: {message.removeprefix('Value error, ')}".removeprefix(": "))
    return "; ".join(problems)
