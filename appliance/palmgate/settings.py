"""The site's settings: one TOML file, in which an unknown or out-of-range key is an error."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from palmgate.access.cards import USUAL_BITS
from palmgate.access.details import MAX_EXTRA_UNLOCK_S
from palmgate.access.door import MAX_UNLOCK_S
from palmgate.access.policy import Mode, Way
from palmgate.access.schedule import Window
from palmgate.errors import PalmgateError
from palmgate.phrases import say, translated

SETTINGS_FILE = "palmgate.toml"
CONSENT_TEXT = say(
    "consent_text",
    "I agree that this site keeps encrypted images of my hand, only to open its door for me. "
    "I can have them erased at any time.",
)

Topic = Annotated[str, Field(pattern=r"^[^/+#$\s]+(/[^/+#\s]+)*$", max_length=200)]
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
Pin = Annotated[int, Field(ge=4, le=27)]  # 0 to 3 belong to the HAT's EEPROM and to I2C
# The others are pulled up or driven during boot, which would work the lock.
OUTPUT_PINS = frozenset(range(9, 28)) - {14, 15}


class SettingsError(PalmgateError):
    """The settings file is unreadable or wrong."""


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class SiteSettings(Section):
    name: str = Field(default="palmgate", min_length=1, max_length=60)
    language: Literal["en", "de", "es", "fr"] = "en"
    time_zone: ZoneInfo | None = None
    sounds: bool = True


class DoorSettings(Section):
    mode: Mode = Field(default=Mode.AUTO, strict=False)
    unlock_s: float = Field(default=5.0, ge=0.2, le=MAX_UNLOCK_S - MAX_EXTRA_UNLOCK_S)
    held_open_s: float = Field(default=30.0, ge=0.5, le=3600)
    exit_unlocks: bool = True
    open_hours: list[str] = Field(default=[])
    way: Way = Field(default=Way.IN, strict=False)
    trial: bool = False

    @field_validator("open_hours")
    @classmethod
    def _are_windows(cls, hours: list[str]) -> list[str]:
        for text in hours:
            Window.parse(text)
        return hours


class CardSettings(Section):
    bits: int = Field(default=USUAL_BITS, ge=24, le=128)
    way: Way | None = Field(default=None, strict=False)  # the kiosk's, unless it is given


class PassbackSettings(Section):
    minutes: int = Field(default=0, ge=0, le=1440)
    in_before_out: bool = False


class PassSettings(Section):
    longest_days: int = Field(default=90, ge=1, le=3650)


class VisitSettings(Section):
    longest_hours: int = Field(default=24, ge=1, le=744)


class LockoutSettings(Section):
    hand_failures: int = Field(default=10, ge=2, le=1000)
    hand_pause_s: float = Field(default=15.0, ge=1, le=30)
    pin_failures: int = Field(default=5, ge=2, le=20)
    pin_pause_s: float = Field(default=300.0, ge=1, le=86_400)


class PrivacySettings(Section):
    consent_text: str = Field(default=str(CONSENT_TEXT), min_length=10, max_length=2000)
    purge_unused_days: int = Field(default=365, ge=1, le=1095)
    keep_visitors_days: int = Field(default=7, ge=0, le=365)


class LogSettings(Section):
    keep_days: int = Field(default=365, ge=1, le=3650)
    keep_entries: int = Field(default=500_000, ge=100, le=5_000_000)


class BackupSettings(Section):
    every_hours: int = Field(default=24, ge=1, le=744)
    keep: int = Field(default=7, ge=1, le=365)
    snapshots: int = Field(default=3, ge=1, le=30)


class RecognitionSettings(Section):
    adapt: bool = True


class LivenessSettings(Section):
    enforce: bool = True


class PegSettings(Section):
    needed: int = Field(default=3, ge=1, le=24)
    steady_s: float = Field(default=0.2, ge=0.05, le=3)
    lift_s: float = Field(default=0.2, ge=0.05, le=3)
    still_hand: bool = True
    still_s: float = Field(default=0.8, ge=0.3, le=10)


class CameraSettings(Section):
    device: str = Field(default="auto", pattern=r"^(auto|pi|/.+)$")
    width_px: int = Field(default=1600, ge=640, le=8000)
    height_px: int = Field(default=1200, ge=480, le=8000)


class GpioSettings(Section):
    chip: int | None = Field(default=None, ge=0, le=999)
    relay: Pin = 17
    pegs: list[Pin] = Field(default=[5, 6, 13, 19, 26])
    lamps: list[Pin] = Field(default=[24, 25])
    buzzer: Pin | None = None
    door_contact: Pin | None = None
    exit_button: Pin | None = None
    tamper: Pin | None = None
    alarm: Pin | None = None
    duress: Pin | None = None
    wiegand: list[Pin] = Field(default=[])

    @property
    def outputs(self) -> list[int]:
        pins = self.relay, *self.lamps, self.buzzer, self.alarm, self.duress
        return [pin for pin in pins if pin]

    @property
    def inputs(self) -> list[int]:
        pins = *self.pegs, *self.wiegand, self.door_contact, self.exit_button, self.tamper
        return [pin for pin in pins if pin]

    @model_validator(mode="after")
    def _wiring_is_safe(self) -> Self:
        if len(self.lamps) not in (0, 2):
            raise ValueError("lamps are a left and a right one, or none")
        if len(self.wiegand) not in (0, 2):
            raise ValueError("wiegand is the pins of DATA0 and DATA1, or none")
        if unsafe := [pin for pin in self.outputs if pin not in OUTPUT_PINS]:
            raise ValueError(f"GPIO {unsafe[0]} goes high during boot, and cannot be an output")
        pins = self.outputs + self.inputs
        if twice := [pin for pin in pins if pins.count(pin) > 1]:
            by_lamp = ", once by a lamp" if twice[0] in self.lamps else ""
            raise ValueError(f"GPIO {twice[0]} is used twice{by_lamp}")
        return self


class ScreenSettings(Section):
    rotate: Literal[0, 90, 180, 270] = 0  # clockwise; palmgate_systemd.rotation applies it


class WebSettings(Section):
    port: int = Field(default=8080, ge=1, le=65535)
    idle_s: float = Field(default=120.0, ge=2, le=3600)
    desk_idle_s: float = Field(default=900.0, ge=2, le=43_200)


class RemoteSettings(Section):
    enabled: bool = False
    address: str = "0.0.0.0"
    port: int = Field(default=8443, ge=1, le=65535)
    names: list[str] = Field(default=[])
    certificate: str | None = None
    key: str | None = None

    @model_validator(mode="after")
    def _both_or_neither(self) -> Self:
        if (self.certificate is None) != (self.key is None):
            raise ValueError("give both a certificate and its key, or neither")
        return self


class OsdpSettings(Section):
    device: str | None = Field(default=None, pattern=r"^/.+$")
    baud: Literal[9600, 19200, 38400, 57600, 115200, 230400] = 9600
    address: int = Field(default=0, ge=0, le=126)
    card_bits: Literal[26, 32, 34, 35, 37, 40, 48, 56, 64] = 26


class MqttSettings(Section):
    host: str | None = Field(default=None, pattern=r"^[^/\s]+$")
    port: int = Field(default=8883, ge=1, le=65535)
    tls: bool = True
    ca_file: str | None = None
    username: str | None = None
    password_file: str | None = None
    topic: Topic | None = None
    discovery_prefix: Topic = "homeassistant"
    remote_unlock: bool = False

    @model_validator(mode="after")
    def _is_safe(self) -> Self:
        if self.remote_unlock and not self.tls and self.host not in LOOPBACK_NAMES:
            raise ValueError("remote_unlock needs tls, or the network could open the door")
        if self.password_file and not self.username:
            raise ValueError("a password_file needs a username")
        return self


class HubSettings(Section):
    offline_days: int = Field(default=7, ge=1, le=365)
    nats: list[Annotated[str, Field(pattern=r"^[^/\s]+:\d{1,5}$")]] = Field(default=[])
    nats_ca_file: str | None = None


class MetricsSettings(Section):
    enabled: bool = False
    token_file: str | None = None


class Settings(Section):
    site: SiteSettings = SiteSettings()
    door: DoorSettings = DoorSettings()
    cards: CardSettings = CardSettings()
    passback: PassbackSettings = PassbackSettings()
    passes: PassSettings = PassSettings()
    visits: VisitSettings = VisitSettings()
    lockout: LockoutSettings = LockoutSettings()
    privacy: PrivacySettings = PrivacySettings()
    log: LogSettings = LogSettings()
    backup: BackupSettings = BackupSettings()
    recognition: RecognitionSettings = RecognitionSettings()
    liveness: LivenessSettings = LivenessSettings()
    pegs: PegSettings = PegSettings()
    camera: CameraSettings = CameraSettings()
    gpio: GpioSettings = GpioSettings()
    screen: ScreenSettings = ScreenSettings()
    web: WebSettings = WebSettings()
    remote: RemoteSettings = RemoteSettings()
    osdp: OsdpSettings = OsdpSettings()
    mqtt: MqttSettings = MqttSettings()
    hub: HubSettings = HubSettings()
    metrics: MetricsSettings = MetricsSettings()

    @property
    def consent_text(self) -> str:
        """The site's own, or the usual one in the site's language."""
        own = self.privacy.consent_text
        return str(translated(CONSENT_TEXT, self.site.language)) if own == CONSENT_TEXT else own

    @model_validator(mode="after")
    def _a_panel_has_the_door(self) -> Self:
        panels_own = {
            "gpio.door_contact": self.gpio.door_contact,
            "gpio.exit_button": self.gpio.exit_button,
            "door.open_hours": self.door.open_hours,
            "door.trial": self.door.trial,
            "mqtt.remote_unlock": self.mqtt.remote_unlock,
        }
        for name, value in panels_own.items():
            if value and self.osdp.device:
                raise ValueError(f"with osdp.device the panel runs the door, so {name} must go")
        return self

    @model_validator(mode="after")
    def _something_triggers(self) -> Self:
        if not (self.gpio.pegs or self.pegs.still_hand):
            raise ValueError("without gpio.pegs, pegs.still_hand must be true")
        return self


Model = TypeVar("Model", bound=Section)


def load_settings(file: Path) -> Settings:
    return read_toml(file, Settings)


def read_toml(file: Path, model: type[Model]) -> Model:
    try:
        return model.model_validate(tomllib.loads(file.read_text(encoding="utf-8-sig")))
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
